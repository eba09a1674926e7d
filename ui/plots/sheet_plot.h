#pragma once

// This header brings in qcustomplot.h, which is slow to compile. Pages need only PlotPanel.

#include <memory>

#include "ui/plots/axis.h"

namespace credence::ui {

/// One figure: its axes, heading and colour scale.
class FigureRect : public QCPAxisRect {
public:
  FigureRect(QCustomPlot* plot, const Figure& figure, const View& view, const Look& look);

  [[nodiscard]] View view() const { return {x->extent(), y->extent(), colours_}; }
  void setView(const View& view);
  /// Where the data goes. QCustomPlot draws it one pixel above `rect`.
  [[nodiscard]] QRectF area() const { return rect().translated(0, -1); }

  void update(UpdatePhase phase) override;
  using QCPAxisRect::mouseMoveEvent;
  using QCPAxisRect::mousePressEvent;
  using QCPAxisRect::wheelEvent;

  FigureAxis* const x;
  FigureAxis* const y;

protected:
  int calculateAutoMargin(QCP::MarginSide side) override;
  void draw(QCPPainter* painter) override;

private:
  friend class SheetPlot;

  /// Panels on one scale are numbered only at the left and at the bottom.
  void shareTicks(const Sheet& sheet, std::size_t position);
  /// Fits the ticks to the view. Longer ones than it was laid out for get the room that they need.
  void refit();

  const Figure& figure_;
  const Look& look_;
  QString letter_;
  Extent colours_;
  QMargins laidOut_;
  QCPColorScale* scale_ = nullptr;
};

/// The figures of a sheet, with the plots of each column and of each row lined up. It is never shown: its own
/// replot would draw all of a long sheet for each change, so its users draw one figure at a time.
class SheetPlot : public QCustomPlot {
public:
  /// With no `views`, each figure shows all of its data.
  SheetPlot(std::shared_ptr<const Sheet> sheet, const std::vector<View>& views, Look look,
            QWidget* parent = nullptr);

  [[nodiscard]] const Look& look() const { return look_; }
  /// Null for an empty figure.
  [[nodiscard]] FigureRect* rectOf(std::size_t figure) const { return rects_.at(figure); }
  void layOut(QSize size, const QMargins& margins = {});
  void drawFigure(QCPPainter& painter, std::size_t figure);

protected:
  void updateLayout() override {}

private:
  std::shared_ptr<const Sheet> sheet_;
  Look look_;
  std::vector<FigureRect*> rects_;
};

}  // namespace credence::ui
