#include "ui/model/variable_editor.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>

#include "core/base/error.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/run/binding/matching.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/model/data_tile.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostListed = 2000;
constexpr int mostVisibleColumns = 7;

QCheckBox* makeCheckBox(const QString& text, const char* name, const QString& help) {
  auto* box = new QCheckBox(text);
  box->setObjectName(name);
  box->setToolTip(plainToolTip(help));
  return box;
}

}  // namespace

VariableEditor::VariableEditor()
    : source_(makeComboBox()),
      value_(new QLineEdit),
      valueProblem_(new ProblemLabel),
      columns_(new QListWidget),
      intercept_(makeCheckBox(tr("Start with a column of ones"), "intercept",
                              tr("Gives a regression its intercept"))),
      standardize_(makeCheckBox(tr("Standardise"), "standardize",
                                tr("Subtracts the mean and divides by the sample standard deviation"))),
      indices_(makeCheckBox(
          tr("Use as labels"), "indices",
          tr("Takes each distinct cell for the name of a group. Choose this for a column of codes."))) {
  source_->setObjectName("source");
  source_->setAccessibleName(tr("Source"));
  source_->setMaxVisibleItems(16);
  value_->setObjectName("value");
  value_->setAccessibleName(tr("Value"));
  value_->setMaxLength(std::numeric_limits<int>::max());
  valueProblem_->setObjectName("valueProblem");
  columns_->setObjectName("columns");
  columns_->setAccessibleName(tr("Columns"));
  columns_->setProperty("role", "field");
  columns_->setSelectionMode(QAbstractItemView::NoSelection);
  columns_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QVBoxLayout* column = makeColumn(this, 0, gap - 2);
  for (QWidget* field : std::initializer_list<QWidget*>{source_, value_, valueProblem_, columns_, intercept_,
                                                        standardize_, indices_})
    column->addWidget(field);
  setFocusProxy(source_);

  connect(source_, &QComboBox::activated, this, [this] {
    listColumns();
    showFields();
    if (source().kind == Source::Kind::Typed) value_->setFocus();
    commit();
  });
  connect(value_, &QLineEdit::editingFinished, this, &VariableEditor::commit);
  connect(columns_, &QListWidget::itemChanged, this, &VariableEditor::commit);
  for (QCheckBox* box : {intercept_, standardize_, indices_})
    connect(box, &QCheckBox::clicked, this, &VariableEditor::commit);
}

void VariableEditor::present(const run::BoundVariable& variable, const run::VariableChoice& choice,
                             const std::vector<FileReport>& files) {
  const bool isSame = variable.name == variable_.name && variable.type == variable_.type &&
                      choice == choice_ && files == files_;
  variable_ = variable;
  if (isSame) return;
  choice_ = choice;
  files_ = files;
  listSources();
  value_->setText(fromUtf8(choice.value));
  static const QStringList examples{"2.5", "[1, 2, 3]", "[[1, 0], [0, 1]]"};
  value_->setPlaceholderText(tr("For example %1")
                                 .arg(variable.isInt && variable.rank == 0
                                          ? "10"
                                          : examples[std::min<int>(static_cast<int>(variable.rank), 2)]));
  valueProblem_->hide();
  intercept_->setChecked(choice.intercept);
  standardize_->setChecked(choice.standardize);
  indices_->setChecked(choice.indices);
  listColumns();
  showFields();
}

void VariableEditor::startTyping() {
  if (source().kind != Source::Kind::Typed) return;
  value_->setFocus();
  value_->selectAll();
}

void VariableEditor::listSources() {
  source_->clear();
  sources_.clear();
  const auto add = [this](Source source, const QString& text) {
    source_->addItem(text);
    if (isChosen(source)) source_->setCurrentIndex(source_->count() - 1);
    sources_.push_back(std::move(source));
  };
  add({}, tr("Match by name, or infer"));
  add({Source::Kind::Typed}, tr("Type a value"));
  // A single number that nothing gives, such as a prior's scale, is most likely to be typed.
  const bool isLacking =
      !variable_.hasValue && (!variable_.isKnockOn || files_.empty()) && variable_.file.empty();
  if (variable_.rank == 0 && isLacking && choice_.from.empty()) source_->setCurrentIndex(1);
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const FileReport& report = files_[file];
    const QString fileName = fromPath(report.file.path.filename());
    if (report.isTable && variable_.rank == 2) {
      add({Source::Kind::Columns, file}, tr("Columns of %1").arg(fileName));
      // A matrix that nothing has matched is most likely to be made here.
      if (source_->currentIndex() == 0 && variable_.file.empty() && choice_.from.empty())
        source_->setCurrentIndex(source_->count() - 1);
      continue;
    }
    for (const std::string& name : std::span(report.names).first(std::min(report.names.size(), mostListed))) {
      const QString text = files_.size() == 1 ? fromUtf8(name) : tr("%1 in %2").arg(fromUtf8(name), fileName);
      add({Source::Kind::Entry, file, name}, name.empty() ? fileName : text.simplified());
    }
  }
  // A source that is gone must still show, or choosing the first entry would look like no change.
  if (source_->currentIndex() == 0 && !choice_.from.empty()) {
    add({Source::Kind::Entry, files_.size(), choice_.from.front()},
        tr("%1 (not found)").arg(fromUtf8(choice_.from.front())));
    source_->setCurrentIndex(source_->count() - 1);
  }
}

bool VariableEditor::isChosen(const Source& source) const {
  if (source.kind == Source::Kind::Automatic || source.file >= files_.size() ||
      source.kind == Source::Kind::Typed)
    return source.kind == Source::Kind::Typed && !choice_.value.empty();
  const std::filesystem::path& wanted = choice_.file.empty() ? variable_.file : choice_.file;
  if (!wanted.empty() && wanted != files_[source.file].file.path) return false;
  if (source.kind == Source::Kind::Columns) return !choice_.from.empty();
  if (choice_.from.empty()) return source.name.empty() && !choice_.file.empty();
  return source.name ==
         (variable_.from.size() == 1 && run::looseName(variable_.from[0]) == run::looseName(choice_.from[0])
              ? variable_.from[0]
              : choice_.from[0]);
}

const VariableEditor::Source& VariableEditor::source() const {
  return sources_.at(static_cast<std::size_t>(std::max(source_->currentIndex(), 0)));
}

void VariableEditor::showFields() {
  const bool isTyped = source().kind == Source::Kind::Typed;
  value_->setVisible(isTyped);
  if (!isTyped) valueProblem_->hide();
  columns_->setVisible(source().kind == Source::Kind::Columns);
  const bool isRealArray = !variable_.isInt && (variable_.rank == 1 || variable_.rank == 2);
  intercept_->setVisible(choice_.intercept || (isRealArray && source().kind == Source::Kind::Columns));
  standardize_->setVisible(choice_.standardize || (isRealArray && !isTyped));
  indices_->setVisible(choice_.indices || (variable_.isInt && variable_.rank > 0 && !isTyped));
}

void VariableEditor::listColumns() {
  const QSignalBlocker blocker(columns_);
  columns_->clear();
  if (source().kind != Source::Kind::Columns) return;
  const FileReport& file = files_[source().file];
  const std::vector<std::string>& ticked = variable_.file == file.file.path ? variable_.from : choice_.from;
  for (const std::string& name : file.names) {
    auto* item = new QListWidgetItem(fromUtf8(name).simplified(), columns_);
    item->setCheckState(std::ranges::count(ticked, name) > 0 ? Qt::Checked : Qt::Unchecked);
  }
  columns_->setFixedHeight(std::min(columns_->count(), mostVisibleColumns) * columns_->sizeHintForRow(0) +
                           gap + 2);
}

void VariableEditor::commit() {
  const Source& from = source();
  run::VariableChoice choice;
  if (from.kind == Source::Kind::Typed) {
    choice.value = value_->text().trimmed().toStdString();
    valueProblem_->hide();
    if (choice.value.empty()) return;
    try {
      formats::parseStanValue(choice.value, variable_.name, "value");
    } catch (const Error& error) {
      // The place in a field of one line is not worth reading.
      valueProblem_->setText(fromUtf8(error.what()).section(' ', 1));
      return valueProblem_->show();
    }
  } else {
    choice.standardize = standardize_->isChecked();
    choice.indices = indices_->isChecked();
    choice.intercept = intercept_->isChecked() && from.kind == Source::Kind::Columns;
  }
  if (from.kind == Source::Kind::Entry && !from.name.empty()) choice.from = {from.name};
  for (int row = 0; row < columns_->count(); ++row) {
    if (columns_->item(row)->checkState() == Qt::Checked)
      choice.from.push_back(files_[from.file].names[static_cast<std::size_t>(row)]);
  }
  // Columns keep the order that they were given in, since coefficients go by it.
  std::ranges::stable_sort(choice.from, {}, [this](const std::string& name) {
    return std::ranges::find(variable_.from, name) - variable_.from.begin();
  });
  const bool isOneArray = from.kind == Source::Kind::Entry && from.name.empty();
  if (from.file < files_.size() && (isOneArray || (files_.size() > 1 && !choice.from.empty())))
    choice.file = files_[from.file].file.path;
  if (choice.from == choice_.from && choice.value.empty() && !choice.indices) choice.values = choice_.values;
  if (choice == choice_) return;
  choice_ = choice;
  emit chosen(fromUtf8(variable_.name), choice);
}

}  // namespace credence::ui
