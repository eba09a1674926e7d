#pragma once

#include <QAbstractTableModel>

#include "core/run/binding/data_file.h"

namespace credence::ui {

/// A table cell by cell, under the row numbers that messages use; any other file as a list of its variables.
class DataModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  /// Null for none.
  void setFile(run::DataFilePtr file);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  [[nodiscard]] QVariant cell(std::size_t row, std::size_t column, int role) const;
  [[nodiscard]] QString describeVariable(std::size_t row, int column) const;
  [[nodiscard]] Qt::Alignment alignmentOf(std::size_t column) const;

  run::DataFilePtr file_ = std::make_shared<run::DataFile>();
};

}  // namespace credence::ui
