#pragma once

#include <QAbstractTableModel>
#include <string>
#include <vector>

#include "core/array/dataset.h"
#include "ui/common/worker.h"

namespace credence::ui {

/// The cells of a dataset that are in sight, read off the window's thread. Qt's views keep memory for each
/// row and count in `int`, so they are never told of the others.
class ValueModel : public QAbstractTableModel {
  Q_OBJECT

public:
  using QAbstractTableModel::QAbstractTableModel;

  /// A cell with every digit.
  static constexpr int exactRole = Qt::UserRole;

  /// Null empties the table.
  void setDataset(array::DatasetPtr dataset);
  /// Both are cut to the dataset.
  void setWindow(array::Range rows, array::Range columns);

  [[nodiscard]] std::size_t allRows() const { return allRows_; }
  [[nodiscard]] std::size_t allColumns() const { return allColumns_; }
  [[nodiscard]] bool holdsText() const { return dataset_ && dataset_->isText(); }
  [[nodiscard]] array::Range rows() const { return rows_; }
  /// The index along each axis but the last: "2, 17".
  [[nodiscard]] QString rowLabel(std::size_t row) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
  void failed(const QString& message);

private:
  struct Tile {
    array::Range rows{};
    array::Range columns{};
    std::vector<std::string> cells{};
  };

  void load();
  void announceCells();

  array::DatasetPtr dataset_;
  std::size_t allRows_ = 0;
  std::size_t allColumns_ = 0;
  array::Range rows_;
  array::Range columns_;
  Tile tile_;
  Worker loader_;
};

}  // namespace credence::ui
