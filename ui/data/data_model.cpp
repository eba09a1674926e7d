#include "ui/data/data_model.h"

#include "ui/common/text.h"
#include "ui/data/data_text.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostValues = 60;

}  // namespace

void DataModel::setView(DataView view) {
  beginResetModel();
  view_ = std::move(view);
  endResetModel();
}

int DataModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid()
             ? 0
             : static_cast<int>(view_.file->table ? view_.rows.size() : view_.file->values.size());
}

int DataModel::columnCount(const QModelIndex& parent) const {
  if (parent.isValid() || view_.file->names.empty()) return 0;
  return view_.file->table ? static_cast<int>(view_.file->names.size()) : 3;
}

QVariant DataModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const auto row = static_cast<std::size_t>(index.row());
  if (view_.file->table) return cell(view_.rows[row], static_cast<std::size_t>(index.column()), role);
  return role == Qt::DisplayRole ? describeVariable(row, index.column()) : QVariant();
}

QVariant DataModel::cell(std::size_t row, std::size_t column, int role) const {
  const array::Column& cells = view_.file->table->columns[column];
  if (role == Qt::TextAlignmentRole) return alignmentOf(column);
  if (role == Qt::ForegroundRole && cells.isAbsent(row)) return theme().warning;
  if (role == Qt::ToolTipRole && !cells.text(row).empty()) return plainToolTip(fromUtf8(cells.text(row)));
  if (role != Qt::DisplayRole) return {};
  if (cells.isAbsent(row)) return tr("missing");
  const bool isPlain =
      holdsNumbers(column) && cells.isNumber(row) && cells.problem.empty() && !cells.holdsCodes;
  return isPlain ? formatCell(cells.numbers[row]) : fromUtf8(cells.text(row)).simplified();
}

bool DataModel::holdsNumbers(std::size_t column) const {
  return column < view_.profiles.size() && view_.profiles[column].type == array::ColumnType::Number;
}

int DataModel::alignmentOf(std::size_t column) const {
  return Qt::AlignVCenter | (holdsNumbers(column) ? Qt::AlignRight : Qt::AlignLeft);
}

QString DataModel::describeVariable(std::size_t row, int column) const {
  const array::DataArray& variable = view_.file->values.at(view_.file->names[row]);
  if (column == 0) return fromUtf8(view_.file->names[row]);
  if (!variable.problem.empty()) return column == 1 ? QString() : fromUtf8(variable.problem);
  if (column == 1) return variable.shape.empty() ? tr("scalar") : formatShape(variable.shape);
  QStringList values;
  for (std::size_t i = 0; i < std::min(mostValues, variable.values.size()); ++i)
    values << formatCell(variable.values[i]);
  if (variable.values.size() > mostValues) values << "…";
  return values.join("    ");
}

QVariant DataModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const auto position = static_cast<std::size_t>(section);
  if (section < 0 || section >= (orientation == Qt::Vertical ? rowCount() : columnCount())) return {};
  if (orientation == Qt::Vertical) {
    if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    return role == Qt::DisplayRole && view_.file->table
               ? QString::number(view_.file->table->rowNumbers[view_.rows[position]])
               : QVariant();
  }
  if (role == Qt::TextAlignmentRole) return alignmentOf(position);
  if (role == Qt::ToolTipRole && position < view_.profiles.size()) {
    const array::Column& column = view_.file->table->columns[position];
    const array::ColumnProfile& profile = view_.profiles[position];
    return plainToolTip(
        QString("%1: %2\n%3")
            .arg(fromUtf8(column.name), nameOf(profile.type), describeColumn(column, profile)));
  }
  if (role != Qt::DisplayRole) return {};
  if (view_.file->table) return fromUtf8(view_.file->names[position]).simplified();
  return QStringList{tr("Variable"), tr("Shape"), tr("Values")}.at(section);
}

}  // namespace credence::ui
