#include "ui/model/file_editor.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>
#include <utility>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr qsizetype mostKeys = 200;

QStringList listOf(const std::vector<std::string>& texts) {
  QStringList list;
  for (const std::string& text : texts) list << fromUtf8(text);
  return list;
}

std::vector<std::string> textsOf(const QStringList& list) {
  std::vector<std::string> texts;
  for (const QString& text : list) texts.push_back(text.trimmed().toStdString());
  return texts;
}

}  // namespace

FileEditor::FileEditor()
    : tableFields_(new QWidget),
      sheet_(makeComboBox()),
      decimalMark_(makeComboBox()),
      headerRow_(new QSpinBox),
      missing_(new QLineEdit),
      encoding_(makeComboBox()),
      summaryRows_(makeComboBox()),
      key_(makeComboBox()),
      another_(makeButton(tr("Add sheet"), {}, "addSheet")) {
  sheet_->setObjectName("fileSheet");
  sheet_->setPlaceholderText(tr("Choose"));
  another_->setToolTip(tr("Use another sheet of this file too"));
  encoding_->setObjectName("encoding");
  encoding_->addItem(tr("Automatic"));
  encoding_->addItems({"UTF-8", "UTF-16LE", "windows-1250", "windows-1251", "windows-1252", "windows-1253",
                       "windows-1254", "windows-1257", "macintosh", "CP850", "CP932", "CP949", "GB18030",
                       "Big5"});
  summaryRows_->setObjectName("summaryRows");
  summaryRows_->addItems({tr("Automatic"), tr("Leave out"), tr("Keep")});
  summaryRows_->setToolTip(tr("What becomes of rows that look like totals or means of the others"));
  key_->setObjectName("key");
  key_->setToolTip(tr("What ties the rows to those of another table"));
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
  form->addRow(tr("Sheet"), sheet_);
  form->addRow(tr("Decimal mark"), decimalMark_);
  form->addRow(tr("Header row"), headerRow_);
  form->addRow(tr("Missing values"), missing_);
  form->addRow(tr("Summary rows"), summaryRows_);
  form->addRow(tr("Join by"), key_);
  form->addRow(tr("Encoding"), encoding_);

  QPushButton* view = makeButton(tr("View"), {}, "viewFile");
  QPushButton* remove = makeButton(tr("Remove"), {}, "removeFile");
  remove->setToolTip(tr("Stop using this file. It stays on disk."));
  QHBoxLayout* buttons = makeRow(nullptr);
  buttons->addWidget(view);
  buttons->addWidget(remove);
  buttons->addWidget(another_);
  buttons->addStretch(1);
  QVBoxLayout* column = makeColumn(this, 0, gap);
  column->addWidget(tableFields_);
  column->addLayout(buttons);

  for (QComboBox* box : {sheet_, decimalMark_, encoding_, summaryRows_, key_})
    connect(box, &QComboBox::activated, this, &FileEditor::commit);
  connect(headerRow_, &QSpinBox::valueChanged, this, &FileEditor::commit);
  connect(missing_, &QLineEdit::editingFinished, this, &FileEditor::commit);
  connect(view, &QPushButton::clicked, this, [this] { emit viewRequested(fromPath(report_.file.path)); });
  connect(remove, &QPushButton::clicked, this, [this] { emit removeRequested(report_.file); });
  connect(another_, &QPushButton::clicked, this, [this] { emit anotherSheetRequested({report_.file.path}); });
}

void FileEditor::present(const FileReport& report) {
  tableFields_->setVisible(report.isTable);
  if (report == report_) return;
  report_ = report;
  const run::BoundFile& file = report.file;
  const QSignalBlocker blocker(headerRow_);
  sheet_->clear();
  sheet_->addItems(listOf(report.sheets));
  sheet_->setCurrentIndex(sheet_->findText(fromUtf8(file.csv.sheet)));
  qobject_cast<QFormLayout*>(tableFields_->layout())
      ->setRowVisible(sheet_, sheet_->count() > 1 || !file.csv.sheet.empty());
  another_->setVisible(sheet_->count() > 1 && !file.csv.sheet.empty());
  decimalMark_->setCurrentIndex(decimalMark_->findData(int{file.csv.decimalMark}));
  headerRow_->setValue(static_cast<int>(file.csv.headerRow));
  missing_->setText(listOf(file.csv.missing).join(", "));
  summaryRows_->setCurrentIndex(static_cast<int>(file.csv.summaryRows));
  const QString encoding = fromUtf8(file.encoding);
  if (!encoding.isEmpty() && encoding_->findText(encoding) < 0) encoding_->addItem(encoding);
  encoding_->setCurrentIndex(std::max(encoding_->findText(encoding), 0));
  key_->clear();
  key_->addItem(tr("Automatic"));
  key_->addItem(tr("Position"), QStringList());
  for (const QString& name : listOf(report.names).mid(0, mostKeys))
    key_->addItem(name.simplified(), QStringList{name});
  if (!file.key) return;
  const QStringList key = listOf(*file.key);
  if (key_->findData(key) < 0) key_->addItem(key.join(", "), key);
  key_->setCurrentIndex(key_->findData(key));
}

void FileEditor::commit() {
  run::BoundFile file{
      report_.file.path,
      {.decimalMark = static_cast<char>(decimalMark_->currentData().toInt()),
       .headerRow = static_cast<std::size_t>(headerRow_->value()),
       .missing = textsOf(missing_->text().split(',', Qt::SkipEmptyParts)),
       .summaryRows = static_cast<formats::SummaryRows>(summaryRows_->currentIndex()),
       .sheet = sheet_->currentIndex() < 0 ? report_.file.csv.sheet : sheet_->currentText().toStdString()}};
  if (encoding_->currentIndex() > 0) file.encoding = encoding_->currentText().toStdString();
  if (key_->currentIndex() > 0) file.key = textsOf(key_->currentData().toStringList());
  if (file == report_.file) return;
  emit chosen(std::exchange(report_.file, file), file);
}

}  // namespace credence::ui
