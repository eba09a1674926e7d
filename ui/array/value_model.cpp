#include "ui/array/value_model.h"

#include <algorithm>

#include "core/array/values.h"
#include "core/base/numbers.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using array::Range;

/// Read beyond what is in sight, so that a few steps in any direction need no wait.
constexpr std::size_t spareRows = 100;
constexpr std::size_t spareColumns = 10;

Range widened(Range range, std::size_t spare, std::size_t size) {
  const std::size_t first = range.first - std::min(range.first, spare);
  return {first, std::min(range.end() + spare, size) - first};
}

bool holds(Range outer, Range inner) {
  return outer.first <= inner.first && inner.end() <= outer.end();
}

Range cut(Range range, std::size_t size) {
  range.first = std::min(range.first, size);
  return {range.first, std::min(range.count, size - range.first)};
}

/// Whole numbers keep all their digits, and the rest six or one decimal.
QString shortened(const QString& exact) {
  constexpr int digits = 6;
  const double value = exact.toDouble();
  if (exact.size() <= digits + 1 || !std::isfinite(value) || isExactInteger(value) || value == 0)
    return exact;
  const QString rounded = std::abs(value) >= 1e5 && std::abs(value) < 1e9
                              ? QString::number(value, 'f', 1)
                              : fromUtf8(formatSignificant(value, digits));
  return rounded.size() < exact.size() ? rounded : exact;
}

}  // namespace

void ValueModel::setDataset(array::DatasetPtr dataset) {
  beginResetModel();
  loader_.cancel();
  dataset_ = std::move(dataset);
  const bool hasCells = dataset_ && array::elementCount(dataset_->shape()) > 0;
  allRows_ = hasCells ? array::elementCount(array::rowShape(dataset_->shape())) : 0;
  allColumns_ = hasCells ? array::columnCount(dataset_->shape()) : 0;
  rows_ = columns_ = {};
  tile_ = {};
  endResetModel();
}

void ValueModel::setWindow(Range rows, Range columns) {
  rows = cut(rows, allRows_);
  columns = cut(columns, allColumns_);
  if (rows == rows_ && columns == columns_) return;
  const bool resizes = rows.count != rows_.count || columns.count != columns_.count;
  if (resizes) beginResetModel();
  rows_ = rows;
  columns_ = columns;
  if (resizes) endResetModel();
  if (rows.count == 0 || columns.count == 0) return;
  emit headerDataChanged(Qt::Vertical, 0, rowCount({}) - 1);
  emit headerDataChanged(Qt::Horizontal, 0, columnCount({}) - 1);
  announceCells();
  load();
}

void ValueModel::announceCells() {
  if (rows_.count > 0 && columns_.count > 0)
    emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
}

void ValueModel::load() {
  if (holds(tile_.rows, rows_) && holds(tile_.columns, columns_)) return loader_.cancel();
  loader_.start(
      [dataset = dataset_, rows = widened(rows_, spareRows, allRows_),
       columns = widened(columns_, spareColumns, allColumns_)](const std::stop_token& /*stop*/) {
        return Tile{rows, columns, array::readCells(*dataset, rows, columns)};
      },
      [this](Tile tile) {
        tile_ = std::move(tile);
        announceCells();
      },
      [this](const QString& message) { emit failed(message); });
}

QString ValueModel::rowLabel(std::size_t row) const {
  QStringList parts;
  for (const std::size_t position : array::unflatten(row, array::rowShape(dataset_->shape())))
    parts << QString::number(position);
  return parts.join(", ");
}

int ValueModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.count);
}

int ValueModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(columns_.count);
}

QVariant ValueModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>((dataset_->isText() ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
  const std::size_t row = rows_.first + static_cast<std::size_t>(index.row());
  const std::size_t column = columns_.first + static_cast<std::size_t>(index.column());
  if (!holds(tile_.rows, {row, 1}) || !holds(tile_.columns, {column, 1})) return {};
  const QString text =
      fromUtf8(tile_.cells[(row - tile_.rows.first) * tile_.columns.count + column - tile_.columns.first]);
  if (role == Qt::DisplayRole)
    return array::isFloating(dataset_->dtype()) && !holdsText() ? shortened(text) : text;
  if (role == exactRole) return text;
  return role == Qt::ToolTipRole ? plainToolTip(text.left(1000)) : QVariant();
}

QVariant ValueModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool isRow = orientation == Qt::Vertical;
  const Range range = isRow ? rows_ : columns_;
  if (section < 0 || static_cast<std::size_t>(section) >= range.count) return {};
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>((!isRow && dataset_->isText() ? Qt::AlignLeft : Qt::AlignRight) |
                            Qt::AlignVCenter);
  if (role != Qt::DisplayRole) return {};
  const std::size_t position = range.first + static_cast<std::size_t>(section);
  if (isRow) return rowLabel(position);
  return dataset_->shape().size() > 1 ? QString::number(position) : tr("Value");
}

}  // namespace credence::ui
