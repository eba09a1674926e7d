#include "ui/sweep/spec_editor.h"

#include <QComboBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QLineEdit>
#include <QProcess>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/common/banner.h"
#include "ui/common/file_memory.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/model/program_file.h"
#include "ui/sweep/spec_form.h"

namespace credence::ui {
namespace {

constexpr int checkDelayMs = 120;
constexpr int longestMessage = 500;

}  // namespace

SpecEditor::SpecEditor(const QString& path)
    : path_(path),
      banner_(new Banner("fileBanner")),
      views_(new QTabBar),
      stack_(new QStackedWidget),
      form_(new SpecForm(QFileInfo(path).path())),
      json_(new CodeEditor),
      executor_(makeComboBox()),
      status_(new StatusLine("specStatus", true)),
      command_(makeParagraph({})),
      preview_(new ItemList("preview", {})),
      file_(std::make_unique<ProgramFile>(path, *json_, *banner_)) {
  setProperty("role", "panel");
  setMinimumWidth(320);
  json_->setObjectName("specJson");
  json_->setAccessibleName(tr("The spec as JSON"));
  views_->setObjectName("specViews");
  views_->setProperty("role", "inner");
  views_->setExpanding(false);
  views_->addTab(tr("Form"));
  views_->addTab(tr("JSON"));
  stack_->addWidget(makeFormSide());
  stack_->addWidget(json_);
  QSplitter* parts = makeSplitter(Qt::Vertical, {stack_, makePreview()});
  parts->setStretchFactor(0, 1);
  parts->setSizes({1, 170});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(banner_);
  column->addWidget(views_);
  column->addWidget(parts, 1);

  checkTimer_.setSingleShot(true);
  connect(&checkTimer_, &QTimer::timeout, this, &SpecEditor::check);
  connect(views_, &QTabBar::currentChanged, this, [this](int index) {
    stack_->setCurrentIndex(index);
    checkTimer_.start(0);
    if (index == 0) form_->setText(json_->code());
    isFormCurrent_ = index == 0;
  });
  connect(form_, &SpecForm::edited, this, &SpecEditor::takeForm);
  connect(json_, &CodeEditor::modificationChanged, this, &SpecEditor::stateChanged);
  connect(json_, &CodeEditor::textChanged, this, [this] {
    // The file has changed under the form.
    if (isFormCurrent_ && json_->code() != form_->text()) form_->setText(json_->code());
    checkTimer_.start(checkDelayMs);
  });
  isFormCurrent_ = true;
  if (!form_->setText(json_->code())) views_->setCurrentIndex(1);
}

SpecEditor::~SpecEditor() {
  // The editors outlive this part of the widget and signal as they go.
  json_->disconnect(this);
  form_->disconnect(this);
  delete form_;
}

QWidget* SpecEditor::makeFormSide() {
  QFrame* side = makeFrame("panel");
  QVBoxLayout* column = makeColumn(side, 0, gap / 2);
  column->setContentsMargins(margin, gap, margin, margin);
  column->addWidget(form_);
  column->addLayout(makePlacement());
  column->addStretch(1);
  return makeScrollArea(side);
}

/// Where a sweep runs belongs to the machine and not to the spec, so the window remembers it.
QLayout* SpecEditor::makePlacement() {
  auto* grid = new QGridLayout;
  grid->setHorizontalSpacing(gap);
  grid->setVerticalSpacing(gap / 2);
  grid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance(tr("Random values")));
  grid->setColumnStretch(1, 1);
  executor_->setObjectName("executor");
  executor_->setAccessibleName(tr("Where"));
  executor_->addItems({tr("On this machine"), tr("On a Slurm cluster")});
  grid->addWidget(makeLabel(tr("Where")), 0, 0);
  grid->addWidget(executor_, 0, 1);
  const std::array<std::array<QString, 3>, 5> options{
      {{"partition", tr("Partition"), tr("The cluster's default")},
       {"time", tr("Job time"), tr("Minutes, or HH:MM:SS")},
       {"memory", tr("Job memory"), tr("As in 500M or 4G")},
       {"cpus", tr("Job CPUs"), "1"},
       {"sbatch", tr("Other options"), "--account=lab"}}};
  for (const auto& [name, title, placeholder] : options) {
    auto* field = slurmFields_.emplace_back(new QLineEdit(FileMemory(path_).value(name).toString()));
    field->setObjectName(name);
    field->setAccessibleName(title);
    field->setPlaceholderText(placeholder);
    QLabel* label = makeLabel(title);
    grid->addWidget(label, grid->rowCount(), 0);
    grid->addWidget(field, grid->rowCount() - 1, 1);
    connect(field, &QLineEdit::textEdited, this,
            [this, field](const QString& text) { FileMemory(path_).setValue(field->objectName(), text); });
    for (QWidget* widget : std::array<QWidget*, 2>{label, field}) {
      widget->setHidden(!FileMemory(path_).value("onSlurm").toBool());
      connect(executor_, &QComboBox::activated, widget,
              [widget](int index) { widget->setVisible(index == 1); });
    }
  }
  executor_->setCurrentIndex(FileMemory(path_).value("onSlurm").toBool() ? 1 : 0);
  connect(executor_, &QComboBox::activated, this, [this](int index) {
    FileMemory(path_).setValue("onSlurm", index == 1);
    checkTimer_.start(0);
  });
  return grid;
}

QWidget* SpecEditor::makePreview() {
  QFrame* footer = makeFrame("panel");
  command_->setObjectName("command");
  command_->setFont(codeFont());
  command_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  command_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  command_->hide();
  preview_->setAccessibleName(tr("The first trials"));
  preview_->setSelectionMode(QAbstractItemView::NoSelection);
  preview_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  QVBoxLayout* words = makeColumn(nullptr, 0, gap / 2);
  words->setContentsMargins(gap, 2, gap, 2);
  words->addWidget(status_);
  words->addWidget(command_);
  QVBoxLayout* column = makeColumn(footer, gap);
  column->addLayout(words);
  column->addWidget(preview_, 1);
  return footer;
}

bool SpecEditor::isModified() const {
  return json_->document()->isModified();
}

bool SpecEditor::save() {
  form_->commitEditors();
  return file_->save();
}

bool SpecEditor::saveCopy(const QString& path) {
  form_->commitEditors();
  return file_->saveCopy(path);
}

void SpecEditor::discardEdits() {
  file_->discardEdits();
}

void SpecEditor::refresh() {
  file_->compareWithDisk();
  checkTimer_.start(0);
}

QStringList SpecEditor::placementOptions() const {
  if (executor_->currentIndex() == 0) return {};
  QStringList options{"--executor=slurm"};
  for (const QLineEdit* field : slurmFields_) {
    const QString text = field->text().trimmed();
    for (const QString& value :
         field == slurmFields_.back() ? QProcess::splitCommand(text) : QStringList(text)) {
      if (!value.isEmpty()) options << "--" + field->objectName() + "=" + value;
    }
  }
  return options;
}

void SpecEditor::takeForm() {
  if (json_->code() != form_->text()) json_->replaceCode(form_->text());
  // Until the check says otherwise; starting the sweep checks again.
  canRun_ = !form_->clash();
  checkTimer_.start(checkDelayMs);
  emit stateChanged();
}

void SpecEditor::check() {
  checker_.start([text = json_->code().toStdString(), directory = toPath(path_).parent_path(),
                  kind = static_cast<sweep::Placement::Kind>(executor_->currentIndex())](
                     const std::stop_token& stop) { return checkSpec(text, directory, kind, stop); },
                 [this](SpecCheck result) { showCheck(std::move(result)); },
                 [this](const QString& message) { showCheck({.problem = Problem{.message = message}}); });
}

void SpecEditor::showCheck(SpecCheck check) {
  json_->setProblems(check.problem ? std::vector{*check.problem} : std::vector<Problem>());
  if (isFormCurrent_ && form_->clash()) {
    check.problem = Problem{.message = fromUtf8(form_->clash()->what())};
    check.problemPath = fromUtf8(form_->clash()->path());
  }
  form_->showCheck(check);
  const QString count = formatCount(check.count.value_or(0), tr("trial"), tr("trials"));
  if (check.problem) {
    status_->present(Tone::Error, check.problem->message.section('\n', 0, 0).left(longestMessage));
  } else if (!check.warnings.isEmpty()) {
    status_->present(Tone::Warning, count + '\n' + check.warnings.join('\n').left(longestMessage));
  } else {
    status_->present(Tone::Good, count);
  }
  command_->setText(check.command);
  command_->setVisible(!check.command.isEmpty());
  preview_->setItems(std::move(check.preview));
  canRun_ = !check.problem;
  emit stateChanged();
}

}  // namespace credence::ui
