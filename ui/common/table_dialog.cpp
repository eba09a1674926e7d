#include "ui/common/table_dialog.h"

#include <QComboBox>
#include <QHeaderView>
#include <QListWidget>
#include <QTableView>
#include <algorithm>
#include <memory>
#include <utility>

#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr int mostDigits = 6;

}  // namespace

/// Styles only the rows that are looked at.
class TableDialog::Preview : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  std::shared_ptr<const formats::ResultTable> whole = std::make_shared<formats::ResultTable>();
  std::vector<bool> isTicked;

  void restyle(formats::TableStyle style) {
    beginResetModel();
    style_ = std::move(style);
    shown_ = formats::styled({whole->columns}, style_);
    shownRow_ = -1;
    endResetModel();
  }

  void tickAll(bool isOn) {
    isTicked.assign(whole->rows.size(), isOn);
    if (rowCount({}) > 0) emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
  }

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() || shown_.columns.empty() ? 0 : static_cast<int>(whole->rows.size());
  }
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(shown_.columns.size());
  }
  [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable, index.column() == 0);
  }

  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
    const formats::ResultColumn& column = shown_.columns[static_cast<std::size_t>(section)];
    if (role == Qt::DisplayRole) return fromUtf8(column.heading);
    if (role != Qt::TextAlignmentRole) return {};
    return static_cast<int>(
        Qt::AlignVCenter |
        (column.kind == formats::ResultColumn::Kind::Text ? Qt::AlignLeft : Qt::AlignRight));
  }

  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const auto row = static_cast<std::size_t>(index.row());
    if (role == Qt::CheckStateRole && index.column() == 0) return isTicked[row] ? Qt::Checked : Qt::Unchecked;
    if (role == Qt::ForegroundRole && !isTicked[row]) return theme().faint;
    if (role == Qt::TextAlignmentRole) return headerData(index.column(), Qt::Horizontal, role);
    if (role != Qt::DisplayRole) return {};
    if (std::exchange(shownRow_, index.row()) != index.row())
      shown_.rows = formats::styled({whole->columns, {whole->rows[row]}}, style_).rows;
    return fromUtf8(shown_.rows[0][static_cast<std::size_t>(index.column())].shown);
  }

  bool setData(const QModelIndex& index, const QVariant& value, int role) override {
    if (role != Qt::CheckStateRole || !index.isValid()) return false;
    isTicked[static_cast<std::size_t>(index.row())] = value.toInt() == Qt::Checked;
    emit dataChanged(index, index.siblingAtColumn(columnCount({}) - 1));
    return true;
  }

private:
  formats::TableStyle style_;
  mutable formats::ResultTable shown_;  ///< Its one row is the last that was asked for.
  mutable int shownRow_ = -1;
};

TableDialog::TableDialog(QWidget* parent, TableSource source)
    : QDialog(parent),
      source_(std::move(source)),
      preview_(new Preview(this)),
      table_(makeTable(preview_, "tablePreview")),
      columns_(new QListWidget),
      digits_(makeComboBox()),
      saver_(new FileSaver) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(tr("Export Table"));
  table_->setAccessibleName(tr("Rows"));
  table_->setProperty("role", "field");
  table_->horizontalHeader()->setResizeContentsPrecision(50);
  columns_->setObjectName("tableColumns");
  columns_->setAccessibleName(tr("Columns"));
  columns_->setProperty("role", "field");
  columns_->setFixedWidth(26 * fontMetrics().horizontalAdvance('0'));
  digits_->setObjectName("tableDigits");
  digits_->setAccessibleName(tr("Digits"));
  digits_->setToolTip(tr("Automatic rounds each estimate to its Monte Carlo error"));
  digits_->addItem(tr("Automatic"));
  for (int count = 0; count <= mostDigits; ++count)
    digits_->addItem(formatCount(static_cast<std::size_t>(count), tr("decimal"), tr("decimals")), count);
  for (int count = 2; count <= mostDigits; ++count)
    digits_->addItem(tr("%1 significant digits").arg(count), -count);
  if (const formats::TableStyle kept = keptStyle(source_.kind); kept.decimals || kept.digits)
    digits_->setCurrentIndex(std::max(0, digits_->findData(kept.decimals ? *kept.decimals : -*kept.digits)));

  QVBoxLayout* side = makeColumn(nullptr, 0, gap);
  for (QWidget* part : std::initializer_list<QWidget*>{makeLabel(tr("Columns"), "section"), columns_,
                                                       makeLabel(tr("Digits"), "section"), digits_})
    side->addWidget(part);
  QHBoxLayout* body = makeRow(nullptr, 0, margin);
  body->addLayout(side);
  body->addWidget(table_, 1);
  QHBoxLayout* buttons = makeRow(nullptr);
  const auto add = [this, buttons](QPushButton* button, const auto& action) {
    button->setAutoDefault(false);
    buttons->addWidget(button);
    connect(button, &QPushButton::clicked, this, action);
  };
  add(makeButton(tr("All rows"), {}, "allRows"), [this] { preview_->tickAll(true); });
  add(makeButton(tr("No rows"), {}, "noRows"), [this] { preview_->tickAll(false); });
  buttons->addStretch(1);
  add(makeButton(tr("Close"), {}, "closeTable"), [this] { close(); });
  QPushButton* outputs = makeButton(tr("Export"), "export", "exportChosen");
  add(outputs, [this, outputs] { addTableOutputs(*makeDropDown(outputs), *saver_, chosen()); });
  add(makePrimaryButton(tr("Copy"), "tick", "copyChosen"), [this] { copyTable(*saver_, chosen()); });
  QVBoxLayout* column = makeColumn(this, margin, gap);
  column->addWidget(saver_);
  column->addLayout(body, 1);
  column->addLayout(buttons);
  resize(1040, 480);

  connect(digits_, &QComboBox::activated, this, &TableDialog::choose);
  maker_.start(
      [make = source_.make](const std::stop_token& /*stop*/) {
        return std::make_shared<const formats::ResultTable>(make());
      },
      [this](std::shared_ptr<const formats::ResultTable> table) {
        preview_->whole = std::move(table);
        preview_->tickAll(true);
        listColumns();
      },
      [this](const QString& message) { saver_->present(Tone::Error, message); });
}

void TableDialog::listColumns() {
  const formats::TableStyle kept = keptStyle(source_.kind);
  for (const formats::ResultColumn& column : std::span(preview_->whole->columns).subspan(1)) {
    auto* item = new QListWidgetItem(fromUtf8(column.heading), columns_);
    item->setData(Qt::UserRole, fromUtf8(column.name));
    item->setCheckState(std::ranges::count(kept.hidden, column.name) > 0 ? Qt::Unchecked : Qt::Checked);
  }
  connect(columns_, &QListWidget::itemChanged, this, &TableDialog::choose);
  choose();
}

void TableDialog::choose() {
  if (preview_->whole->columns.empty()) return;
  formats::TableStyle style{.hidden = keptStyle(source_.kind).hidden};
  for (int i = 0; i < columns_->count(); ++i) {
    const std::string name = columns_->item(i)->data(Qt::UserRole).toString().toStdString();
    std::erase(style.hidden, name);
    if (columns_->item(i)->checkState() != Qt::Checked) style.hidden.push_back(name);
  }
  if (const int count = digits_->currentData().toInt(); digits_->currentIndex() > 0)
    (count < 0 ? style.digits : style.decimals) = std::abs(count);
  keepStyle(source_.kind, style);
  preview_->restyle(std::move(style));
  table_->resizeColumnsToContents();
}

TableSource TableDialog::chosen() const {
  if (preview_->whole->columns.empty()) return source_;
  return {source_.kind, source_.name, [whole = preview_->whole, isTicked = preview_->isTicked] {
            formats::ResultTable table{.columns = whole->columns, .capNote = whole->capNote};
            for (std::size_t row = 0; row < isTicked.size(); ++row) {
              if (isTicked[row]) table.rows.push_back(whole->rows[row]);
            }
            return table;
          }};
}

}  // namespace credence::ui
