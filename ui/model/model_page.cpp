#include "ui/model/model_page.h"

#include <QDir>
#include <QDropEvent>
#include <QMimeData>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QTextBlock>

#include "core/formats/arrays/containers.h"
#include "core/run/named_files.h"
#include "ui/common/banner.h"
#include "ui/common/help.h"
#include "ui/common/item_list.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/editor/find_bar.h"
#include "ui/model/data_panel.h"
#include "ui/model/include_paths.h"
#include "ui/model/program_file.h"
#include "ui/model/settings_form.h"
#include "ui/profile/model_profile_panel.h"
#include "ui/runs/run_bar.h"
#include "ui/runs/run_commands.h"
#include "ui/runs/run_text.h"
#include "ui/sweep/prior_menu.h"

namespace credence::ui {
namespace {

constexpr int mostProblemLines = 4;

/// What a drop on the page would use as data: anything but programs, runs and ordinary folders.
QStringList dataFilesIn(const QMimeData& dropped) {
  QStringList files;
  for (const QUrl& url : dropped.urls()) {
    const QFileInfo file(QDir::cleanPath(url.toLocalFile()));
    if (!url.isLocalFile() || file.suffix().compare("stan", Qt::CaseInsensitive) == 0) return {};
    if (file.isDir() && !formats::detectArrayFormat(toPath(file.filePath()))) return {};
    files << file.filePath();
  }
  return files;
}

/// Runs beside the program still count after their folder has been moved or copied.
bool isRunOf(const run::RunInfo& run, const QString& program) {
  const std::filesystem::path path = toPath(program);
  return run.programFile == path || (run.programFile.filename() == path.filename() &&
                                     run.folder.parent_path() == toPath(RunMonitor::directoryFor(program)));
}

/// Where the JSON result of a failed run points, if that is in this program.
std::optional<Problem> locateFailure(const QJsonObject& details, const QFileInfo& program,
                                     QTextDocument* document) {
  const QTextBlock line = document->findBlockByNumber(details["line"].toInt() - 1);
  if (!line.isValid() || QFileInfo(program.dir(), details["file"].toString()) != program) return {};
  return Problem{.begin = line.position() + details["column"].toInt() - 1,
                 .end = line.position() + line.length() - 1,
                 .line = line.blockNumber() + 1,
                 .message = details["message"].toString()};
}

}  // namespace

ModelPage::ModelPage(const QString& path, RunMonitor& monitor)
    : Page(path),
      monitor_(monitor),
      data_(path),
      bar_(new RunBar(monitor, fileNameOf(path))),
      run_(makePrimaryButton(tr("Run"), "run", "run")),
      fileBanner_(new Banner("fileBanner")),
      runBanner_(new Banner("runBanner")),
      includeBanner_(new Banner("includeBanner")),
      editor_(new CodeEditor),
      find_(new FindBar(*editor_)),
      problemList_(new ItemList("problems", {})),
      dataPanel_(new DataPanel(data_)),
      dataStatus_(new StatusLine("dataStatus", true)),
      settings_(new SettingsForm(path)),
      runList_(new ItemList("earlierRuns", tr("None yet. Press Run to draw from the posterior."))),
      file_(std::make_unique<ProgramFile>(path, *editor_, *fileBanner_)) {
  run_->setToolTip(tr("Save the program and sample from it"));
  setManualPage(*this, "guide/window.md");
  setManualPage(*settings_, "reference/sampler.md");
  setAcceptDrops(true);
  // The editor would take a dropped file's address for text.
  editor_->viewport()->installEventFilter(this);

  QSplitter* sides = makeSplitter(Qt::Horizontal, {makeEditorSide(), makeSettingsSide()});
  bar_->addButton(run_);
  sides->setStretchFactor(0, 1);
  sides->setSizes({1, 380});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar_);
  column->addWidget(sides, 1);
  setFocusProxy(editor_);

  connect(run_, &QPushButton::clicked, this, &ModelPage::startRun);
  connect(editor_, &CodeEditor::textChanged, this, &ModelPage::recheck);
  connect(editor_, &CodeEditor::modificationChanged, this, &Page::stateChanged);
  connect(&data_, &ModelData::changed, this, &ModelPage::recheck);
  connect(&settings_->includePaths(), &QLineEdit::textChanged, this, &ModelPage::recheck);
  connect(&data_, &ModelData::changed, runBanner_, &QWidget::hide);
  connect(dataPanel_, &DataPanel::openRequested, this, &Page::openRequested);
  connect(&checker_, &ProgramChecker::bound, dataPanel_, &DataPanel::present);
  connect(&checker_, &ProgramChecker::checked, this, &ModelPage::showCheck);
  connect(problemList_, &ItemList::chosen, this,
          [this](const QString& key) { editor_->goTo(problems_.at(key.toUInt()).begin); });
  connect(runList_, &ItemList::chosen, this, &Page::openRequested);
  connect(&monitor_, &RunMonitor::changed, this, &ModelPage::refreshRuns);
  connect(&monitor_, &RunMonitor::failed, this,
          [this](const QString& folder, const QString& message, const QJsonObject& details) {
            if (folder != startingRun_ && !(isVisible() && folder == bar_->run())) return;
            showFailure(RunMonitor::causeOf(message, details), details);
            if (!RunMonitor::canRetryOnCpu(details)) return;
            runBanner_->addButton(tr("Use the CPU"), [this, folder] {
              monitor_.retryOnCpu(folder);
              startingRun_ = folder;
              refreshRuns();
            });
          });
  connect(&monitor_, &RunMonitor::raised, this,
          [this](const QString& program, stats::Remedy remedy, const run::Settings& settings) {
            if (program == this->path()) settings_->raise(remedy, settings);
          });
  offerPriorSweeps(*this, *editor_, [this] { return file_->save(); });
  RunCommands::offerIn(*runList_, monitor_);
  monitor_.search(this, RunMonitor::directoryFor(path));
  refreshRuns();
}

ModelPage::~ModelPage() {
  // The editor outlives this part of the page and signals as it goes.
  editor_->disconnect(this);
  delete find_;
  editor_->viewport()->removeEventFilter(this);
  // So does the panel, which commits a half-typed value as it loses the focus.
  data_.disconnect(this);
  delete dataPanel_;
  settings_->remember();
}

QWidget* ModelPage::makeEditorSide() {
  auto* side = new QWidget;
  QVBoxLayout* column = makeColumn(side);
  column->addWidget(fileBanner_);
  column->addWidget(runBanner_);
  column->addWidget(includeBanner_);
  auto* profile = new ModelProfilePanel(*editor_);
  QHBoxLayout* text = makeRow(nullptr, 0, 0);
  text->addWidget(profile->margin());
  text->addWidget(editor_, 1);
  column->addLayout(text, 1);
  column->addWidget(find_);
  column->addWidget(profile);
  QPushButton* measure = makeButton(tr("Profile"), "profile", "profile");
  measure->setToolTip(tr("Save the program, and show what each line costs"));
  measure->setEnabled(!editor_->isReadOnly());
  bar_->addButton(measure);
  connect(measure, &QPushButton::clicked, this, [this, profile] {
    editor_->setFocus();
    if (!file_->save()) return;
    run::InputFiles files{.program = toPath(path()), .includePaths = includePathsOf(path())};
    if (const QString file = dataFileOf(path()); !file.isEmpty()) files.data = {toPath(file)};
    profile->start(std::move(files), settings_->device());
  });
  QFrame* footer = makeFrame("footer");
  makeColumn(footer, gap / 2)->addWidget(problemList_);
  problemList_->setAccessibleName(tr("Problems in the program"));
  problemList_->setSelectionMode(QAbstractItemView::NoSelection);
  column->addWidget(footer);
  footer->hide();
  return side;
}

QWidget* ModelPage::makeSettingsSide() {
  QFrame* side = makeFrame("panel");
  QVBoxLayout* column = makeColumn(side, gap);
  QVBoxLayout* fields = makeColumn(nullptr, gap, gap);
  fields->addWidget(dataStatus_);
  fields->addSpacing(gap);
  fields->addWidget(makeLabel(tr("Sampler"), "section"));
  fields->addWidget(settings_);
  fields->addSpacing(gap / 2);
  fields->addWidget(makeLabel(tr("Runs"), "section"));
  column->addWidget(dataPanel_);
  column->addLayout(fields);
  runList_->setAccessibleName(tr("Runs of this program"));
  runList_->setSelectionMode(QAbstractItemView::NoSelection);
  runList_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  runList_->setMinimumHeight(100);
  // By itself the list would count for no height, and wrapped text above it would be squeezed to make room.
  QVBoxLayout* runs = makeColumn(nullptr);
  runs->addWidget(runList_);
  column->addLayout(runs, 1);
  QScrollArea* area = makeScrollArea(side);
  area->setMinimumWidth(300);
  return area;
}

bool ModelPage::isModified() const {
  return editor_->document()->isModified();
}

void ModelPage::discardEdits() {
  file_->discardEdits();
}

QStringList ModelPage::inputs() const {
  QStringList files{dataFileOf(path()), settings_->initialValues()};
  for (const auto& file :
       run::filesBehind(run::InputFiles{.program = toPath(path()), .includePaths = includePathsOf(path())}))
    files << fromPath(file);
  return files;
}

bool ModelPage::can(Command command) const {
  switch (command) {
    case Command::Save:
    case Command::SaveAs:
    case Command::Find:
    case Command::FindNext:
    case Command::FindPrevious:
    case Command::Replace:
      return !editor_->isReadOnly();
    case Command::Run:
      return !editor_->isReadOnly() && startingRun_.isEmpty();
    default:
      return bar_->can(command);
  }
}

void ModelPage::perform(Command command) {
  if (!can(command)) return;
  switch (command) {
    case Command::Save:
      file_->save();
      break;
    case Command::SaveAs:
      saveAs();
      break;
    case Command::Find:
    case Command::Replace:
      find_->present(command == Command::Replace);
      break;
    case Command::FindNext:
      find_->findNext();
      break;
    case Command::FindPrevious:
      find_->findPrevious();
      break;
    case Command::Run:
      startRun();
      break;
    default:
      bar_->perform(command);
  }
}

bool ModelPage::event(QEvent* event) {
  // The user may be back from changing the program or its data elsewhere.
  if (event->type() == QEvent::Show || (event->type() == QEvent::WindowActivate && isVisible())) {
    file_->compareWithDisk();
    data_.reload();
    check();
  }
  return takeDrop(event) || Page::event(event);
}

bool ModelPage::eventFilter(QObject* /*watched*/, QEvent* event) {
  return takeDrop(event);
}

bool ModelPage::takeDrop(QEvent* event) {
  if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove &&
      event->type() != QEvent::Drop)
    return false;
  auto* drop = static_cast<QDropEvent*>(event);
  if (std::ranges::none_of(drop->mimeData()->urls(), &QUrl::isLocalFile)) return false;
  const QStringList files = dataFilesIn(*drop->mimeData());
  // What is not data is left to the window, which opens it.
  drop->setDropAction(Qt::CopyAction);
  drop->setAccepted(!files.isEmpty());
  if (event->type() == QEvent::Drop && !files.isEmpty()) addData(files);
  return true;
}

void ModelPage::addData(const QStringList& files) {
  data_.addFiles(files);
}

void ModelPage::check() {
  checker_.check({.name = path().toStdString(),
                  .text = editor_->code().toStdString(),
                  .includePaths = includePathsOf(path())},
                 data_.bindings());
}

void ModelPage::recheck() {
  failure_.reset();
  check();
}

void ModelPage::showCheck(const CheckResult& result) {
  dataStatus_->present(result.dataTone, result.dataMessage);
  showProblems(result.problems);
  if (!result.lacksInclude) return includeBanner_->hide();
  includeBanner_->present(Tone::Error, tr("A file that the program includes was not found."));
  includeBanner_->addButton(tr("Choose Its Folder…"), [this] {
    settings_->includePaths().browse();
    check();
  });
}

void ModelPage::showProblems(std::vector<Problem> problems) {
  if (failure_ && std::ranges::count(problems, Tone::Error, &Problem::tone) == 0)
    problems.push_back(*failure_);
  problems_ = problems;
  editor_->setProblems(problems);
  std::vector<Item> items;
  items.reserve(problems.size());
  for (const Problem& problem : problems) {
    items.push_back({.key = QString::number(items.size()),
                     .title = problem.message.simplified(),
                     .detail = tr("Line %1").arg(problem.line),
                     .toolTip = problem.message,
                     .iconName = problem.tone == Tone::Error ? "error" : "warning",
                     .tone = problem.tone});
  }
  problemList_->setItems(std::move(items));
  const int lines = std::min(static_cast<int>(problems.size()), mostProblemLines);
  problemList_->setFixedHeight(lines * std::max(0, problemList_->sizeHintForRow(0)));
  problemList_->parentWidget()->setVisible(lines > 0);
}

void ModelPage::saveAs() {
  const QString copy =
      file_->saveAs(askForProgramName(this, tr("Save As"), path()),
                    [this](const std::string& text, const std::filesystem::path& place) {
                      return run::movedProgram({path().toStdString(), text, includePathsOf(path())}, place);
                    });
  if (copy.isEmpty()) return;
  try {
    data_.copyFor(copy);
  } catch (const Error& error) {
    return runBanner_->present(Tone::Error, tr("The copy was saved without its data."),
                               fromUtf8(error.what()));
  }
  discardEdits();
  emit openRequested(copy);
  emit closeRequested();
}

void ModelPage::startRun() {
  runBanner_->hide();
  // A value that is still being typed counts once its field is left.
  if (dataPanel_->isAncestorOf(focusWidget())) editor_->setFocus();
  if (!file_->save()) return;
  recheck();
  try {
    RunRequest request = settings_->request();
    request.data = dataFileOf(path());
    settings_->remember();
    startingRun_ = monitor_.start(request);
    refreshRuns();
  } catch (const Error& error) {
    runBanner_->present(Tone::Error, fromUtf8(error.what()));
  }
}

void ModelPage::showFailure(const QString& message, const QJsonObject& details) {
  // The message would give the answers as the command line takes them.
  if (monitor_.isStarting(bar_->run()) && dataPanel_->isAsking())
    return runBanner_->present(Tone::Error,
                               tr("The run could not start. Answer the question under Data first."));
  runBanner_->present(
      Tone::Error, monitor_.isStarting(bar_->run()) ? tr("The run could not start.") : tr("The run failed."),
      message);
  const std::optional<Problem> problem = locateFailure(details, QFileInfo(path()), editor_->document());
  if (!problem || isModified()) return;
  runBanner_->addButton(tr("Go to line %1").arg(problem->line),
                        [this, at = problem->begin] { editor_->goTo(at); });
  failure_ = problem;
  showProblems(problems_);
}

void ModelPage::refreshRuns() {
  std::vector<Item> items;
  for (const auto* run : monitor_.all()) {
    if (isRunOf(*run, path())) items.push_back(itemOf(*run));
  }
  const QString newest = items.empty() ? QString() : items.front().key;
  runList_->setItems(std::move(items));

  if (!startingRun_.isEmpty() && !monitor_.isStarting(startingRun_)) {
    const QString folder = std::exchange(startingRun_, {});
    if (monitor_.find(folder) != nullptr) emit openRequested(folder);
  }
  bar_->setRun(startingRun_.isEmpty() ? newest : startingRun_);
  run_->setEnabled(can(Command::Run));
  emit stateChanged();
}

}  // namespace credence::ui
