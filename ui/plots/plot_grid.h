#pragma once

#include <QWidget>
#include <cstdint>
#include <vector>

#include "ui/plots/figure.h"

class QLabel;
class QVBoxLayout;

namespace credence::ui {

class PlotView;

/// Everything that a grid of plots shows.
struct PlotSheet {
  std::vector<std::vector<Figure>> rows{};  ///< Each has a figure for every one of plotKinds().
  std::vector<std::int64_t> chainIds{};
  QString caption{};
};

/// Rows of plots that scroll under a key to the chains' colours.
class PlotGrid : public QWidget {
public:
  PlotGrid();

  void setSheet(PlotSheet sheet);

private:
  class Legend;
  struct Row {
    QWidget* widget;
    std::vector<PlotView*> plots;
  };

  void addRow();

  QLabel* caption_;
  Legend* legend_;
  QVBoxLayout* column_ = nullptr;
  std::vector<Row> rows_;
};

}  // namespace credence::ui
