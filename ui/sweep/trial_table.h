#pragma once

#include <QAbstractTableModel>
#include <memory>

#include "core/sweep/results/query.h"
#include "ui/theme/theme.h"

namespace credence::ui {

/// Some of a sweep's trials in some order. Immutable, so that threads share it.
struct TrialView {
  std::shared_ptr<const sweep::Results> results = std::make_shared<sweep::Results>();
  std::vector<std::size_t> columns{};  ///< Positions in the results.
  sweep::Rows filtered{};              ///< Before the brushes.
  sweep::Rows rows{};
  std::vector<sweep::Brush> brushes{};
  std::size_t sortColumn = sweep::column::trial;
  bool isDescending = false;
  QString filterProblem{};
  QString finding{};  ///< What the whole sweep shows, in sentences.
  Tone tone = Tone::Note;
  std::optional<std::size_t> mostMoved{};  ///< The column of an estimate.
};

/// For people: four digits, unless fewer say it exactly.
QString describe(const sweep::Cell& cell);

class TrialModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  /// Takes the same time whatever the number of rows.
  void setView(std::shared_ptr<const TrialView> view);
  [[nodiscard]] const std::shared_ptr<const TrialView>& view() const { return view_; }
  /// -1 if the trial is not shown.
  [[nodiscard]] int rowOf(std::uint64_t trial) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  [[nodiscard]] bool isDoubtful(std::size_t column, const sweep::Cell& cell) const;

  std::shared_ptr<const TrialView> view_ = std::make_shared<TrialView>();
  int rows_ = 0;
};

}  // namespace credence::ui
