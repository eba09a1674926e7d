#pragma once

#include "ui/plots/drawing.h"

namespace credence::ui {

/// A key to the named series of a sheet, in as many lines as it needs. It points into the sheet.
class Legend {
public:
  Legend(const Look& look, const Sheet& sheet, double width);

  [[nodiscard]] double height() const { return height_; }
  /// From the origin down.
  void draw(Canvas& canvas, const Look& look) const;

private:
  struct Entry {
    const Series* series;
    QString text;
    QPointF corner;
  };

  std::vector<Entry> entries_;
  double height_ = 0;
};

/// Places the figures of a sheet, so that the plots of each column and of each row line up.
class SheetLayout {
public:
  SheetLayout(const Look& look, const Sheet& sheet, std::span<const View> views, const QRectF& area);

  [[nodiscard]] const QRectF& cell(std::size_t index) const { return cells_[index]; }
  /// A view with longer numbers than those it was laid out for gets the room that they need.
  [[nodiscard]] Frame frame(const Look& look, const Figure& figure, std::size_t index,
                            const View& view) const;

private:
  std::vector<QRectF> cells_;
  std::vector<QMarginsF> margins_;
};

/// The background, the legend and every figure.
void drawSheet(Canvas& canvas, const Look& look, const Sheet& sheet, std::span<const View> views,
               QSizeF size);

}  // namespace credence::ui
