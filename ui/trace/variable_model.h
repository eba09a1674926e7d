#pragma once

#include <QAbstractItemModel>
#include <memory>

#include "ui/trace/quantity_filter.h"

namespace credence::ui {

/// A first row for everything, and then a posterior's variables with their elements beneath them.
class VariableModel : public QAbstractItemModel {
public:
  using QAbstractItemModel::QAbstractItemModel;

  /// Shows what matches `text`. A new snapshot with the same variables keeps the rows and their selection.
  /// Returns whether the rows were replaced.
  bool show(std::shared_ptr<const trace::Trace> trace, const QString& text);
  [[nodiscard]] QuantityFilter filterOf(const QModelIndexList& selected) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& /*parent*/ = {}) const override { return 1; }
  /// The shape is the accessible description.
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
  struct Branch {
    std::size_t variable;
    std::size_t count;                   ///< Of its rows.
    std::vector<std::size_t> matches{};  ///< Empty if they are simply its first elements.
  };

  /// Null for the first row.
  [[nodiscard]] const Branch* branchOf(const QModelIndex& index) const;
  [[nodiscard]] std::size_t elementOf(const QModelIndex& child) const;

  std::shared_ptr<const trace::Trace> trace_;
  QString text_;
  std::vector<Branch> branches_;
};

}  // namespace credence::ui
