#include "ui/trace/new_row_form.h"

#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLineEdit>
#include <cmath>

#include "core/analysis/effects/answers.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/sheet_question.h"

namespace credence::ui {

using analysis::Predictor;

NewRowForm::NewRowForm(Banner& banner)
    : banner_(banner), source_(makeButton(tr("From a table…"), "data", "newRows")) {
  QHBoxLayout* row = makeRow(this);
  row->setContentsMargins(margin, gap / 2, margin, gap);
  row->addStretch(1);
  row->addWidget(source_, 0, Qt::AlignTop);
  connect(source_, &QPushButton::clicked, this, &NewRowForm::chooseFile);
}

void NewRowForm::setRegression(std::shared_ptr<const analysis::Regression> regression) {
  constexpr int perLine = 2;
  regression_ = std::move(regression);
  delete holder_;
  fields_.clear();
  auto* grid = new QGridLayout(holder_ = new QWidget);
  grid->setContentsMargins({});
  for (const Predictor& predictor : regression_ ? regression_->predictors() : std::span<const Predictor>()) {
    const auto place = static_cast<int>(fields_.size());
    QWidget* field = fields_.emplace_back(makeField(predictor));
    field->setObjectName("new " + fromUtf8(predictor.name));
    field->setAccessibleName(fromUtf8(predictor.name));
    field->setFixedWidth(110);
    grid->addWidget(makeLabel(field->accessibleName()), place / perLine, 2 * (place % perLine));
    grid->addWidget(field, place / perLine, 2 * (place % perLine) + 1);
  }
  qobject_cast<QHBoxLayout*>(layout())->insertWidget(0, holder_);
  holder_->setVisible(file_.path.empty());
}

QWidget* NewRowForm::makeField(const Predictor& predictor) {
  const QString name = fromUtf8(predictor.name);
  const auto note = [this, name](const QString& text) {
    entered_[name] = text;
    emit changed();
  };
  if (predictor.levels.empty()) {
    // Trials and times are whole, which their mean need not be.
    const double usual = predictor.isTerm() ? predictor.typical() : predictor.values.front();
    QLineEdit* field = makeLineEdit("", {});
    field->setText(entered_.value(
        name, locale().toString(usual, 'g', predictor.isTerm() ? 5 : 15).remove(locale().groupSeparator())));
    connect(field, &QLineEdit::textEdited, this, note);
    return field;
  }
  QComboBox* box = makeComboBox();
  if (predictor.kind == Predictor::Kind::Group) box->addItem(tr("A new one"), predictor.codes.back() + 1);
  for (std::size_t i = 0; i < predictor.levels.size(); ++i)
    box->addItem(fromUtf8(predictor.levels[i]), predictor.codes[i]);
  box->setCurrentIndex(std::max(0, box->findText(entered_.value(name))));
  connect(box, &QComboBox::textActivated, this, note);
  return box;
}

void NewRowForm::chooseFile() {
  const auto use = [this](const run::BoundFile& file) {
    file_ = file;
    source_->setText(file.path.empty()
                         ? tr("From a table…")
                         : plainCaption(tr("Stop using %1").arg(fromPath(file.path.filename()))));
    holder_->setVisible(file.path.empty());
    emit changed();
  };
  if (!file_.path.empty()) return use({});
  const QString path = QFileDialog::getOpenFileName(this, tr("New data to predict"));
  if (!path.isEmpty()) settleSheet(banner_, path, use);
}

std::optional<run::InputFiles> NewRowForm::data() const {
  if (!file_.path.empty()) return run::InputFiles{.choices = {.files = {file_}}};
  QLocale strict = locale();
  strict.setNumberOptions(QLocale::RejectGroupSeparator);
  std::vector<double> values;
  for (const QWidget* field : fields_) {
    const auto* box = qobject_cast<const QComboBox*>(field);
    bool isNumber = true;
    values.push_back(box != nullptr ? box->currentData().toDouble()
                                    : strict.toDouble(field->property("text").toString(), &isNumber));
    if (!isNumber || !std::isfinite(values.back())) return std::nullopt;
  }
  return analysis::oneRow(*regression_, values);
}

}  // namespace credence::ui
