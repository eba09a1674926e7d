#include "ui/plots/drawing.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace credence::ui {
namespace {

using Anchor = Lettering::Anchor;

constexpr double edge = 6;
constexpr double lineHeight = 16;
constexpr double digitHeight = 10;
constexpr double tickLength = 3.5;
constexpr double tickGap = 7;
constexpr double scaleWidth = 10;
constexpr double slant = -40;
/// The sine of the slant.
constexpr double rise = 0.643;

QString labelOf(const Axis& axis) {
  return axis.showsLabel ? axis.label : QString();
}

double widestOf(const std::vector<Tick>& ticks, const QFont& font) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, widthOf(tick.text, font));
  return widest;
}

std::vector<Tick> ticksUp(const Axis& axis, Extent extent, double height) {
  return chooseTicks(axis, extent, height / (axis.ticks.empty() ? 26 : 12));
}

struct TicksAcross {
  std::vector<Tick> ticks;
  double widest = 0;
  bool isSlanted = false;
};

TicksAcross ticksAcross(const Look& look, const Axis& axis, Extent extent, double width) {
  const bool isNamed = !axis.ticks.empty();
  TicksAcross result{chooseTicks(axis, extent, width / (isNamed ? 18 : 44))};
  result.widest = widestOf(result.ticks, look.small);
  if (static_cast<double>(result.ticks.size()) * (result.widest + (isNamed ? 6 : 18)) <= width) return result;
  result.isSlanted = isNamed && result.widest > 30;
  if (result.isSlanted) return result;
  result.ticks = chooseTicks(axis, extent, width / (result.widest + (isNamed ? 8 : 22)));
  return result;
}

void drawXAxis(Canvas& canvas, const Look& look, const Axis& axis, const Frame& frame, const QRectF& cell) {
  const QRectF& area = frame.area;
  const Stroke stroke{look.colours.faint, 0.8};
  canvas.rule(area.bottomLeft(), area.bottomRight(), stroke);
  const TicksAcross across = ticksAcross(look, axis, frame.view.x, area.width());
  const double room = cell.bottom() - area.bottom() - edge - (labelOf(axis).isEmpty() ? 0 : lineHeight);
  double taken = axis.isReversed ? cell.right() + 10 : cell.left() - 10;
  for (const Tick& tick : across.ticks) {
    const double x = frame.x.pixel(tick.position);
    canvas.rule({x, area.bottom()}, {x, area.bottom() + tickLength}, stroke);
    if (across.isSlanted) {
      const double length = std::min((room - tickGap) / rise, (x - cell.left()) / 0.77);
      canvas.text({x + 1, area.bottom() + tickGap + 2}, shortened(tick.text, look.small, length),
                  {look.small, look.colours.muted, Anchor::End, slant});
      continue;
    }
    const QString text = shortened(tick.text, look.small, cell.width());
    const double half = widthOf(text, look.small) / 2;
    if (x - half < cell.left() || x + half > cell.right() || std::abs(x - taken) < half + 3) continue;
    taken = axis.isReversed ? x - half : x + half;
    canvas.text({x, area.bottom() + tickGap + 5}, text, {look.small, look.colours.muted, Anchor::Middle});
  }
  if (labelOf(axis).isEmpty()) return;
  canvas.text({area.center().x(), cell.bottom() - edge - lineHeight / 2 + 1},
              shortened(axis.label, look.label, area.width() + 20),
              {look.label, look.colours.text, Anchor::Middle});
}

void drawUprightLabel(Canvas& canvas, const Look& look, const QString& label, double x, const QRectF& area) {
  if (label.isEmpty()) return;
  canvas.text({x, area.center().y()}, shortened(label, look.label, area.height() + 20),
              {look.label, look.colours.text, Anchor::Middle, -90});
}

void drawYAxis(Canvas& canvas, const Look& look, const Figure& figure, const Frame& frame,
               const QRectF& cell) {
  const QRectF& area = frame.area;
  const double room =
      area.left() - cell.left() - tickGap - (labelOf(figure.y).isEmpty() ? 0 : lineHeight + 2);
  const bool isNamed = !figure.y.ticks.empty();
  double taken = std::numeric_limits<double>::infinity();
  for (const Tick& tick : ticksUp(figure.y, frame.view.y, area.height())) {
    const double y = frame.y.pixel(tick.position);
    if (std::abs(y - taken) < digitHeight) continue;
    taken = y;
    if (!isNamed) canvas.rule({area.left(), y}, {area.right(), y}, {look.colours.border, 0.7});
    canvas.text({area.left() - tickGap, y}, shortened(tick.text, look.small, room),
                {look.small, isNamed ? look.colours.text : look.colours.muted, Anchor::End});
  }
  drawUprightLabel(canvas, look, labelOf(figure.y), cell.left() + edge + lineHeight / 2 - 2, area);
  // Under rows with names, the values run across.
  if (!isNamed || !figure.x.ticks.empty()) return;
  for (const Tick& tick : ticksAcross(look, figure.x, frame.view.x, area.width()).ticks) {
    const double x = frame.x.pixel(tick.position);
    canvas.rule({x, area.top()}, {x, area.bottom()}, {look.colours.border, 0.7});
  }
}

void drawColourAxis(Canvas& canvas, const Look& look, const HeatMap& map, const Frame& frame,
                    const QRectF& cell) {
  const QRectF bar(frame.area.right() + scaleWidth, frame.area.top(), scaleWidth, frame.area.height());
  drawColourScale(canvas, bar, map);
  const Scale scale(false, frame.view.colours, bar.bottom(), bar.top());
  for (const Tick& tick : ticksUp({}, frame.view.colours, bar.height()))
    canvas.text({bar.right() + 4, scale.pixel(tick.position)}, tick.text, {look.small, look.colours.muted});
  drawUprightLabel(canvas, look, map.label, cell.right() - edge - lineHeight / 2, frame.area);
}

void drawHeading(Canvas& canvas, const Look& look, const Figure& figure, const QRectF& area) {
  const double y = area.top() - lineHeight / 2 - 3;
  const QString title = shortened(figure.title, look.title, area.width());
  if (!title.isEmpty()) canvas.text({area.left(), y}, title, {look.title, look.colours.text});
  const double room = area.width() - widthOf(title, look.title) - 12;
  if (!figure.note.isEmpty() && room > std::min(60.0, widthOf(figure.note, look.small))) {
    canvas.text({area.right(), y}, shortened(figure.note, look.small, room),
                {look.small, look.colours.muted, Anchor::End});
  }
}

}  // namespace

QMarginsF marginsOf(const Look& look, const Figure& figure, const View& view, QSizeF cell) {
  if (figure.isEmpty()) return {};
  const auto lineFor = [](const QString& text) { return text.isEmpty() ? 0 : lineHeight; };
  const double top = edge + 2 + lineFor(figure.title + figure.note);
  const double height = cell.height() - top - 2 * lineHeight;
  double left = edge + lineFor(labelOf(figure.y));
  if (figure.y.showsTicks) {
    const double widest = widestOf(ticksUp(figure.y, view.y, 2 * height), look.small);
    left += std::min(std::max(widest, 14.0), 0.4 * cell.width()) + tickGap + 2;
  }
  double right = 2 * edge;
  if (figure.heatMap) {
    right = 2 * scaleWidth + 8 + edge + lineFor(figure.heatMap->label) +
            widestOf(ticksUp({}, view.colours, 2 * height), look.small);
  }
  const TicksAcross across = ticksAcross(look, figure.x, view.x, cell.width() - left - right);
  double bottom = edge + lineFor(labelOf(figure.x));
  if (across.isSlanted) {
    bottom += tickGap + std::min(across.widest * rise + 4, 0.35 * cell.height());
  } else if (figure.x.showsTicks) {
    bottom += lineHeight + 2;
    if (figure.x.ticks.empty()) right = std::max(right, across.widest / 2 + 2);
  }
  return {left, top, right, bottom};
}

void drawFigure(Canvas& canvas, const Look& look, const Figure& figure, const Frame& frame,
                const QRectF& cell) {
  if (figure.isEmpty()) return;
  drawHeading(canvas, look, figure, frame.area);
  drawYAxis(canvas, look, figure, frame, cell);
  canvas.clip(frame.area);
  if (figure.heatMap) drawHeatMap(canvas, frame, *figure.heatMap);
  for (const Series& series : figure.series) drawSeries(canvas, look, frame, series);
  canvas.clip({});
  drawXAxis(canvas, look, figure.x, frame, cell);
  if (figure.heatMap) drawColourAxis(canvas, look, *figure.heatMap, frame, cell);
}

}  // namespace credence::ui
