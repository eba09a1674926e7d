#include "ui/trace/trace_page.h"

#include <QFileInfo>
#include <QSplitter>

#include "core/base/error.h"
#include "core/formats/traces/registry.h"
#include "core/run/assessment.h"
#include "core/run/warnings.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_memory.h"
#include "ui/common/file_saver.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/model/settings_form.h"
#include "ui/runs/run_bar.h"
#include "ui/runs/run_commands.h"
#include "ui/runs/run_monitor.h"
#include "ui/sweep/calibration_panel.h"
#include "ui/trace/derived_panel.h"
#include "ui/trace/effects_panel.h"
#include "ui/trace/models_panel.h"
#include "ui/trace/observed_panel.h"
#include "ui/trace/run_notes.h"
#include "ui/trace/sensitivity_panel.h"
#include "ui/trace/trace_exports.h"
#include "ui/trace/trace_plots.h"
#include "ui/trace/trace_tables.h"
#include "ui/trace/validation.h"
#include "ui/trace/variable_panel.h"
#include "ui/trace/verdict_panel.h"

namespace credence::ui {
namespace {

constexpr int pollIntervalMs = 1000;
constexpr auto otherChainsKey = "otherChains";

QStringList filesOf(const QString& path) {
  QStringList files = FileMemory(path).value(otherChainsKey).toStringList();
  files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
  return QStringList{path} + files;
}

}  // namespace

QStringList TracePage::joinChains(const QStringList& paths) {
  QStringList pages;
  std::map<std::string, QStringList> families;
  for (const QString& path : paths) {
    const std::string family = formats::chainFamily(toPath(path));
    if (!families.contains(family)) pages << path;
    if (!family.empty()) families[family] << resolvePlace(path);
  }
  for (const auto& [family, chains] : families)
    FileMemory(chains.front()).setValue(otherChainsKey, chains.mid(1));
  return pages;
}

TracePage::TracePage(const QString& path, RunMonitor& monitor)
    : Page(path),
      monitor_(monitor),
      isRun_(run::isRunFolder(toPath(path))),
      feed_(filesOf(path)),
      bar_(new RunBar(monitor, feed_.source().name)),
      drawMore_(makeButton(tr("Draw more"), "add", "drawMore")),
      derive_(makeButton(tr("Derive"), "add", "derive")),
      manage_(makeButton(tr("Manage"), "down", "manageRun")),
      export_(makeButton(tr("Save as"), "export", "exportTrace")),
      notes_(new RunNotes),
      saver_(new FileSaver),
      variables_(new VariablePanel),
      selection_(new SelectionForm),
      verdict_(new VerdictPanel),
      derived_(new DerivedPanel(path, isRun_)),
      tables_(new TraceTables),
      plots_(new TracePlots(path, monitor)) {
  setManualPage(*this, "guide/traces.md");
  layOut();
  connectFeed();
  connectControls();
  connectFigures();
  addSensitivity();
  connect(&monitor_, &RunMonitor::changed, this, &TracePage::followRun);
  connect(&monitor_, &RunMonitor::failed, this,
          [this](const QString& folder, const QString& message, const QJsonObject& details) {
            if (folder != this->path() && folder != repeated_) return;
            notes_->clearError();
            notes_->showError(
                folder == repeated_ ? tr("The new run could not start.") : tr("The run failed."),
                RunMonitor::causeOf(message, details));
            if (RunMonitor::canRetryOnCpu(details))
              notes_->offer(tr("Use the CPU"), [this, folder] { monitor_.retryOnCpu(folder); });
          });
  connect(&pollTimer_, &QTimer::timeout, this, &TracePage::refreshFeed);
  if (isRun_) {
    addFitPanels();
    monitor_.notice(path);
  } else {
    pollTimer_.start(pollIntervalMs);
  }
  followRun();
}

void TracePage::layOut() {
  drawMore_->setToolTip(tr("Continue the chains to twice as many draws"));
  derive_->setToolTip(tr("Add a difference, a ratio or a probability, computed from each draw"));
  manage_->setToolTip(tr("Rename, annotate, compare, repeat or discard this run"));
  export_->setToolTip(tr("A report, the summary, or the draws in another format"));
  export_->setEnabled(false);
  if (isRun_) bar_->addButton(makePriorButton());
  bar_->addButton(drawMore_);
  bar_->addButton(derive_);
  bar_->addButton(manage_);
  bar_->addButton(export_);
  manage_->setVisible(isRun_);
  bar_->setRun(path());

  QFrame* left = makeFrame("surface");
  left->setMinimumWidth(180);
  QVBoxLayout* controls = makeColumn(left);
  controls->addWidget(variables_, 1);
  controls->addWidget(selection_);
  QSplitter* results = makeSplitter(Qt::Vertical, {tables_, plots_});
  results->setSizes({1800, 3200});
  auto* right = new QWidget;
  QVBoxLayout* findings = makeColumn(right);
  auto* above = new QWidget;
  makeColumn(above)->addWidget(verdict_);
  above->layout()->addWidget(derived_);
  findings->addWidget(above);
  findings->addWidget(results, 1);
  QSplitter* sides = makeSplitter(Qt::Horizontal, {left, right});
  sides->setStretchFactor(1, 1);
  sides->setSizes({200, 1});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar_);
  column->addWidget(notes_);
  column->addWidget(saver_);
  column->addWidget(body_ = sides, 1);
  column->addStretch(0);
  setFocusProxy(tables_);
  connect(plots_, &TracePlots::fillChanged, this, [this, left, above](bool fills) {
    isFilled_ = fills;
    left->setHidden(fills);
    above->setHidden(fills);
    showPanes();
  });
  connect(tables_, &TraceTables::fillChanged, this, [this, above](bool fills) {
    above->setHidden(fills);
    plots_->setHidden(fills);
  });
}

void TracePage::showPanes() {
  // A long warm-up leaves the room of the empty summary to the plots. A short one would only flicker.
  const run::RunInfo* run = monitor_.find(path());
  tables_->setHidden(isFilled_ || (isActive_ && feed_.snapshot().isPreview && run != nullptr &&
                                   run->progress.seconds.warmup > 2));
}

QPushButton* TracePage::makePriorButton() {
  QPushButton* button = makeButton(tr("Sample the prior"), "run", "samplePrior");
  button->setToolTip(tr("A new run of this program and data, without the likelihood"));
  connect(this, &Page::stateChanged, button, [this, button] {
    const run::RunInfo* run = monitor_.find(path());
    button->setVisible(run != nullptr && run->hasRecord() && !run->settings.priorOnly && !isActive_);
  });
  connect(button, &QPushButton::clicked, this, [this] {
    const run::RunInfo* run = monitor_.find(path());
    if (run == nullptr) return;
    run::Settings settings = run::withNuts(run->settings);
    settings.priorOnly = true;
    if (const auto fit = feed_.source().fit; fit && !fit->observed().empty())
      settings.observed = fit->observed();
    repeat(settings);
  });
  return button;
}

void TracePage::addSensitivity() {
  auto* panel = new SensitivityPanel;
  tables_->addTab(tr("Sensitivity"), panel);
  connect(&feed_, &TraceFeed::sourceChanged, panel, [this, panel] {
    panel->setSource(selection_->choice().group == trace::posteriorGroup ? feed_.source() : PlotSource());
  });
}

void TracePage::connectFeed() {
  connect(&feed_, &TraceFeed::opened, this, [this] {
    if (!isRun_) notes_->clearError();
    body_->show();
    showDraws();
    showWarnings();
    if (feed_.snapshot().isPreview) showVerdict();
    showPanes();
    export_->setEnabled(!feed_.snapshot().isPreview);
    emit stateChanged();
  });
  connect(&feed_, &TraceFeed::derived, this, [this] {
    // Warm-up lacks most variables, which is no mistake of a definition.
    const TraceSnapshot& snapshot = feed_.snapshot();
    if (!snapshot.isPreview) derived_->showOutcomes(snapshot.definitions, snapshot.derivations);
  });
  connect(&feed_, &TraceFeed::progressed, this,
          [this](double fraction, std::shared_ptr<const stats::Summary> rows) {
            verdict_->showProgress(fraction);
            verdict_->setSize({});
            // Rows of other draws must not pass for these.
            if (rows || fraction == 0) tables_->setSummary(std::move(rows));
          });
  connect(&feed_, &TraceFeed::assessed, this, [this] {
    const auto& assessment = feed_.assessment();
    tables_->setSummary(assessment ? std::shared_ptr<const stats::Summary>(assessment, &assessment->summary)
                                   : nullptr);
    showVerdict();
  });
  connect(&feed_, &TraceFeed::sourceChanged, this, [this] { plots_->setSource(feed_.source()); });
  connect(&feed_, &TraceFeed::plotted, this, [this](Sheet& sheet) { plots_->setSheet(std::move(sheet)); });
  const auto showFailure = [this](const QString& message) {
    notes_->showError(tr("The draws cannot be read."), message);
  };
  connect(tables_, &TraceTables::failed, this, showFailure);
  connect(&feed_, &TraceFeed::failed, this, [this, showFailure](const QString& message) {
    showFailure(message);
    body_->setVisible(feed_.snapshot().trace != nullptr);
    if (!feed_.assessment()) verdict_->showNote(tr("No verdict."));
  });
}

void TracePage::connectControls() {
  connect(variables_, &VariablePanel::filterChanged, this, [this] {
    tables_->setFilter(variables_->filter());
    tables_->setDraws(feed_.source(), variables_->filter());
    plots_->unpin();
    choosePlots();
  });
  connect(selection_, &SelectionForm::changed, this, [this] {
    feed_.setDraws(selection_->choice());
    if (feed_.snapshot().trace) showDraws();
  });
  connect(derive_, &QPushButton::clicked, derived_, &DerivedPanel::startAdding);
  connect(derived_, &DerivedPanel::changed, &feed_, &TraceFeed::setDefinitions);
  connect(tables_, &TraceTables::pickChanged, this, [this] {
    plots_->unpin();
    choosePlots();
  });
  connect(tables_, &TraceTables::sortChanged, this, [this] {
    if (!plots_->kind().isList) return;
    if (!isActive_) plots_->unpin();
    choosePlots();
  });
  connect(plots_, &TracePlots::changed, this, &TracePage::choosePlots);
  connect(plots_, &TracePlots::failed, this, [this](const QString& message) {
    saver_->present(Tone::Error, tr("That trace cannot be compared."), message);
  });
  connect(verdict_, &VerdictPanel::cancelled, this, [this] {
    feed_.cancelSummary();
    verdict_->showCancelled();
  });
  connect(verdict_, &VerdictPanel::restarted, &feed_, &TraceFeed::restartSummary);
  connect(verdict_, &VerdictPanel::remedyChosen, this, &TracePage::applyRemedy);
  connect(verdict_, &VerdictPanel::plotChosen, this, [this](const stats::Finding& finding) {
    tables_->pick(finding.worst);
    plots_->setKind(plotFor(finding, isRun_));
  });
  connect(export_, &QPushButton::clicked, this, &TracePage::offerExports);
  connect(manage_, &QPushButton::clicked, this,
          [this] { RunCommands(monitor_, path(), window()).addTo(*makeDropDown(manage_)); });
  connect(drawMore_, &QPushButton::clicked, this, [this] {
    if (const run::RunInfo* run = monitor_.find(path())) monitor_.resume(path(), 2 * run->settings.draws);
  });
}

void TracePage::addFitPanels() {
  auto* effects = new EffectsPanel;
  tables_->addTab(tr("Effects"), effects);
  connect(&feed_, &TraceFeed::sourceChanged, effects,
          [this, effects] { effects->setSource(feed_.source(), selection_->choice().interval); });
  auto* models = new ModelsPanel(path(), monitor_);
  tables_->addTab(tr("Compare models"), models);
  connect(&feed_, &TraceFeed::sourceChanged, models, [this, models] { models->setSource(feed_.source()); });
  auto* dataRow = new DataRowBanner;
  plots_->layout()->addWidget(dataRow);
  connect(plots_, &TracePlots::changed, dataRow, &QWidget::hide);
  connect(plots_, &TracePlots::observationClicked, dataRow,
          [this, dataRow](std::size_t observation) { dataRow->showRow(feed_.source(), observation); });

  tables_->addTab(tr("Calibration"), makeCalibrationPanel(*this, monitor_));
  auto* observed = observed_ = new ObservedPanel(path());
  tables_->addTab(tr("Observed"), observed);
  feed_.setObserved(observed->chosen());
  connect(observed, &ObservedPanel::changed, this,
          [this, observed] { feed_.setObserved(observed->chosen()); });
  connect(&feed_, &TraceFeed::sourceChanged, observed,
          [this, observed] { observed->setFit(feed_.source().fit); });
}

QStringList TracePage::inputs() const {
  return feed_.paths() + plots_->inputs();
}

bool TracePage::can(Command command) const {
  if (command == Command::SaveAs) return export_->isEnabled();
  return command == Command::Find || bar_->can(command) ||
         RunCommands(monitor_, path(), window()).can(command);
}

void TracePage::perform(Command command) {
  if (command == Command::SaveAs) export_->click();
  if (command == Command::Find) variables_->startFiltering();
  bar_->perform(command);
  RunCommands(monitor_, path(), window()).perform(command);
}

void TracePage::showEvent(QShowEvent* /*event*/) {
  readNames();
  refreshFeed();
}

void TracePage::followRun() {
  if (!repeated_.isEmpty() && !monitor_.isStarting(repeated_) && monitor_.find(repeated_) != nullptr)
    emit openRequested(std::exchange(repeated_, {}));
  const run::RunInfo* run = monitor_.find(path());
  const bool wasActive = std::exchange(isActive_, monitor_.canStop(path()));
  drawMore_->setVisible(!isActive_ && run != nullptr && run->status == run::Status::Finished &&
                        run->settings.isNuts());
  if (run != nullptr) notes_->showNote(fromUtf8(run->note));
  if (isActive_ && !wasActive) notes_->clearError();
  if (!isActive_ && run != nullptr && run->status == run::Status::Failed) {
    notes_->showError(tr("The run failed."), fromUtf8(run->error));
    if (!feed_.snapshot().trace) verdict_->showNote(tr("No draws."));
  }
  if (feed_.assessment() ? isActive_ != wasActive : feed_.snapshot().isPreview) showVerdict();
  showPanes();
  showWarnings();
  refreshFeed();
  emit stateChanged();
}

void TracePage::refreshFeed() {
  const run::RunInfo* run = monitor_.find(path());
  // A run that is being resumed rewrites its files before it says so.
  if (!isVisible() || (isRun_ && run == nullptr) || monitor_.isStarting(path())) return;
  derived_->reload();
  feed_.refresh(run);
  if (isRun_) notes_->showPrinted(path() + '/' + fromUtf8(run::files::printed));
}

void TracePage::showDraws() {
  selection_->setTrace(*feed_.snapshot().trace);
  variables_->setTrace(feed_.source().trace);
  tables_->setDraws(feed_.source(), variables_->filter());
  if (!feed_.assessment()) tables_->setFacts(feed_.snapshot().facts);
}

void TracePage::showVerdict() {
  showWarnings();
  const auto& assessment = feed_.assessment();
  const DrawChoice choice = selection_->choice();
  if (!assessment) {
    QString without = monitor_.canResume(path()) ? tr("The run ended during warm-up. Resume it to get draws.")
                                                 : tr("No draws.");
    if (choice.selection.burn > 0) without = tr("The burn-in leaves no draws.");
    verdict_->setSize({});
    verdict_->showNote(isActive_ && choice.selection.burn == 0 ? tr("The summary begins when warm-up ends.")
                                                               : without);
    return;
  }
  const stats::Summary& summary = assessment->summary;
  const bool isCut =
      !isActive_ &&
      std::ranges::any_of(trace::selectDraws(feed_.source().trace->posterior(), choice.selection),
                          [&](const trace::DrawSlice& slice) { return slice.count > summary.draws; });
  verdict_->setSize(describeSize(summary) + (isCut ? tr(", cut to the shortest") : QString()));
  TraceFacts facts = feed_.snapshot().facts;
  facts.settings += describeChecks(*assessment);
  tables_->setFacts(std::move(facts));
  if (choice.group != trace::posteriorGroup) {
    verdict_->showNote(tr("Only the posterior gets a verdict."));
    return;
  }
  verdict_->showVerdict(assessment->verdict, !isActive_, [this](const stats::Finding& finding) {
    if (finding.burn > 0) return tr("Set the burn-in to %1").arg(formatCount(finding.burn));
    return remedyOf(finding).value_or(RunRemedy()).text;
  });
}

void TracePage::showWarnings() {
  QStringList lines;
  const auto add = [&lines](const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) lines << fromUtf8(warning);
  };
  if (const run::RunInfo* run = monitor_.find(path())) {
    add(run->progress.warnings);
    // The verdict says these, with a button.
    for (const std::string& warning : run::samplingWarnings(run->settings, run->progress, {}))
      lines.removeAll(fromUtf8(warning));
  }
  // A run's chains differ in length until it finishes, which needs no warning.
  if (!isRun_ && feed_.snapshot().trace) add(feed_.snapshot().trace->warnings);
  if (!isRun_ && feed_.assessment()) add(feed_.assessment()->summary.warnings);
  lines.removeDuplicates();
  notes_->showWarnings(lines);
}

void TracePage::choosePlots() {
  const PlotKind& kind = plots_->kind();
  PlotChoice choice{.filter = variables_->filter(), .picked = tables_->picked(), .labels = plots_->pinned()};
  choice.isImplied = choice.picked.empty() && kind.isList;
  if (choice.isImplied) choice.picked = tables_->sorted(kind.mostQuantities + 1);
  feed_.setPlot({&kind, std::move(choice), plots_->others(), plots_->dataFile(), plots_->check()});
}

void TracePage::offerExports() {
  Report report{feed_.source(), feed_.assessment(), feed_.snapshot().facts, {}, plots_->edits().names()};
  if (const run::RunInfo* run = monitor_.find(path())) report.run = *run;
  // The table of estimates has the rows that the user has selected, filtered or sorted.
  const std::vector<Element> picked = tables_->picked();
  const std::set<Element> wanted(picked.begin(), picked.end());
  if (!picked.empty() || !variables_->filter().acceptsAll() || !tables_->sorted(1).empty())
    report.rows = tables_->shownSummary().rows;
  std::erase_if(report.rows, [&](const stats::SummaryRow& row) {
    return !wanted.empty() && !wanted.contains({row.variable, row.element});
  });
  addTraceExports(*makeDropDown(export_), *saver_,
                  std::make_shared<const TraceExport>(
                      TraceExport{feed_.snapshot().stored, variables_->filter(), tables_->shownSummary(),
                                  std::move(report), path(), plots_->dataFile()}));
}

std::optional<RunRemedy> TracePage::remedyOf(const stats::Finding& finding) const {
  const run::RunInfo* run = monitor_.find(path());
  if (run == nullptr || run->status != run::Status::Finished || isActive_ || !feed_.assessment())
    return std::nullopt;
  return remedyFor(finding.remedy, run->settings, feed_.assessment()->summary);
}

void TracePage::applyRemedy(const stats::Finding& finding) {
  if (finding.burn > 0) return selection_->setBurn(finding.burn);
  const std::optional<RunRemedy> remedy = remedyOf(finding);
  if (!remedy || monitor_.isStarting(repeated_)) return;
  const run::RunInfo& run = *monitor_.find(path());
  SettingsForm::keepRaised(monitor_, fromPath(run.programFile), finding.remedy, remedy->settings);
  if (remedy->continues) return monitor_.resume(path(), {}, remedy->settings.goal);
  repeat(remedy->settings);
}

void TracePage::repeat(const run::Settings& settings) {
  if (monitor_.isStarting(repeated_)) return;
  try {
    repeated_ = monitor_.repeat(*monitor_.find(path()), settings);
  } catch (const Error& error) {
    notes_->showError(tr("The new run could not start."), fromUtf8(error.what()));
  }
}

}  // namespace credence::ui
