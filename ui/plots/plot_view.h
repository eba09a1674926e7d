#pragma once

#include <QWidget>
#include <memory>

#include "ui/plots/export.h"
#include "ui/plots/hover.h"

namespace credence::ui {

class SheetPlot;

/// The figures of a sheet, to zoom, pan and hover over. Only those in sight are drawn. Pages use PlotPanel.
class PlotView : public QWidget {
  Q_OBJECT

public:
  PlotView();
  ~PlotView() override;

  /// A figure keeps its zoom if the one in its place had the same title and labels.
  void setSheet(std::shared_ptr<const Sheet> sheet, FigureStyle style = {});
  [[nodiscard]] const Sheet& sheet() const { return *sheet_; }
  [[nodiscard]] const View& view(std::size_t figure) const { return cells_.at(figure).view; }
  void setView(std::size_t figure, const View& view);
  [[nodiscard]] bool isZoomed() const;
  void resetZoom();

  [[nodiscard]] std::optional<std::size_t> figureAt(QPointF point) const;
  /// It follows the figure as that is zoomed and laid out.
  [[nodiscard]] Frame frameOf(std::size_t figure) const;
  [[nodiscard]] const std::optional<Hover>& hover() const { return hover_; }
  /// All figures, or one, as they are zoomed now.
  [[nodiscard]] Picture picture(std::optional<std::size_t> figure = std::nullopt) const;

signals:
  void zoomChanged();
  /// The Edit menu invokes this by its name on the widget that has the focus.
  void copy();
  /// `series` is -1 for a cell of the heat map.
  void pointClicked(int figure, int series, qsizetype point);

protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  struct Cell {
    View home{};
    View view{};
    QImage drawn{};
  };
  struct Drag {
    View view;  ///< At its start.
    QPointF start;
    QPointF end;
    std::optional<QPointF> grip;  ///< Where the plot took hold; a new sheet has to take hold again.
    bool isBox;
    bool hasMoved = false;
  };

  void rebuild();
  void layOut();
  void drawCell(std::size_t figure);
  void drawHover(QPainter& painter) const;
  void setHover(std::optional<Hover> hover);
  void moveCurrent(std::size_t step);
  void zoom(QWheelEvent& event);
  void zoomTo(const QRectF& box, Qt::Orientations ways);

  std::shared_ptr<const Sheet> sheet_;
  FigureStyle style_;
  std::vector<Cell> cells_;
  std::unique_ptr<SheetPlot> plot_;
  std::size_t current_ = 0;    ///< The figure that keys and dragging act on.
  bool showsCurrent_ = false;  ///< Since the keyboard chose it.
  std::optional<Drag> drag_;
  std::optional<Hover> hover_;
};

}  // namespace credence::ui
