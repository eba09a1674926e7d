#include "ui/profile/profile_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QSpinBox>
#include <QToolButton>

#include "core/profile/notation.h"
#include "ui/common/device_box.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

std::vector<std::string> namesOf(std::span<const profile::Subject> subjects) {
  std::vector<std::string> names;
  for (const profile::Subject& subject : subjects) names.push_back(subject.name);
  return names;
}

QString sizesText(const std::vector<std::size_t>& sizes) {
  QStringList words;
  for (const std::size_t size : sizes) words << QString::number(size);
  return words.join("  ");
}

/// Moves the number at the cursor one step: by a tenth of its leading digit's place, or by 1 if it is whole
/// and large.
void stepNumber(QLineEdit& field, int direction) {
  static const QRegularExpression number(R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
  for (const QRegularExpressionMatch& match : number.globalMatch(field.text())) {
    if (match.capturedEnd() < field.cursorPosition() &&
        field.text().indexOf(number, match.capturedEnd()) >= 0)
      continue;
    const double value = match.captured().toDouble();
    const double step = std::max(0.1, std::pow(10, std::floor(std::log10(std::abs(value))) - 1));
    field.setSelection(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()));
    field.insert(QString::number(std::round((value + direction * step) * 1e9) / 1e9, 'g', 12));
    return;
  }
}

}  // namespace

ProfileForm::ProfileForm()
    : list_(new QListWidget),
      heading_(makeLabel({}, "section")),
      parameters_(new QFormLayout),
      problem_(new StatusLine("parameterProblem", true)),
      sizes_(new QLineEdit),
      tool_(makeComboBox()),
      repeat_(new QSpinBox),
      threads_(new QSpinBox),
      device_(new DeviceBox) {
  setProperty("role", "panel");
  list_->setObjectName("distributions");
  list_->setAccessibleName(tr("Distributions"));
  list_->setMinimumHeight(140);
  list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  for (const profile::Subject& subject : profile::allSubjects()) {
    auto* item = new QListWidgetItem(fromUtf8(subject.name), list_);
    item->setSizeHint({0, fontMetrics().height() + gap});
    item->setToolTip(plainToolTip(fromUtf8(subject.stanName)));
    QStringList& texts = typed_.emplace_back();
    for (const profile::Parameter& parameter : subject.parameters) texts << fromUtf8(parameter.text());
  }
  checkOnly(namesOf(profile::defaultSubjects()));
  QLineEdit* filter = makeLineEdit("distributionFilter", tr("Filter"));
  filter->setAccessibleName(tr("Filter the distributions"));
  filter->setClearButtonEnabled(true);
  parameters_->setVerticalSpacing(6);
  // Its room is kept, so that a field does not move away while it is being typed in.
  problem_->setMinimumHeight(2 * fontMetrics().lineSpacing() + 2);

  QVBoxLayout* column = makeColumn(this, margin, gap);
  column->addLayout(makeListHeading());
  column->addWidget(filter);
  column->addWidget(list_, 1);
  column->addWidget(heading_);
  column->addLayout(parameters_);
  column->addWidget(problem_);
  column->addWidget(makeLabel(tr("Measurement"), "section"));
  column->addLayout(makeSettings());

  connect(filter, &QLineEdit::textChanged, this, [this](QString text) {
    text.remove('_');
    for (int row = 0; row < list_->count(); ++row)
      list_->setRowHidden(row, !list_->item(row)->text().contains(text.trimmed(), Qt::CaseInsensitive));
  });
  connect(list_, &QListWidget::currentRowChanged, this, &ProfileForm::showParameters);
  connect(list_, &QListWidget::itemClicked, this, &ProfileForm::currentTouched);
  focusOn("Beta");
}

QLayout* ProfileForm::makeListHeading() {
  QHBoxLayout* row = makeRow(nullptr, 0, gap);
  row->addWidget(makeLabel(tr("Distributions"), "section"), 1);
  const auto add = [&](const QString& text, const std::vector<std::string>& names) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setProperty("role", "disclosure");
    connect(button, &QToolButton::clicked, this, [this, names] { checkOnly(names); });
    row->addWidget(button);
  };
  add(tr("Default"), namesOf(profile::defaultSubjects()));
  add(tr("All"), namesOf(profile::allSubjects()));
  add(tr("None"), {});
  return row;
}

QLayout* ProfileForm::makeSettings() {
  const profile::Request defaults;
  sizes_->setText(sizesText(defaults.batchSizes));
  tool_->addItems({tr("Time"), tr("Breakdown")});
  repeat_->setRange(1, profile::Request::maxRepeat);
  repeat_->setValue(static_cast<int>(defaults.repeat));
  threads_->setRange(1, profile::Request::maxThreads);
  ignoreWheelUntilFocused(repeat_);
  ignoreWheelUntilFocused(threads_);
  auto* form = new QFormLayout;
  form->setVerticalSpacing(6);
  const auto add = [&](QWidget* field, const char* name, const QString& label, const QString& help) {
    field->setObjectName(name);
    field->setToolTip(help);
    form->addRow(label, field);
  };
  add(sizes_, "batchSizes", tr("Batch sizes"), tr("Any number of sizes, with spaces between them"));
  add(tool_, "tool", tr("Tool"), tr("A breakdown also times each inner stage"));
  add(repeat_, "repeat", tr("Repeats"), tr("The least time of so many runs is shown"));
  add(threads_, "threads", tr("Threads"), tr("The draws are the same with any number"));
  add(device_, "device", tr("Device"), tr("Where the log densities are computed. Draws are made on the CPU"));
  return form;
}

void ProfileForm::checkOnly(const std::vector<std::string>& names) {
  for (int row = 0; row < list_->count(); ++row) {
    QListWidgetItem* item = list_->item(row);
    item->setCheckState(std::ranges::count(names, item->text().toStdString()) > 0 ? Qt::Checked
                                                                                  : Qt::Unchecked);
  }
}

void ProfileForm::showParameters() {
  if (list_->currentRow() < 0) return;
  const auto row = static_cast<std::size_t>(list_->currentRow());
  const profile::Subject& subject = profile::allSubjects()[row];
  heading_->setText((subject.parameters.empty() ? tr("%1 has no parameters") : tr("Parameters of %1"))
                        .arg(fromUtf8(subject.name)));
  while (parameters_->rowCount() > 0) parameters_->removeRow(0);
  QWidget* previous = list_;
  for (int k = 0; k < typed_[row].size(); ++k) {
    const QString name = fromUtf8(subject.parameters[static_cast<std::size_t>(k)].name);
    auto* field = new QLineEdit(typed_[row][k]);
    field->setObjectName(name);
    field->setToolTip(tr("A number or a list. The up and down keys change the number at the cursor."));
    field->setCursorPosition(0);
    field->installEventFilter(this);
    parameters_->addRow(name, field);
    setTabOrder(std::exchange(previous, field), field);
    connect(field, &QLineEdit::textChanged, this, [this, row, k](const QString& text) {
      typed_[row][k] = text;
      emit currentChanged();
      emit currentTouched();
    });
  }
  showProblem({});
  emit currentChanged();
}

bool ProfileForm::eventFilter(QObject* watched, QEvent* event) {
  const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
  if (key != Qt::Key_Up && key != Qt::Key_Down) return false;
  stepNumber(*static_cast<QLineEdit*>(watched), key == Qt::Key_Up ? 1 : -1);
  return true;
}

profile::Subject ProfileForm::subjectAt(int row) const {
  profile::Subject subject = profile::allSubjects()[static_cast<std::size_t>(row)];
  const QStringList& texts = typed_[static_cast<std::size_t>(row)];
  for (int k = 0; k < texts.size(); ++k)
    subject.set(subject.parameters[static_cast<std::size_t>(k)].name, texts[k].toStdString());
  return subject;
}

profile::Subject ProfileForm::current() const {
  return subjectAt(std::max(0, list_->currentRow()));
}

void ProfileForm::focusOn(const QString& name) {
  for (QListWidgetItem* item : list_->findItems(name, Qt::MatchExactly)) list_->setCurrentItem(item);
}

void ProfileForm::showProblem(const QString& message) {
  problem_->present(Tone::Error, message);
}

profile::Request ProfileForm::request() const {
  profile::Request request{.subjects = {},
                           .batchSizes = profile::parseBatchSizes(sizes_->text().toStdString()),
                           .tool = static_cast<profile::Tool>(tool_->currentIndex()),
                           .repeat = static_cast<std::size_t>(repeat_->value()),
                           .threads = static_cast<std::size_t>(threads_->value()),
                           .device = device_->choice().toStdString()};
  for (int row = 0; row < list_->count(); ++row) {
    if (list_->item(row)->checkState() == Qt::Checked) request.subjects.push_back(subjectAt(row));
  }
  return request;
}

void ProfileForm::match(const profile::DistributionProfile& profile) {
  checkOnly(profile.distributions());
  sizes_->setText(sizesText(profile.batchSizes()));
  tool_->setCurrentIndex(static_cast<int>(profile.tool));
  repeat_->setValue(static_cast<int>(std::min(profile.repeat, profile::Request::maxRepeat)));
  threads_->setValue(static_cast<int>(std::min(profile.threads, profile::Request::maxThreads)));
  device_->setChoice(profile.device == device::cpu ? device::automatic : fromUtf8(profile.device));
  static const QRegularExpression names(R"((^|, )[\w'-]+=)");
  for (const profile::Row& row : profile.rows) {
    const QStringList texts = fromUtf8(row.parameters).split(names, Qt::SkipEmptyParts);
    for (const QListWidgetItem* item : list_->findItems(fromUtf8(row.distribution), Qt::MatchExactly)) {
      QStringList& typed = typed_[static_cast<std::size_t>(list_->row(item))];
      if (texts.size() == typed.size()) typed = texts;
    }
  }
  focusOn(fromUtf8(profile.rows.front().distribution));
  showParameters();
}

}  // namespace credence::ui
