#include "ui/plots/scale.h"

#include <QLocale>
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace credence::ui {
namespace {

using Style = Series::Style;

constexpr double infinity = std::numeric_limits<double>::infinity();
/// Differences of values within this stay finite.
constexpr double largest = 4e307;
/// Painters misdraw coordinates that are much farther out.
constexpr double farthestPixel = 1e6;

double placeOf(bool isLog, double value) {
  return isLog ? std::log10(value) : value;
}

/// Collects what an axis must show.
class Reach {
public:
  explicit Reach(const Axis& axis) : axis_(axis) {}

  void add(std::span<const double> values, double before = 0, double after = 0) {
    double low = infinity;
    double high = -infinity;
    const double least = axis_.isLog ? 0 : -infinity;
    for (const double value : values) {
      if (!(value > least && value < infinity)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    if (low > high) return;
    lower_ = std::min(lower_, placeOf(axis_.isLog, low) + before);
    upper_ = std::max(upper_, placeOf(axis_.isLog, high) + after);
  }

  /// An end that lies here gets no margin.
  void restOn(double value) {
    add({&value, 1});
    floors_.push_back(placeOf(axis_.isLog, value));
  }

  [[nodiscard]] Extent extent(double margin) const {
    Extent result{std::max(lower_, -largest), std::min(upper_, largest)};
    if (lower_ > upper_) result = {};
    if (!axis_.ticks.empty() && margin > 0) {
      result = {std::min(result.lower, axis_.ticks.front().position - 0.5),
                std::max(result.upper, axis_.ticks.back().position + 0.5)};
      margin = 0.1 / std::max(10.0, result.size());
    }
    const auto isFixed = [&](std::optional<double> end) {
      return end && std::isfinite(placeOf(axis_.isLog, *end));
    };
    if (isFixed(axis_.lower)) result.lower = placeOf(axis_.isLog, *axis_.lower);
    if (isFixed(axis_.upper)) result.upper = placeOf(axis_.isLog, *axis_.upper);
    const double room = margin * result.size();
    if (!isFixed(axis_.lower) && std::ranges::count(floors_, result.lower) == 0) result.lower -= room;
    if (!isFixed(axis_.upper) && std::ranges::count(floors_, result.upper) == 0) result.upper += room;
    if (result.isDrawable()) return result;
    const double centre = std::clamp(result.lower, -largest, largest);
    const double half = std::max(axis_.isWhole || std::abs(centre) < 1e-290 ? 1 : 0.0, std::abs(centre) / 20);
    return {axis_.lower ? centre : centre - half, centre + half};
  }

private:
  const Axis& axis_;
  double lower_ = infinity;
  double upper_ = -infinity;
  std::vector<double> floors_;
};

void addSeries(const Series& series, Reach& x, Reach& y) {
  std::vector<double> ends;
  if (series.x.empty() && series.style != Style::Rules && series.size() > 0)
    ends = {series.xAt(0), series.xAt(series.size() - 1)};
  const std::span<const double> xs = series.x.empty() ? ends : series.x;
  Reach& along = series.isSideways ? y : x;
  Reach& across = series.isSideways ? x : y;
  const double half = series.style == Style::Bars ? series.barWidth / 2 : 0;
  along.add(series.isSideways ? series.y : xs, series.shift - half, series.shift + half);
  across.add(series.isSideways ? xs : series.y);
  across.add(series.low);
  across.add(series.high);
  if (series.style == Style::Bars) across.restOn(series.base);
}

Extent fitColours(const HeatMap& map) {
  const Axis axis{.lower = map.lower, .upper = map.upper};
  Reach reach(axis);
  reach.add(map.values);
  const Extent extent = reach.extent(0);
  const double widest = std::max(std::abs(extent.lower), std::abs(extent.upper));
  return map.isDiverging ? Extent{-widest, widest} : extent;
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double roundStep(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

/// With the digits that tell multiples of `step` apart, up to `reach`.
QString tickText(double value, double step, double reach) {
  const int last = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  const int first = static_cast<int>(std::floor(std::log10(reach) + 1e-9));
  QString text = "0";
  if ((last >= -5 && last < 6) || (first - last > 4 && std::abs(last) < 12)) {
    text = QLocale().toString(value == 0 ? 0.0 : value, 'f', std::max(0, -last));
  } else if (value != 0) {
    const int own = static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9));
    text = QLocale().toString(value, 'e', std::clamp(own - last, 0, 16)).toLower();
    text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-");
  }
  return text.replace('-', u'−');
}

std::vector<Tick> roundTicks(Extent extent, double room, bool isWhole) {
  const auto least = [&](double step) { return isWhole ? std::max(1.0, step) : step; };
  const auto countAt = [&](double step) {
    return std::floor(extent.upper / step + 1e-9) - std::ceil(extent.lower / step - 1e-9) + 1;
  };
  double step = least(roundStep(extent.size() / std::max(room, 1.5)));
  // One tick alone gives no scale.
  for (int tries = 0; tries < 2 && countAt(step) < 2; ++tries) step = least(roundStep(step / 2.6));
  const double reach = std::max({std::abs(extent.lower), std::abs(extent.upper), step});
  const double first = std::ceil(extent.lower / step - 1e-9);
  std::vector<Tick> ticks;
  for (int i = 0; i < countAt(step); ++i)
    ticks.push_back({(first + i) * step, tickText((first + i) * step, step, reach)});
  return ticks;
}

std::vector<Tick> logTicks(Extent decades, double room, bool isWhole) {
  const Extent values{std::pow(10.0, std::max(-300.0, decades.lower)),
                      std::pow(10.0, std::min(300.0, decades.upper))};
  if (!values.isDrawable()) return {};
  if (decades.size() < 0.9) return roundTicks(values, 0.7 * room, isWhole);
  const double perDecade = std::max(room, 2.0) / decades.size();
  const int stride = static_cast<int>(std::ceil(1 / perDecade));
  std::vector<double> factors{1};
  if (perDecade >= 2 || decades.size() < 2) factors = {1, 3};
  if (perDecade >= 3.3) factors = {1, 2, 5};
  std::vector<Tick> ticks;
  for (int decade = static_cast<int>(std::floor(std::log10(values.lower)));
       decade <= std::log10(values.upper) + 1e-9; ++decade) {
    const double power = std::pow(10.0, decade);
    for (const double factor : factors) {
      const double value = factor * power;
      if (decade % stride == 0 && value >= values.lower * (1 - 1e-9) && value <= values.upper * (1 + 1e-9))
        ticks.push_back({value, tickText(value, power, value)});
    }
  }
  return ticks;
}

}  // namespace

bool Extent::isDrawable() const {
  const double reach = std::max(std::abs(lower), std::abs(upper));
  return reach < 2 * largest && size() > std::max(1e-14 * reach, 1e-300);
}

View fit(const Figure& figure) {
  Reach x(figure.x);
  Reach y(figure.y);
  bool hasRug = false;
  bool fillsWidth = true;
  for (const Series& series : figure.series) {
    addSeries(series, x, y);
    hasRug = hasRug || (series.style == Style::Rug && !series.x.empty());
    fillsWidth = fillsWidth && (series.style == Style::Line || series.style == Style::Rug);
  }
  if (const auto& map = figure.heatMap) {
    x.add({&map->firstX, 1}, -map->stepX / 2, map->stepX * (static_cast<double>(map->columns) - 0.5));
    y.add({&map->firstY, 1}, -map->stepY / 2, map->stepY * (static_cast<double>(map->rows()) - 0.5));
    return {x.extent(0), y.extent(0), fitColours(*map)};
  }
  View view{x.extent(fillsWidth ? 0.005 : 0.03), y.extent(0.05)};
  if (hasRug && !figure.y.lower) view.y.lower -= 0.07 * view.y.size();
  return view;
}

std::vector<View> fit(const Sheet& sheet) {
  std::vector<View> views;
  views.reserve(sheet.figures.size());
  for (const Figure& figure : sheet.figures) views.push_back(fit(figure));
  return views;
}

double Scale::pixel(double value, double shift) const {
  const double at = placeOf(isLog_, value) + shift;
  if (!std::isfinite(at)) return std::numeric_limits<double>::quiet_NaN();
  return std::clamp(from_ + (at - extent_.lower) * factor_, -farthestPixel, farthestPixel);
}

double Scale::value(double pixel) const {
  return isLog_ ? std::pow(10.0, place(pixel)) : place(pixel);
}

std::vector<Tick> chooseTicks(const Axis& axis, Extent extent, double room) {
  if (!axis.showsTicks) return {};
  if (axis.ticks.empty())
    return axis.isLog ? logTicks(extent, room, axis.isWhole) : roundTicks(extent, room, axis.isWhole);
  const auto place = [&](const Tick& tick) { return placeOf(axis.isLog, tick.position); };
  const auto first = std::ranges::lower_bound(axis.ticks, extent.lower, {}, place) - axis.ticks.begin();
  const auto end = std::ranges::upper_bound(axis.ticks, extent.upper, {}, place) - axis.ticks.begin();
  const auto stride = static_cast<std::ptrdiff_t>(
      std::max(1.0, std::ceil(static_cast<double>(end - first) / std::max(room, 1.0))));
  std::vector<Tick> ticks;
  for (auto i = (first + stride - 1) / stride * stride; i < end; i += stride)
    ticks.push_back(axis.ticks[static_cast<std::size_t>(i)]);
  return ticks;
}

QString describeValue(const Axis& axis, Extent extent, double value) {
  const auto tick = std::ranges::lower_bound(axis.ticks, value, {}, &Tick::position);
  if (tick != axis.ticks.end() && tick->position == value) return tick->text;
  if (value == std::round(value) && std::abs(value) < 1e15) return QLocale().toString(value, 'f', 0);
  const double extra = axis.isLog ? 0 : std::log10(std::abs(value) / extent.size());
  const int digits = std::isfinite(extra) ? static_cast<int>(std::clamp(5 + extra, 4.0, 17.0)) : 5;
  return QLocale().toString(value, 'g', digits).toLower().replace("nan", "NaN").replace("inf", "Inf");
}

}  // namespace credence::ui
