// Plots with a row for each quantity, on one scale.

#include <QObject>
#include <algorithm>

#include "core/stats/spread.h"
#include "ui/common/text.h"
#include "ui/trace/plots/marginals.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {
namespace {

using Style = Series::Style;

Figure rowsOf(std::span<const QuantityDraws> all) {
  Figure figure{.y = {.isReversed = true}};
  for (const QuantityDraws& draws : all)
    figure.y.ticks.push_back({static_cast<double>(figure.y.ticks.size()), draws.label});
  return figure;
}

/// Those of trace k lie `first + k * step` below their rows.
void addIntervals(Figure& figure, const PlotRequest& request, std::span<const QuantityDraws> all,
                  double first, double step) {
  const QString wide = fromUtf8(stats::describe(request.interval));
  const QString narrow = fromUtf8(stats::describe({request.interval.kind, 0.5}));
  figure.x.label = QObject::tr("Median, %1 and %2").arg(narrow, wide);
  const std::size_t before = figure.series.size();
  for (std::size_t source = 0; source < request.sources.size(); ++source) {
    Series thin = seriesOf(request, {.source = source}, Style::Intervals);
    thin.shift = first + static_cast<double>(source) * step;
    Series thick = thin;
    thick.weight = 2.4;
    figure.series.insert(figure.series.end(), {thin, thick});
  }
  for (std::size_t row = 0; row < all.size(); ++row) {
    for (const TraceDraws& one : all[row].traces) {
      const stats::Spread spread = stats::spreadOf(one.pooled(), request.interval);
      for (const auto& [index, interval, note] :
           {std::tuple(0U, spread.chosen, wide), {1U, spread.half, narrow}}) {
        Series& series = figure.series[before + 2 * one.source + index];
        addInterval(series, static_cast<double>(row), spread.median, interval);
        series.notes.push_back(note);
      }
    }
  }
}

/// Stands densities on the line at `base`, with their peak `height` above it.
void standOn(double base, double height, std::span<Series> densities) {
  double peak = 0;
  for (const Series& series : densities)
    peak = std::max(peak, series.y.empty() ? 0 : std::ranges::max(series.y));
  for (Series& series : densities) {
    for (double& y : series.y) y = base - height * y / peak;
    series.base = base;
    if (series.style == Style::Intervals)
      std::tie(series.low, series.high) = std::pair(series.y, std::vector{base});
    if (series.style == Style::Bars) series.opacity = 0.45;
    if (series.style == Style::Curve) series.weight = 0.7;
  }
}

Series areaUnder(const Series& curve, double opacity) {
  return {.style = Style::Band,
          .name = curve.name,
          .ink = curve.ink,
          .x = curve.x,
          .low = curve.y,
          .high = std::vector(curve.y.size(), curve.base),
          .opacity = opacity};
}

void addDensities(Figure& figure, const PlotRequest& request, std::span<const QuantityDraws> all,
                  double height, bool isOutlined) {
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::vector<Sample> samples = byTrace(request, all[row]);
    const std::vector<double> values = pool(samples);
    const bool varies = std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
    Figure own = all[row].isWhole && varies ? integerBarsOf({}, samples, 40) : curvesOf({}, samples, false);
    if (!own.note.isEmpty() && own.note != QObject::tr("constant"))
      figure.note = QObject::tr("far strays left out");
    standOn(static_cast<double>(row), height, own.series);
    for (Series& series : own.series) {
      if (series.style == Style::Curve)
        figure.series.push_back(areaUnder(series, samples.size() > 1 ? 0.25 : 0.35));
      if (isOutlined || series.style != Style::Curve) figure.series.push_back(std::move(series));
    }
  }
}

Sheet sheetOf(Figure figure, std::size_t pixelsPerRow) {
  const auto height = static_cast<int>(60 + figure.y.ticks.size() * pixelsPerRow);
  return {.figures = {std::move(figure)}, .rowHeight = height};
}

}  // namespace

Sheet drawForest(const PlotRequest& request) {
  const std::vector<QuantityDraws> all = readDraws(request);
  const auto sources = static_cast<double>(request.sources.size());
  Figure figure = rowsOf(all);
  addIntervals(figure, request, all, -(sources - 1) / 2 * 0.65 / sources, 0.65 / sources);
  return sheetOf(std::move(figure), 8 + 9 * request.sources.size());
}

Sheet drawRidges(const PlotRequest& request) {
  const std::vector<QuantityDraws> all = readDraws(request);
  Figure figure = rowsOf(all);
  addDensities(figure, request, all, 1.3, true);
  figure.x.label = QObject::tr("Value");
  return sheetOf(std::move(figure), 28);
}

Sheet drawHalfEyes(const PlotRequest& request) {
  constexpr double step = 0.12;
  const std::vector<QuantityDraws> all = readDraws(request);
  Figure figure = rowsOf(all);
  const auto others = static_cast<double>(request.sources.size() - 1);
  addDensities(figure, request, all, std::max(0.3, 0.8 - step * others), false);
  addIntervals(figure, request, all, 0, std::min(step, 0.5 / std::max(others, 1.0)));
  return sheetOf(std::move(figure), 28 + 10 * request.sources.size());
}

}  // namespace credence::ui
