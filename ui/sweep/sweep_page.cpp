#include "ui/sweep/sweep_page.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QDir>
#include <QEvent>
#include <QProgressBar>
#include <QSplitter>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "ui/common/banner.h"
#include "ui/common/file_saver.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/model/include_paths.h"
#include "ui/model/model_data.h"
#include "ui/runs/run_monitor.h"
#include "ui/sweep/results_view.h"
#include "ui/sweep/spec_editor.h"
#include "ui/sweep/sweep_monitor.h"
#include "ui/sweep/sweep_text.h"

namespace credence::ui {

SweepPage::SweepPage(const QString& path, RunMonitor& monitor)
    : Page(path),
      monitor_(monitor.sweeps()),
      editor_(QFileInfo(path).isFile() ? new SpecEditor(path) : nullptr),
      results_(new ResultsView),
      banner_(new Banner("sweepBanner")),
      sweeps_(makeComboBox()),
      status_(new ElidedLabel({}, "muted")),
      progress_(makeProgressBar()),
      stop_(makeButton(tr("Stop"), "stop", "stop")),
      resume_(makeButton(tr("Resume"), "resume", "resume")),
      retry_(makeButton(tr("Retry failed"), {}, "retry")),
      run_(makePrimaryButton(tr("Run"), "run", "run")),
      folder_(editor_ != nullptr ? QString() : path) {
  setManualPage(*this, "guide/sweeps.md");
  QSplitter* sides = makeSplitter(Qt::Horizontal, {editor_ != nullptr ? editor_ : makeRecord(), results_});
  sides->setStretchFactor(1, 1);
  sides->setSizes({editor_ != nullptr ? 470 : 300, 1});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(makeBar());
  column->addWidget(banner_);
  column->addWidget(sides, 1);

  connect(results_, &ResultsView::openRequested, this, &Page::openRequested);
  connect(&monitor_, &SweepMonitor::changed, this, &SweepPage::refresh);
  connect(&monitor_, &SweepMonitor::failed, this, [this](const QString& folder, const QString& message) {
    if (folder != folder_) return;
    banner_->present(Tone::Error,
                     monitor_.isStarting(folder) ? tr("The sweep could not run.") : tr("The sweep failed."),
                     message);
  });
  if (editor_ != nullptr) {
    connect(editor_, &SpecEditor::stateChanged, this, &SweepPage::refresh);
  } else {
    monitor_.watch(path);
  }
  refresh();
}

QWidget* SweepPage::makeBar() {
  auto* bar = new QFrame;
  QHBoxLayout* row = addPageTitle(bar, title());
  sweeps_->setObjectName("sweeps");
  sweeps_->setAccessibleName(tr("The sweep to show"));
  sweeps_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  status_->setObjectName("status");
  progress_->setFixedWidth(140);
  stop_->setToolTip(tr("End the live trials, and keep every finished one"));
  resume_->setToolTip(tr("Run the trials that have not finished"));
  retry_->setToolTip(tr("Run the failed trials again, and any that have not finished"));
  run_->setToolTip(tr("Save the spec and start a new sweep"));
  row->addSpacing(gap / 2);
  row->addWidget(sweeps_);
  row->addWidget(status_, 1);
  for (QWidget* part : std::array<QWidget*, 5>{progress_, stop_, retry_, resume_, run_}) row->addWidget(part);
  run_->setVisible(editor_ != nullptr);
  for (const auto& [button, command] :
       {std::pair{stop_, Command::Stop}, {resume_, Command::Resume}, {run_, Command::Run}}) {
    connect(button, &QPushButton::clicked, this, [this, which = command] { perform(which); });
  }
  connect(retry_, &QPushButton::clicked, this, [this] {
    banner_->hide();
    monitor_.resume(folder_, true);
  });
  connect(sweeps_, &QComboBox::activated, this, [this] {
    folder_ = sweeps_->currentData().toString();
    banner_->hide();
    refresh();
  });
  return bar;
}

/// Whoever resumes a sweep sees first what it runs.
QWidget* SweepPage::makeRecord() {
  auto* text = new CodeEditor(CodeEditor::Language::Json);
  text->setObjectName("specJson");
  text->setAccessibleName(tr("The spec that this sweep runs"));
  text->setReadOnly(true);
  text->setLineWrapMode(QPlainTextEdit::WidgetWidth);
  QPushButton* edit = makeButton(tr("Open the spec"), {}, "openSpec");
  edit->setToolTip(tr("Open the file that this sweep came from, to change it and run it again"));
  connect(edit, &QPushButton::clicked, this, [this] {
    if (const sweep::SweepInfo* sweep = monitor_.find(folder_)) emit openRequested(fromPath(sweep->specFile));
  });
  connect(this, &Page::stateChanged, edit, [this, edit] {
    const sweep::SweepInfo* sweep = monitor_.find(folder_);
    edit->setHidden(sweep != nullptr && sweep->specFile.parent_path() == sweep->folder);
  });
  finder_.start(
      [file = toPath(path()) / sweep::files::spec](const std::stop_token& /*stop*/) {
        return fromUtf8(sweep::readSpecText(file)).left(1 << 20);
      },
      [text](const QString& spec) { text->setPlainText(spec); },
      [text](const QString& message) { text->setPlainText(message); });
  auto* side = new QWidget;
  QHBoxLayout* heading = makeRow(nullptr);
  heading->setContentsMargins(margin, gap, gap, gap / 2);
  heading->addWidget(makeLabel(tr("What it runs"), "section"), 1);
  heading->addWidget(edit);
  QVBoxLayout* column = makeColumn(side);
  column->addLayout(heading);
  column->addWidget(text, 1);
  return side;
}

bool SweepPage::isModified() const {
  return editor_ != nullptr && editor_->isModified();
}

void SweepPage::discardEdits() {
  if (editor_ != nullptr) editor_->discardEdits();
}

QStringList SweepPage::inputs() const {
  return {path(), folder_};
}

bool SweepPage::can(Command command) const {
  if (command == Command::Stop) return monitor_.canStop(folder_);
  if (command == Command::Resume) return monitor_.canResume(folder_);
  if (command == Command::Find) return !folder_.isEmpty();
  if (editor_ == nullptr) return false;
  if (command == Command::Run) return editor_->canRun() && !monitor_.isStarting(folder_);
  return command == Command::Save || command == Command::SaveAs;
}

void SweepPage::perform(Command command) {
  if (!can(command)) return;
  if (command == Command::Run || command == Command::Resume) banner_->hide();
  if (command == Command::Stop) monitor_.stop(folder_);
  if (command == Command::Resume) monitor_.resume(folder_, false);
  if (command == Command::Find) results_->startFiltering();
  if (command == Command::Save) editor_->save();
  if (command == Command::SaveAs) saveAs();
  if (command == Command::Run && editor_->save() && editor_->canRun()) {
    folder_ = monitor_.start(path(), editor_->placementOptions());
    refresh();
  }
}

void SweepPage::saveAs() {
  const QString copy =
      editor_->saveAs(askForFileName(this, tr("Save As"), path(), tr("Sweep specs"), "sweep.json"));
  if (copy.isEmpty()) return;
  discardEdits();
  emit openRequested(copy);
  emit closeRequested();
}

bool SweepPage::event(QEvent* event) {
  if (event->type() == QEvent::Show || (event->type() == QEvent::WindowActivate && isVisible())) {
    results_->refresh();
    if (editor_ != nullptr) {
      editor_->refresh();
      findSweeps();
    }
  }
  return Page::event(event);
}

void SweepPage::findSweeps() {
  finder_.start(
      [directory = SweepMonitor::directoryFor(path())](const std::stop_token& /*stop*/) {
        return QDir(directory).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot);
      },
      [this](const QFileInfoList& folders) {
        for (const QFileInfo& folder : folders) monitor_.watch(folder.filePath());
      },
      [](const QString& /*message*/) {});
}

/// Sweeps beside the spec still count after their folder has been moved or copied.
void SweepPage::listSweeps() {
  std::vector<const sweep::SweepInfo*> own;
  for (const sweep::SweepInfo* sweep : monitor_.all()) {
    const bool isBeside = fromPath(sweep->folder.parent_path()) == SweepMonitor::directoryFor(path());
    if (sweep->specFile == toPath(path()) ||
        (isBeside && sweep->specFile.filename() == toPath(path()).filename())) {
      own.push_back(sweep);
    }
  }
  if (monitor_.find(folder_) == nullptr && !monitor_.isStarting(folder_)) {
    folder_ = own.empty() ? QString() : fromPath(own.front()->folder);
  }
  if (sweeps_->view()->isVisible()) return;
  if (sweeps_->count() != std::ssize(own)) {
    sweeps_->clear();
    for (const sweep::SweepInfo* sweep : own)
      sweeps_->addItem(fromPath(sweep->folder.filename()), fromPath(sweep->folder));
  }
  sweeps_->setCurrentIndex(sweeps_->findData(folder_));
}

void SweepPage::refresh() {
  if (editor_ != nullptr) listSweeps();
  const auto* sweep = monitor_.find(folder_);
  sweeps_->setVisible(sweeps_->currentIndex() >= 0);
  const QString status = sweep != nullptr ? statusOf(*sweep) : QString();
  status_->setText(monitor_.isStarting(folder_) ? tr("Preparing…") : status);
  showProgress(progress_, sweep != nullptr ? sweep->fraction() : 0);
  progress_->setVisible(can(Command::Stop));
  stop_->setVisible(can(Command::Stop));
  resume_->setText(sweep != nullptr && sweep->status == sweep::Status::Detached ? tr("Attach")
                                                                                : tr("Resume"));
  resume_->setVisible(can(Command::Resume));
  retry_->setVisible(monitor_.canRetry(folder_));
  run_->setEnabled(can(Command::Run));
  const QString error = sweep != nullptr ? fromUtf8(sweep->error) : QString();
  if (std::exchange(shownError_, error) != error && !error.isEmpty()) {
    banner_->present(Tone::Error, tr("The sweep failed."), error);
  }
  results_->setSweep(sweep != nullptr ? folder_ : QString());
  if (isVisible()) results_->refresh();
  emit stateChanged();
}

QString createSpec(const QString& program, const QString& folder, const std::vector<sweep::SpaceRow>& space) {
  using sweep::Json;
  const QFileInfo model(program);
  const bool isModel = model.suffix() == "stan";
  const QDir directory = isModel ? model.dir() : QDir(folder);
  const QString stem = isModel ? model.completeBaseName() : "untitled";
  QString path = directory.filePath(stem + ".sweep.json");
  for (int number = 2; QFileInfo::exists(path); ++number) {
    path = directory.filePath(QString("%1-%2.sweep.json").arg(stem, QString::number(number)));
  }
  Json run = Json{{"command", Json::array()}};
  if (isModel) {
    Json data = Json::array();
    const QString file = dataFileOf(program);
    if (!file.isEmpty()) data.emplace_back(directory.relativeFilePath(file).toStdString());
    run = Json{{"model", model.fileName().toStdString()}, {"data", data}};
    for (const std::filesystem::path& included : includePathsOf(program))
      run["include_paths"].push_back(directory.relativeFilePath(fromPath(included)).toStdString());
  }
  replaceFile(toPath(path), sweep::spellIndented(Json{{"run", run}, {"space", sweep::spaceOf(space)}}));
  return path;
}

}  // namespace credence::ui
