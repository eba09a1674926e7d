#pragma once

#include <QAbstractTableModel>
#include <memory>

#include "core/formats/tables/results/result_table.h"

namespace credence::analysis {
struct Estimates;
}

namespace credence::ui {

/// A few quantities as a paper has them: estimate, spread, interval and the probability of a positive sign.
class EstimateModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  /// Null for none.
  void show(std::shared_ptr<const analysis::Estimates> estimates);
  [[nodiscard]] const std::shared_ptr<const analysis::Estimates>& shown() const { return estimates_; }

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
  std::shared_ptr<const analysis::Estimates> estimates_;
  formats::ResultTable table_;
};

}  // namespace credence::ui
