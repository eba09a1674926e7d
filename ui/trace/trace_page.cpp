#include "ui/trace/trace_page.h"

#include <QAction>
#include <QSplitter>
#include <QTableView>

#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/runs/run_bar.h"
#include "ui/runs/run_monitor.h"
#include "ui/trace/run_notes.h"
#include "ui/trace/summary_model.h"
#include "ui/trace/summary_table.h"
#include "ui/trace/variable_panel.h"

namespace credence::ui {
namespace {

constexpr int pollIntervalMs = 1000;

void presentDivergences(StatusLine& line, std::optional<std::size_t> count) {
  line.setVisible(count.has_value());
  if (count == 0) {
    line.present(Tone::Good, QObject::tr("No divergences"));
  } else if (count) {
    line.present(Tone::Warning, formatCount(*count, QObject::tr("divergence"), QObject::tr("divergences")));
  }
}

void presentConvergence(StatusLine& line, const SummarySnapshot& result) {
  if (result.doubtful > 0) {
    line.present(Tone::Warning, QObject::tr("%1 of %2 doubtful")
                                    .arg(formatCount(result.doubtful),
                                         formatCount(result.summary.rows.size(), QObject::tr("quantity"),
                                                     QObject::tr("quantities"))));
  } else if (result.judged > 0) {
    line.present(Tone::Good, QObject::tr("R-hat and ESS are fine"));
  } else {
    line.present(Tone::Quiet, QObject::tr("No R-hat: it needs several chains with varying draws"));
  }
}

}  // namespace

TracePage::TracePage(const QString& path, RunMonitor& monitor)
    : Page(path),
      monitor_(monitor),
      isRun_(run::isRunFolder(toPath(path))),
      bar_(new RunBar(monitor, fileNameOf(path))),
      drawMore_(makeButton(tr("Draw more"), "add", "drawMore")),
      notes_(new RunNotes),
      variables_(new VariablePanel),
      size_(makeLabel({}, "muted")),
      divergences_(new StatusLine("divergences", false)),
      convergence_(new StatusLine("convergence", false)),
      rows_(new SummaryModel(this)),
      table_(makeSummaryTable(rows_)),
      plots_(new PlotPanel),
      feed_(path) {
  drawMore_->setToolTip(tr("Continue the chains to twice as many draws"));
  bar_->addButton(drawMore_);
  bar_->setRun(path);
  QSplitter* results = makeSplitter(Qt::Vertical, {makeSummarySide(), plots_});
  results->setSizes({2000, 3000});
  QSplitter* sides = makeSplitter(Qt::Horizontal, {variables_, results});
  sides->setStretchFactor(1, 1);
  sides->setSizes({180, 1});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar_);
  column->addWidget(notes_);
  column->addWidget(sides, 1);
  setFocusProxy(table_);
  addAction({}, Qt::Key_Escape, table_, &QTableView::clearSelection);

  connect(&feed_, &TraceFeed::opened, this, [this](const TraceSnapshot& snapshot) {
    snapshot_ = snapshot;
    variables_->setTrace(snapshot.trace);
    showFindings();
  });
  connect(&feed_, &TraceFeed::summarised, this, &TracePage::showSummary);
  connect(&feed_, &TraceFeed::plotted, plots_, &PlotPanel::setSheet);
  connect(&feed_, &TraceFeed::failed, this,
          [this](const QString& message) { notes_->showError(tr("The draws cannot be read."), message); });
  connect(variables_, &VariablePanel::filterChanged, this, [this] {
    rows_->setFilter(variables_->filter());
    choosePlots();
  });
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TracePage::choosePlots);
  connect(drawMore_, &QPushButton::clicked, this, [this] {
    if (const run::RunInfo* run = monitor_.find(this->path()))
      monitor_.resume(this->path(), 2 * run->settings.draws);
  });
  connect(&monitor_, &RunMonitor::changed, this, &TracePage::followRun);
  connect(&monitor_, &RunMonitor::failed, this, [this](const QString& folder, const QString& message) {
    if (folder == this->path()) notes_->showError(tr("The run failed."), message);
  });
  connect(&pollTimer_, &QTimer::timeout, this, &TracePage::refreshFeed);

  if (isRun_) {
    monitor_.notice(path);
  } else {
    pollTimer_.start(pollIntervalMs);
  }
  followRun();
}

QWidget* TracePage::makeSummarySide() {
  size_->setObjectName("size");
  divergences_->setToolTip(
      plainToolTip(tr("After a divergence the draws may miss part of the posterior. Raise the target "
                      "acceptance, or reparameterise.")));
  convergence_->setToolTip(plainToolTip(
      tr("Doubtful figures are marked in the table. Sort by R-hat or ESS to bring them to the top.")));
  QHBoxLayout* findings = makeRow(nullptr, 0, margin + gap / 2);
  findings->setContentsMargins(margin, gap + 5, margin, gap);
  findings->addWidget(size_);
  findings->addWidget(divergences_);
  findings->addWidget(convergence_);
  findings->addStretch(1);
  auto* side = new QWidget;
  QVBoxLayout* column = makeColumn(side);
  column->addLayout(findings);
  column->addWidget(table_, 1);
  return side;
}

bool TracePage::can(Command command) const {
  return bar_->can(command);
}

void TracePage::perform(Command command) {
  bar_->perform(command);
}

void TracePage::showEvent(QShowEvent* /*event*/) {
  refreshFeed();
}

void TracePage::followRun() {
  const run::RunInfo* run = monitor_.find(path());
  const bool wasActive = std::exchange(isActive_, monitor_.canStop(path()));
  drawMore_->setVisible(!isActive_ && run != nullptr && run->status == run::Status::Finished);
  if (isActive_ && !wasActive) notes_->clearError();
  if (!isActive_ && run != nullptr && run->status == run::Status::Failed) {
    notes_->showError(tr("The run failed."), fromUtf8(run->error));
  }
  showFindings();
  refreshFeed();
  emit stateChanged();
}

void TracePage::refreshFeed() {
  const run::RunInfo* run = monitor_.find(path());
  // A run that is being resumed rewrites its files before it says so.
  if (!isVisible() || (isRun_ && run == nullptr) || monitor_.isStarting(path())) return;
  feed_.refresh(run);
  if (isRun_) notes_->showPrinted(path() + '/' + fromUtf8(run::files::printed));
}

void TracePage::showSummary(std::shared_ptr<const SummarySnapshot> summary) {
  summary_ = std::move(summary);
  rows_->setSummary(summary_ ? std::shared_ptr<const stats::Summary>(summary_, &summary_->summary) : nullptr);
  showFindings();
}

void TracePage::showFindings() {
  const run::RunInfo* run = monitor_.find(path());
  showWarnings();
  convergence_->setVisible(summary_ != nullptr);
  if (!summary_) {
    const bool hasDraws =
        snapshot_.trace && !snapshot_.isPreview &&
        std::ranges::any_of(snapshot_.trace->posterior().lengths, [](std::size_t n) { return n > 0; });
    const QString without = isActive_ ? tr("The summary begins when warm-up ends.") : tr("No draws.");
    size_->setText(hasDraws ? tr("Summarising…") : without);
    divergences_->hide();
    return;
  }
  const stats::Summary& summary = summary_->summary;
  const bool isCut = !summary.warnings.empty() && !isActive_;
  size_->setText(formatCount(summary.chains, tr("chain"), tr("chains")) + " × " +
                 formatCount(summary.draws, tr("draw"), tr("draws")) +
                 (isCut ? tr(", cut to the shortest") : QString()));
  // A run also counts the divergences that thinning dropped.
  presentDivergences(*divergences_, run != nullptr && summary.divergences ? run->progress.divergences()
                                                                          : summary.divergences);
  presentConvergence(*convergence_, *summary_);
}

void TracePage::showWarnings() {
  QStringList lines;
  const auto add = [&lines](const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) lines << fromUtf8(warning);
  };
  if (const run::RunInfo* run = monitor_.find(path())) add(run->progress.warnings);
  // A run's chains differ in length until it finishes, which needs no warning.
  if (!isRun_ && snapshot_.trace) add(snapshot_.trace->warnings);
  if (!isRun_ && summary_) add(summary_->summary.warnings);
  lines.removeDuplicates();
  notes_->showWarnings(lines);
}

void TracePage::choosePlots() {
  PlotChoice choice{.filter = variables_->filter()};
  for (const QItemSelectionRange& range : table_->selectionModel()->selection()) {
    for (int row = range.top();
         range.left() == 0 && row <= range.bottom() && choice.picked.size() <= TraceFeed::mostPlots; ++row) {
      choice.picked.emplace_back(rows_->row(row).variable, rows_->row(row).element);
    }
  }
  feed_.setPlotChoice(std::move(choice));
}

}  // namespace credence::ui
