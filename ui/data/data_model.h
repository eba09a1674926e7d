#pragma once

#include <QAbstractTableModel>

#include "core/array/table_view.h"
#include "core/run/binding/data_file.h"

namespace credence::ui {

/// A file with all that is worked out to show it.
struct DataView {
  run::DataFilePtr file = std::make_shared<run::DataFile>();
  std::vector<array::ColumnProfile> profiles{};  ///< Of a table's columns.
  std::vector<std::uint32_t> rows{};             ///< Of a table, as filtered and sorted.
};

/// A table cell by cell, under the row numbers that messages use; any other file as a list of its variables.
class DataModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  void setView(DataView view);
  [[nodiscard]] const DataView& view() const { return view_; }

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  [[nodiscard]] QVariant cell(std::size_t row, std::size_t column, int role) const;
  [[nodiscard]] QString describeVariable(std::size_t row, int column) const;
  [[nodiscard]] bool holdsNumbers(std::size_t column) const;
  [[nodiscard]] int alignmentOf(std::size_t column) const;

  DataView view_;
};

}  // namespace credence::ui
