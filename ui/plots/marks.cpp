#include "ui/plots/marks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace credence::ui {
namespace {

using Style = Series::Style;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double dotRadius = 2.6;
constexpr double rugHeight = 8;
/// With more points than this in each dot of its width, a line is drawn as the area that it fills.
constexpr double densePoints = 2;
/// With more points than this, those that would hide each other are drawn once.
constexpr std::size_t crowd = 20000;

bool isPlaced(QPointF point) {
  return !std::isnan(point.x()) && !std::isnan(point.y());
}

/// Infinite if there is no finite value.
std::pair<double, double> finiteEnds(std::span<const double> values) {
  // Four at a time, since each comparison waits for the one before. A NaN loses them all.
  std::array<double, 4> lows{infinity, infinity, infinity, infinity};
  std::array<double, 4> highs{-infinity, -infinity, -infinity, -infinity};
  std::size_t i = 0;
  for (; i + 4 <= values.size(); i += 4) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < 4; ++lane) {
      lows[lane] = std::min(lows[lane], values[i + lane]);
      highs[lane] = std::max(highs[lane], values[i + lane]);
    }
  }
  double low = std::min({lows[0], lows[1], lows[2], lows[3]});
  double high = std::max({highs[0], highs[1], highs[2], highs[3]});
  if (std::isinf(low) || std::isinf(high)) {
    i = 0;
    low = infinity;
    high = -infinity;
  }
  for (; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    low = std::min(low, values[i]);
    high = std::max(high, values[i]);
  }
  return {low, high};
}

/// Draws one series.
class Marks {
public:
  Marks(Canvas& canvas, const Look& look, const Frame& frame, const Series& series)
      : canvas_(canvas), frame_(frame), series_(series), colour_(look.colourOf(series.ink, series.opacity)) {}

  void line() {
    const auto [first, end] = frame_.between(series_, frame_.area.left(), frame_.area.right());
    if (static_cast<double>(end - first) > densePoints * frame_.area.width() * canvas_.resolution()) {
      envelope();
    } else {
      // A few hundred pieces can afford a full pen.
      const bool isJagged = end - first > 150;
      join(first, end, {colour_, series_.weight * (isJagged ? 0.6 : 1), false, isJagged});
    }
  }

  void curve() { join(0, series_.size(), {colour_, 1.4 * series_.weight}); }

  void points() {
    const double radius = dotRadius * series_.weight;
    const QRectF near = frame_.area.adjusted(-radius, -radius, radius, radius);
    const double cell = std::max(0.5, radius / 2);
    const auto columns = static_cast<std::size_t>(near.width() / cell) + 1;
    const auto rows = static_cast<std::size_t>(near.height() / cell) + 1;
    std::vector<bool> taken(series_.size() > crowd ? columns * rows : 0);
    std::vector<QPointF> centres;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      const QPointF point = frame_.pointOf(series_, i);
      if (!isPlaced(point) || !near.contains(point)) continue;
      if (!taken.empty()) {
        const QPointF place = (point - near.topLeft()) / cell;
        auto spot =
            taken[static_cast<std::size_t>(place.y()) * columns + static_cast<std::size_t>(place.x())];
        if (spot) continue;
        spot = true;
      }
      centres.push_back(point);
    }
    canvas_.dots(centres, radius, colour_);
  }

  void bars() {
    const double base = across().pixel(series_.base);
    std::vector<QRectF> areas;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      const double value = series_.isSideways ? series_.xAt(i) : series_.y[i];
      const QPointF from = at(along(i, -series_.barWidth / 2), std::isnan(base) ? across().start() : base);
      const QPointF to = at(along(i, series_.barWidth / 2), across().pixel(value));
      if (!isPlaced(from) || !isPlaced(to)) continue;
      QRectF area = QRectF(from, to).normalized();
      // A bar that is too narrow to measure still shows.
      if (!series_.isSideways && area.width() < 0.2) area.setWidth(0.2);
      area &= frame_.area;
      if (!area.isEmpty()) areas.push_back(area);
    }
    canvas_.boxes(areas, colour_);
  }

  void band() {
    std::vector<QPointF> top;
    std::vector<QPointF> bottom;
    for (std::size_t i = 0; i < series_.low.size(); ++i) {
      const QPointF low = at(along(i), across().pixel(series_.low[i]));
      const QPointF high = at(along(i), across().pixel(series_.high[i]));
      if (isPlaced(low) && isPlaced(high)) {
        bottom.push_back(low);
        top.push_back(high);
      } else {
        fill(top, bottom);
      }
    }
    fill(top, bottom);
  }

  void intervals() {
    for (std::size_t i = 0; i < series_.low.size(); ++i) {
      const double low = across().pixel(series_.low[i]);
      const std::array ends{at(along(i), std::isnan(low) && series_.low[i] <= 0 ? across().start() : low),
                            at(along(i), across().pixel(series_.high[i]))};
      if (isPlaced(ends[0]) && isPlaced(ends[1])) canvas_.line(ends, {colour_, 1.3 * series_.weight});
    }
    std::vector<QPointF> centres;
    for (std::size_t i = 0; i < std::min(series_.size(), series_.y.size()); ++i) {
      if (isPlaced(frame_.pointOf(series_, i))) centres.push_back(frame_.pointOf(series_, i));
    }
    canvas_.dots(centres, 2 + 0.65 * series_.weight, colour_);
  }

  void rug() {
    std::vector<QRectF> ticks;
    for (const double value : series_.x) {
      const double x = frame_.x.pixel(value);
      const bool isHidden = !ticks.empty() && std::abs(ticks.back().center().x() - x) < 0.3;
      if (x >= frame_.area.left() && x <= frame_.area.right() && !isHidden)
        ticks.emplace_back(x - 0.6, frame_.area.bottom() - rugHeight, 1.2, rugHeight);
    }
    canvas_.boxes(ticks, colour_);
  }

  void rules() {
    const Stroke stroke{colour_, series_.weight, true};
    const QRectF& area = frame_.area;
    for (const double value : series_.x) {
      const double x = frame_.x.pixel(value);
      if (x >= area.left() && x <= area.right()) canvas_.rule({x, area.top()}, {x, area.bottom()}, stroke);
    }
    for (const double value : series_.y) {
      const double y = frame_.y.pixel(value);
      if (y >= area.top() && y <= area.bottom()) canvas_.rule({area.left(), y}, {area.right(), y}, stroke);
    }
  }

private:
  [[nodiscard]] const Scale& across() const { return series_.isSideways ? frame_.x : frame_.y; }

  [[nodiscard]] double along(std::size_t i, double aside = 0) const {
    return series_.isSideways ? frame_.y.pixel(series_.y[i], series_.shift + aside)
                              : frame_.x.pixel(series_.xAt(i), series_.shift + aside);
  }

  [[nodiscard]] QPointF at(double position, double value) const {
    return series_.isSideways ? QPointF(value, position) : QPointF(position, value);
  }

  void join(std::size_t first, std::size_t end, const Stroke& stroke) {
    std::vector<QPointF> run;
    std::vector<QPointF> lone;
    for (std::size_t i = first; i <= end; ++i) {
      const QPointF point = i < end ? frame_.pointOf(series_, i) : QPointF(std::nan(""), 0);
      if (isPlaced(point)) {
        run.push_back(point);
        continue;
      }
      if (run.size() == 1) lone.push_back(run.front());
      if (run.size() > 1) canvas_.line(run, stroke);
      run.clear();
    }
    if (!lone.empty()) canvas_.dots(lone, 0.6 + stroke.width, colour_);
  }

  void fill(std::vector<QPointF>& top, std::vector<QPointF>& bottom) {
    top.insert(top.end(), bottom.rbegin(), bottom.rend());
    if (top.size() > 2) canvas_.polygon(top, colour_);
    top.clear();
    bottom.clear();
  }

  /// The lowest and highest value in each column of dots, so that no extreme is lost.
  void envelope() {
    const double step = 1 / canvas_.resolution();
    const double start = std::floor(frame_.area.left() / step);
    const double half = std::max(step, 0.6 * series_.weight) / 2;
    std::vector<Canvas::Column> heights;
    for (int column = 0; (start + column) * step < frame_.area.right(); ++column) {
      const double left = (start + column) * step;
      // The point before the column joins it to its neighbour.
      const auto [from, to] = frame_.between(series_, left, left + step);
      const auto [low, high] = finiteEnds(
          std::span(series_.y).subspan(from, to - from < 2 ? 0 : to - from - (to < series_.size() ? 1 : 0)));
      const double highPixel = frame_.y.pixel(high);
      const double lowPixel = std::isnan(frame_.y.pixel(low)) ? frame_.y.start() : frame_.y.pixel(low);
      heights.push_back({std::isnan(highPixel) ? highPixel : clamped(std::min(lowPixel, highPixel) - half),
                         clamped(std::max(lowPixel, highPixel) + half)});
    }
    canvas_.columns(start * step, heights, colour_);
  }

  [[nodiscard]] double clamped(double y) const {
    return std::clamp(y, frame_.area.top(), frame_.area.bottom());
  }

  Canvas& canvas_;
  const Frame& frame_;
  const Series& series_;
  QColor colour_;
};

Scale scaleOf(const Axis& axis, Extent extent, double from, double to) {
  return axis.isReversed ? Scale(axis.isLog, extent, to, from) : Scale(axis.isLog, extent, from, to);
}

/// The number of points whose x is below `value`.
std::size_t countBelow(const Series& series, double value) {
  if (!series.x.empty())
    return static_cast<std::size_t>(std::ranges::lower_bound(series.x, value) - series.x.begin());
  const double count = std::ceil((value - series.firstX) / series.stepX);
  return static_cast<std::size_t>(std::clamp(count, 0.0, static_cast<double>(series.size())));
}

}  // namespace

Frame::Frame(const Figure& figure, const View& shown, const QRectF& inside)
    : view(shown),
      area(inside),
      x(scaleOf(figure.x, shown.x, inside.left(), inside.right())),
      y(scaleOf(figure.y, shown.y, inside.bottom(), inside.top())) {}

QPointF Frame::pointOf(const Series& series, std::size_t i) const {
  const double across = x.pixel(series.xAt(i), series.isSideways ? 0 : series.shift);
  if (series.style == Style::Rug) return {across, area.bottom() - rugHeight / 2};
  return {across,
          i < series.y.size() ? y.pixel(series.y[i], series.isSideways ? series.shift : 0) : std::nan("")};
}

std::pair<std::size_t, std::size_t> Frame::between(const Series& series, double left, double right) const {
  const double one = x.value(left);
  const double other = x.value(right);
  const std::size_t first = countBelow(series, std::min(one, other));
  return {first - std::min<std::size_t>(first, 1),
          std::min(series.size(), countBelow(series, std::max(one, other)) + 1)};
}

void drawSeries(Canvas& canvas, const Look& look, const Frame& frame, const Series& series) {
  static constexpr std::array byStyle{&Marks::line, &Marks::curve,     &Marks::points, &Marks::bars,
                                      &Marks::band, &Marks::intervals, &Marks::rug,    &Marks::rules};
  (Marks(canvas, look, frame, series).*byStyle.at(static_cast<std::size_t>(series.style)))();
}

void drawSwatch(Canvas& canvas, const Look& look, const QRectF& area, const Series& series) {
  const QColor solid = look.colourOf(series.ink);
  const QPointF centre = area.center();
  const std::array ends{QPointF(area.left(), centre.y()), QPointF(area.right(), centre.y())};
  switch (series.style) {
    case Style::Points:
      canvas.dots({&centre, 1}, 3, solid);
      break;
    case Style::Bars:
    case Style::Band:
      canvas.box(area.adjusted(2, 0, -2, 0), look.colourOf(series.ink, series.opacity));
      break;
    case Style::Rug:
      canvas.box({centre.x() + 2, area.top(), 1.6, area.height()}, solid);
      break;
    case Style::Rules:
      canvas.rule(ends[0], ends[1], {solid, 1, true});
      break;
    case Style::Intervals:
      canvas.rule(ends[0], ends[1], {solid, 1.3 * series.weight});
      break;
    case Style::Line:
    case Style::Curve:
      canvas.rule(ends[0], ends[1], {look.colourOf(series.ink, std::max(0.5, series.opacity)), 2});
      break;
  }
}

}  // namespace credence::ui
