#include "ui/sweep/spec_editor.h"

#include <QFileInfo>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "core/sweep/spec/named_files.h"
#include "ui/common/banner.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/model/program_file.h"
#include "ui/sweep/placement_form.h"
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
      json_(new CodeEditor(CodeEditor::Language::Json)),
      placement_(new PlacementForm(path)),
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
    // Rows that clash are only in the form, and stay there unless the text was changed meanwhile.
    if (index == 0 && (!form_->clash() || json_->document()->revision() != revisionAtLeaving_))
      form_->setText(json_->code());
    revisionAtLeaving_ = json_->document()->revision();
    isFormCurrent_ = index == 0;
  });
  connect(placement_, &PlacementForm::kindChanged, this, [this] { checkTimer_.start(0); });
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
  column->addWidget(placement_);
  column->addStretch(1);
  return makeScrollArea(side);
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
  return json_->document()->isModified() || hasClash();
}

bool SpecEditor::hasClash() const {
  return form_->clash() && (isFormCurrent_ || json_->document()->revision() == revisionAtLeaving_);
}

bool SpecEditor::takeEdits() {
  form_->commitEditors();
  if (!hasClash()) return true;
  banner_->present(Tone::Error, tr("The spec was not saved, because rows of the form clash."),
                   fromUtf8(form_->clash()->what()));
  return false;
}

bool SpecEditor::save() {
  return takeEdits() && file_->save();
}

QString SpecEditor::saveAs(const QString& name) {
  if (name.isEmpty() || !takeEdits()) return {};
  return file_->saveAs(name, [this](const std::string& text, const std::filesystem::path& copy) {
    return sweep::movedSpec(text, toPath(path_), copy);
  });
}

void SpecEditor::discardEdits() {
  file_->discardEdits();
  if (form_->clash()) form_->setText(json_->code());
}

void SpecEditor::refresh() {
  file_->compareWithDisk();
  checkTimer_.start(0);
}

QStringList SpecEditor::placementOptions() const {
  return placement_->options();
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
                  kind = placement_->kind()](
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
  } else if (!check.nextStep.isEmpty()) {
    status_->present(Tone::Note, check.nextStep);
  } else if (!check.warnings.isEmpty()) {
    status_->present(Tone::Warning, count + '\n' + check.warnings.join('\n').left(longestMessage));
  } else {
    status_->present(Tone::Good, count);
  }
  command_->setText(check.command);
  command_->setVisible(!check.command.isEmpty());
  preview_->setItems(std::move(check.preview));
  canRun_ = !check.problem && check.nextStep.isEmpty();
  emit stateChanged();
}

}  // namespace credence::ui
