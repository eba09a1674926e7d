#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QTimer>

#include "ui/common/worker.h"
#include "ui/trace/quantity_filter.h"

namespace credence::ui {

/// A trace's draws as a table: the chain, the draw, and a column for each quantity. Values are read in tiles,
/// off the window's thread, as they come into sight.
class DrawsModel : public QAbstractTableModel {
  Q_OBJECT

public:
  static constexpr int leadingColumns = 2;

  explicit DrawsModel(QObject* parent);

  void show(PlotSource source, const QuantityFilter& filter);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
  void failed(const QString& message);

private:
  /// Counted in tiles, down and across.
  using Place = std::pair<int, int>;
  struct Tile {
    std::vector<double> values{};  ///< Column after column.
    std::vector<double> diverging{};
  };

  /// The slices of the chains that cover some rows.
  [[nodiscard]] std::vector<trace::DrawSlice> slicesOf(std::size_t firstRow, std::size_t rows) const;
  void fetch();

  PlotSource source_;
  std::vector<trace::DrawSlice> slices_;
  std::vector<Quantity> quantities_;
  int rows_ = 0;
  QCache<Place, Tile> tiles_;
  mutable QList<Place> wanted_;
  mutable QTimer fetchTimer_;
  Worker reader_;
};

}  // namespace credence::ui
