#pragma once

#include <QAbstractTableModel>
#include <memory>
#include <vector>

#include "core/formats/figures/names.h"
#include "core/stats/summary.h"
#include "ui/trace/quantity_filter.h"

namespace credence::ui {

/// A summary as a table. It sorts and filters by itself, since a proxy is too slow to follow a large live
/// run.
class SummaryModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  /// True for a figure that gives reason to distrust its row.
  static constexpr int doubtfulRole = Qt::UserRole;

  /// Null for none. Selected rows stay selected as long as quantities are only added.
  void setSummary(std::shared_ptr<const stats::Summary> summary);
  void setFilter(QuantityFilter filter);
  void setNames(formats::Names names);
  /// Otherwise than in the program's order.
  [[nodiscard]] bool isSorted() const { return sortColumn_ > 0 || sortOrder_ == Qt::DescendingOrder; }
  [[nodiscard]] const stats::SummaryRow& row(int row) const;
  /// The rows as they are filtered and sorted.
  [[nodiscard]] stats::Summary shown() const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  /// The first column stands for the program's order. Undefined figures always come last.
  void sort(int column, Qt::SortOrder order) override;

private:
  [[nodiscard]] bool accepts(const stats::SummaryRow& row) const;
  void selectRows();
  void sortRows();

  std::shared_ptr<const stats::Summary> summary_;
  QuantityFilter filter_;
  formats::Names names_;
  std::vector<std::size_t> shown_;
  int sortColumn_ = 0;
  Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

}  // namespace credence::ui
