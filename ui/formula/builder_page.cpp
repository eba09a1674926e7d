#include "ui/formula/builder_page.h"

#include <QFileDialog>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/common/banner.h"
#include "ui/common/help.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/formula/formula_editor.h"
#include "ui/formula/outcome_form.h"
#include "ui/formula/prior_panel.h"
#include "ui/formula/table_facts.h"
#include "ui/formula/trial_fit_view.h"
#include "ui/runs/run_bar.h"
#include "ui/runs/run_monitor.h"
#include "ui/sweep/prior_menu.h"

namespace credence::ui {
namespace {

constexpr int typingPauseMs = 350;
constexpr std::size_t mostMessages = 4;

QWidget* makeTabs(std::initializer_list<std::pair<QString, QWidget*>> pages) {
  auto* whole = new QWidget;
  auto* tabs = new QTabBar;
  auto* stack = new QStackedWidget;
  if (pages.size() > 1) tabs->setObjectName("builderTabs");
  tabs->setProperty("role", "inner");
  tabs->setExpanding(false);
  for (const auto& [title, page] : pages) {
    tabs->addTab(title);
    stack->addWidget(page);
  }
  QObject::connect(tabs, &QTabBar::currentChanged, stack, &QStackedWidget::setCurrentIndex);
  QVBoxLayout* column = makeColumn(whole);
  column->addWidget(tabs);
  column->addWidget(stack, 1);
  return whole;
}

}  // namespace

BuilderPage::BuilderPage(const QString& path, RunMonitor& monitor)
    : Page(path),
      monitor_(monitor),
      file_(path),
      bar_(new RunBar(monitor, fileNameOf(path))),
      handOver_(makeButton(tr("Edit as Stan"), "model", "editAsStan")),
      run_(makePrimaryButton(tr("Run"), "run", "run")),
      banner_(new Banner("builderBanner")),
      editor_(new FormulaEditor),
      messages_(makeColumn(nullptr, 0, gap / 2)),
      outcome_(new OutcomeForm),
      terms_(new TermList),
      trial_(new TrialFitView),
      priors_(new PriorPanel),
      program_(new CodeEditor(CodeEditor::Language::Expressions)),
      body_(new QWidget) {
  setManualPage(*this, "guide/builder.md");
  layOut();
  connectParts();
  monitor_.search(this, RunMonitor::directoryFor(path));
  followRun();
}

BuilderPage::~BuilderPage() {
  // These outlive this part of the page, and signal as they go.
  editor_->disconnect(this);
  priors_->disconnect(this);
}

void BuilderPage::layOut() {
  handOver_->setToolTip(tr("Go on in the Stan editor. The formula then no longer changes this program."));
  run_->setToolTip(tr("Keep this fit as a run, with all its checks, plots and exports"));
  bar_->addButton(handOver_);
  bar_->addButton(run_);
  program_->setObjectName("program");
  program_->setReadOnly(true);
  program_->setFont(codeFont());
  scaleFont(program_, 0.92);

  QFrame* choices = makeFrame("panel");
  choices->setMinimumWidth(230);
  QVBoxLayout* picks = makeColumn(choices, 12);
  picks->addWidget(outcome_);
  picks->addWidget(terms_, 1);
  QVBoxLayout* text = makeColumn(nullptr, 12, gap);
  text->addWidget(editor_);
  text->addLayout(messages_);
  QSplitter* sides =
      makeSplitter(Qt::Horizontal, {makeTabs({{tr("Results"), trial_}, {tr("Priors"), priors_}}),
                                    makeTabs({{tr("Stan program"), program_}})});
  sides->setSizes({7000, 3000});
  auto* right = new QWidget;
  QVBoxLayout* work = makeColumn(right);
  work->addLayout(text);
  work->addWidget(sides, 1);
  QSplitter* parts = makeSplitter(Qt::Horizontal, {choices, right});
  parts->setStretchFactor(1, 1);
  parts->setSizes({260, 1});
  makeColumn(body_)->addWidget(parts);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar_);
  column->addWidget(banner_);
  column->addWidget(body_, 1);
  setFocusProxy(editor_);
}

void BuilderPage::connectParts() {
  rest_.setSingleShot(true);
  connect(&rest_, &QTimer::timeout, this, &BuilderPage::write);
  connect(editor_, &QPlainTextEdit::textChanged, this, &BuilderPage::followText);
  offerFormulaSweep(
      *this, *editor_, [this] { return request_.formulas; },
      [this] {
        if (!isSound_)
          throw Error(tr("The model is not saved yet. Settle its messages first.").toStdString());
        return true;
      });
  connect(terms_, &TermList::edited, this, &BuilderPage::edit);
  connect(outcome_, &OutcomeForm::edited, this, &BuilderPage::edit);
  connect(outcome_, &OutcomeForm::familyChosen, this,
          [this](const std::string& family, const std::string& link) {
            if (picks_.hasTrials && formula::findFamily(family)->support != formula::Support::Successes)
              edit([](std::string_view text) { return formula::withTrials(text, {}); });
            request_.family = family;
            request_.link = link;
            rewrite(0);
          });
  connect(priors_, &PriorPanel::edited, this, [this](const std::string& name, const std::string& text) {
    request_.priors[name] = text;
    if (text.empty()) request_.priors.erase(name);
    rewrite(0);
  });
  connect(run_, &QPushButton::clicked, this, [this] { perform(Command::Run); });
  connect(handOver_, &QPushButton::clicked, this, &BuilderPage::handOver);
  connect(&monitor_, &RunMonitor::changed, this, &BuilderPage::followRun);
  connect(&monitor_, &RunMonitor::failed, this, [this](const QString& folder, const QString& message) {
    if (folder == bar_->run()) banner_->present(Tone::Error, tr("The run failed."), message);
  });
}

QStringList BuilderPage::inputs() const {
  return {path(), fromPath(run::bindingsFileOf(toPath(path()))), fromPath(request_.table.path)};
}

bool BuilderPage::can(Command command) const {
  if (command != Command::Run) return bar_->can(command);
  return startingRun_.isEmpty() && body_->isEnabled() && (isSound_ || rest_.isActive() || writer_.isBusy());
}

void BuilderPage::perform(Command command) {
  if (command != Command::Run) return bar_->perform(command);
  if (!can(command)) return;
  // A prior that is still being typed counts once its field is left.
  editor_->setFocus();
  wantsRun_ = !isSound_;
  if (wantsRun_) return;
  startingRun_ = monitor_.start({.program = path(), .data = inputs()[1], .settings = builderSettings()});
  bar_->setRun(startingRun_);
  followRun();
}

bool BuilderPage::event(QEvent* event) {
  // The user may be back from changing the table or the program elsewhere.
  if (event->type() == QEvent::Show || (event->type() == QEvent::WindowActivate && isVisible())) catchUp();
  return Page::event(event);
}

void BuilderPage::catchUp() {
  try {
    if (file_.hasChanged()) {
      request_ = file_.read();
      table_.reset();
      picks_ =
          formula::picksOf(request_.formulas.empty() ? "" : request_.formulas[0]).value_or(formula::Picks());
      suggestedFor_ = picks_;
      editor_->setFormulas(std::vector(request_.formulas));
      editor_->document()->clearUndoRedoStacks();
      return readTable();
    }
    if (table_ ? table_->isStale() : !reader_.isBusy()) readTable();
  } catch (const Error& error) {
    rest_.stop();
    writer_.cancel();
    reader_.cancel();
    body_->setEnabled(isSound_ = false);
    banner_->present(Tone::Warning, tr("%1, so the builder leaves it as it is.").arg(fromUtf8(error.what())));
    banner_->addButton(tr("Open as Stan"), [this] { reopen(); });
    followRun();
  }
}

void BuilderPage::readTable() {
  trial_->withdraw(tr("Reading the table…"));
  fitted_.reset();
  reader_.start([bound = request_.table](
                    const std::stop_token& stop) { return std::make_shared<const TableFacts>(bound, stop); },
                [this](std::shared_ptr<const TableFacts> table) {
                  table_ = std::move(table);
                  banner_->hide();
                  body_->setEnabled(true);
                  editor_->setTable(*table_);
                  outcome_->setTable(*table_);
                  rewrite(0);
                },
                [this](const QString& message) {
                  table_.reset();
                  body_->setEnabled(isSound_ = false);
                  trial_->withdraw({});
                  banner_->present(Tone::Error, tr("The table cannot be read."), message);
                  banner_->addButton(tr("Find It…"), [this] {
                    const QString file =
                        QFileDialog::getOpenFileName(this, tr("Table"), QFileInfo(path()).path());
                    if (!file.isEmpty()) request_.table.path = toPath(file);
                    readTable();
                  });
                  followRun();
                });
}

void BuilderPage::edit(const FormulaEdit& change) {
  std::vector<std::string> formulas = editor_->formulas();
  if (formulas.empty()) formulas.emplace_back();
  try {
    formulas[0] = change(formulas[0]);
    editor_->setFormulas(formulas);
  } catch (const formula::Mistake&) {
    // Its message is shown already.
    editor_->setFocus();
  }
  rewrite(0);
}

void BuilderPage::followText() {
  std::vector<std::string> formulas = editor_->formulas();
  if (formulas == request_.formulas) return;
  request_.formulas = std::move(formulas);
  picks_ =
      request_.formulas.empty() ? formula::Picks() : formula::picksOf(request_.formulas[0]).value_or(picks_);
  rewrite(typingPauseMs);
}

/// The family and the priors stay for as long as the outcome keeps any of its columns, and come back with it.
void BuilderPage::suggestFamily() {
  const formula::Names& columns = picks_.ofOutcome;
  if (request_.formulas.empty() || !formula::picksOf(request_.formulas[0]) || columns.empty() ||
      !std::ranges::all_of(columns,
                           [this](const std::string& name) { return table_->find(name) != nullptr; }))
    return;
  const formula::Picks before = std::exchange(suggestedFor_, picks_);
  const bool isSame =
      std::ranges::any_of(columns, [&](const std::string& name) { return before.ofOutcome.contains(name); });
  if (!isSame) {
    earlier_[before.ofOutcome] = request_;
    formula::Request chosen;
    if (const TableFacts::Column* outcome = table_->find(picks_.outcome))
      chosen.family = outcome->family.family;
    if (earlier_.contains(columns)) chosen = earlier_.at(columns);
    chosen.formulas = request_.formulas;
    chosen.table = request_.table;
    request_ = std::move(chosen);
  }
  const formula::Family* family = formula::findFamily(request_.family);
  if (picks_.hasTrials && !(isSame && before.hasTrials) &&
      (family == nullptr || family->support != formula::Support::Successes)) {
    request_.family = "binomial";
    request_.link.clear();
  }
}

void BuilderPage::rewrite(int delayMs) {
  isSound_ = false;
  writer_.cancel();
  if (!table_) return;
  // A name that is half typed may be another column's.
  if (delayMs == 0) suggestFamily();
  outcome_->present(*table_, picks_, request_);
  terms_->present(*table_, picks_);
  terms_->setEnabled(!request_.formulas.empty());
  rest_.start(delayMs);
  followRun();
}

void BuilderPage::write() {
  if (!table_) return;
  suggestFamily();
  outcome_->present(*table_, picks_, request_);
  if (request_.formulas.empty()) return present(std::make_shared<const formula::Model>());
  writer_.start(
      [request = request_, table = table_](const std::stop_token& stop) {
        return std::make_shared<const formula::Model>(formula::writeModel(request, *table->file, stop));
      },
      [this](const std::shared_ptr<const formula::Model>& model) { present(model); },
      [this](const QString& message) {
        banner_->present(Tone::Error, tr("The model cannot be written."), message);
      });
}

void BuilderPage::present(const std::shared_ptr<const formula::Model>& model) {
  showMessages(*model);
  priors_->present(*model, request_);
  program_->setEnabled(!model->program.empty());
  if (model->program.empty()) {
    fitted_.reset();
    trial_->withdraw(request_.formulas.empty() ? tr("Choose an outcome at the left, or type a formula above.")
                                               : tr("No fit until the message above is settled."));
  } else {
    if (program_->code() != fromUtf8(model->program)) program_->replaceCode(fromUtf8(model->program));
    if (!fitted_ || fitted_->program != model->program) trial_->fit(fitted_ = model);
    save(model, false);
  }
  followRun();
  if (std::exchange(wantsRun_, false) && isSound_) perform(Command::Run);
}

void BuilderPage::save(const std::shared_ptr<const formula::Model>& model, bool replacesBindings) {
  try {
    if (replacesBindings || !file_.wouldLoseBindings(*model)) {
      file_.save(*model);
      isSound_ = true;
      return followRun();
    }
    banner_->present(
        Tone::Warning,
        tr("%1 differs from what the formula gives: it was edited, or the table has changed. The fit "
           "below does not use it, and nothing is saved until you choose.")
            .arg(fileNameOf(inputs()[1])));
    banner_->addButton(tr("Keep it, and edit as Stan"), [this] { handOver(); });
    banner_->addButton(tr("Replace it"), [this] {
      if (fitted_) save(fitted_, true);
      rewrite(0);
    });
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The model was not saved."), fromUtf8(error.what()));
    catchUp();
  }
}

void BuilderPage::handOver() {
  try {
    file_.handOver();
    reopen();
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The program cannot be changed."), fromUtf8(error.what()));
  }
}

void BuilderPage::showMessages(const formula::Model& model) {
  editor_->setMessages(model.messages);
  while (const std::unique_ptr<QLayoutItem> item{messages_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  for (const formula::Message& message :
       std::span(model.messages).first(std::min(model.messages.size(), mostMessages))) {
    auto* line = new StatusLine("message", true);
    QString text = fromUtf8(message.text);
    if (!message.prior.empty() && !text.contains(fromUtf8(message.prior)))
      text = tr("The prior of %1: %2").arg(fromUtf8(message.prior), text);
    line->present(message.severity == lang::Severity::Error ? Tone::Error : Tone::Warning, text);
    auto* row = new QWidget;
    makeRow(row)->addWidget(line, 1);
    if (message.isOfMissingRows && message.severity == lang::Severity::Error) {
      QPushButton* drop = makeButton(tr("Leave them out"), {}, "dropRows");
      row->layout()->addWidget(drop);
      connect(drop, &QPushButton::clicked, this, [this] {
        request_.dropIncompleteRows = true;
        rewrite(0);
      });
    }
    messages_->addWidget(row);
  }
}

void BuilderPage::followRun() {
  if (!startingRun_.isEmpty() && !monitor_.isStarting(startingRun_)) {
    const QString folder = std::exchange(startingRun_, {});
    if (monitor_.find(folder) != nullptr) emit openRequested(folder);
  }
  run_->setEnabled(can(Command::Run));
  handOver_->setEnabled(isSound_);
  emit stateChanged();
}

void BuilderPage::reopen() {
  rest_.stop();
  writer_.cancel();
  // One path has one tab.
  emit closeRequested();
  emit openRequested(path());
}

QPushButton* makeNewModelButton(Page& page, std::function<run::BoundFile()> table) {
  QPushButton* button = makePrimaryButton(QObject::tr("New model"), "add", "newModel");
  button->setToolTip(QObject::tr("Explain one of these columns by the others"));
  QObject::connect(button, &QPushButton::clicked, &page, [&page, table = std::move(table)] {
    for (QString folder = QFileInfo(page.path()).path(); !folder.isEmpty();) {
      try {
        return emit page.openRequested(ModelFile::create(table(), folder));
      } catch (const Error& error) {
        folder = QFileDialog::getExistingDirectory(
            &page, QObject::tr("Choose Another Folder for the Model: %1").arg(fromUtf8(error.what())),
            QDir::homePath());
      }
    }
  });
  return button;
}

}  // namespace credence::ui
