#include "ui/model/file_editor.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {

FileEditor::FileEditor()
    : tableFields_(new QWidget),
      decimalMark_(makeComboBox()),
      headerRow_(new QSpinBox),
      missing_(new QLineEdit) {
  decimalMark_->setObjectName("decimalMark");
  decimalMark_->addItem(tr("Automatic"), 0);
  decimalMark_->addItem(tr("Point: 1,234.5"), int{'.'});
  decimalMark_->addItem(tr("Comma: 1.234,5"), int{','});
  headerRow_->setObjectName("headerRow");
  headerRow_->setRange(0, 100000);
  headerRow_->setSpecialValueText(tr("Automatic"));
  headerRow_->setKeyboardTracking(false);
  ignoreWheelUntilFocused(headerRow_);
  missing_->setObjectName("missing");
  missing_->setPlaceholderText(tr("NA, N/A, NULL…"));
  missing_->setToolTip(
      tr("What stands for a missing value, with commas between. An empty cell always does."));
  auto* form = new QFormLayout(tableFields_);
  form->setContentsMargins({});
  form->setVerticalSpacing(gap - 2);
  form->addRow(tr("Decimal mark"), decimalMark_);
  form->addRow(tr("Header row"), headerRow_);
  form->addRow(tr("Missing values"), missing_);

  QPushButton* view = makeButton(tr("View"), {}, "viewFile");
  QPushButton* remove = makeButton(tr("Remove"), {}, "removeFile");
  remove->setToolTip(tr("Stop using this file. It stays on disk."));
  QHBoxLayout* buttons = makeRow(nullptr);
  buttons->addWidget(view);
  buttons->addWidget(remove);
  buttons->addStretch(1);
  QVBoxLayout* column = makeColumn(this, 0, gap);
  column->addWidget(tableFields_);
  column->addLayout(buttons);

  connect(decimalMark_, &QComboBox::activated, this, &FileEditor::commit);
  connect(headerRow_, &QSpinBox::valueChanged, this, &FileEditor::commit);
  connect(missing_, &QLineEdit::editingFinished, this, &FileEditor::commit);
  connect(view, &QPushButton::clicked, this, [this] { emit viewRequested(fromPath(file_.path)); });
  connect(remove, &QPushButton::clicked, this, [this] { emit removeRequested(fromPath(file_.path)); });
}

void FileEditor::present(const FileReport& report) {
  tableFields_->setVisible(report.isTable);
  if (report.file == file_) return;
  file_ = report.file;
  const QSignalBlocker blocker(headerRow_);
  decimalMark_->setCurrentIndex(decimalMark_->findData(int{file_.csv.decimalMark}));
  headerRow_->setValue(static_cast<int>(file_.csv.headerRow));
  QStringList words;
  for (const std::string& word : file_.csv.missing) words << fromUtf8(word);
  missing_->setText(words.join(", "));
}

void FileEditor::commit() {
  formats::CsvOptions options{.decimalMark = static_cast<char>(decimalMark_->currentData().toInt()),
                              .headerRow = static_cast<std::size_t>(headerRow_->value())};
  for (const QString& word : missing_->text().split(',', Qt::SkipEmptyParts))
    options.missing.push_back(word.trimmed().toStdString());
  if (options == file_.csv) return;
  file_.csv = options;
  emit chosen(file_);
}

}  // namespace credence::ui
