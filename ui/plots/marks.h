#pragma once

#include "ui/plots/canvas.h"
#include "ui/plots/scale.h"

namespace credence::ui {

/// Where the data of a figure lands.
struct Frame {
  Frame(const Figure& figure, const View& shown, const QRectF& inside);

  /// The dot of an interval, the end of a bar, or else the point itself. NaN where it has no place.
  [[nodiscard]] QPointF pointOf(const Series& series, std::size_t i) const;
  /// The points of a Line from the last before `left` to the first after `right`, as a first and an end.
  [[nodiscard]] std::pair<std::size_t, std::size_t> between(const Series& series, double left,
                                                            double right) const;

  View view;
  QRectF area;
  Scale x;
  Scale y;
};

/// Whether the series is a row of upright bars at a named tick, whose values count from its base.
inline bool standsInRow(const Figure& figure, const Series& series) {
  return series.style == Series::Style::Bars && !series.isSideways && !figure.y.ticks.empty();
}

void drawSeries(Canvas& canvas, const Look& look, const Frame& frame, const Series& series);
/// Its sample in a legend.
void drawSwatch(Canvas& canvas, const Look& look, const QRectF& area, const Series& series);

void drawHeatMap(Canvas& canvas, const Frame& frame, const HeatMap& map);
/// With its lowest colour at the bottom.
void drawColourScale(Canvas& canvas, const QRectF& area, const HeatMap& map);

}  // namespace credence::ui
