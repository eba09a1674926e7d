#include "ui/trace/plots/marginals.h"

#include <QObject>
#include <algorithm>
#include <cmath>

#include "core/stats/density.h"
#include "core/stats/spread.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using Style = Series::Style;

Series outlineOf(const Series& bars) {
  Series outline{.style = Style::Curve, .name = bars.name, .ink = bars.ink, .weight = 0.8};
  for (std::size_t i = 0; i < bars.size(); ++i) {
    outline.x.insert(outline.x.end(), {bars.xAt(i) - bars.stepX / 2, bars.xAt(i) + bars.stepX / 2});
    outline.y.insert(outline.y.end(), 2, bars.y[i]);
  }
  return outline;
}

}  // namespace

std::vector<Sample> byTrace(const PlotRequest& request, const QuantityDraws& draws) {
  std::vector<Sample> samples;
  for (const TraceDraws& one : draws.traces)
    samples.push_back({seriesOf(request, one, Style::Curve), one.pooled()});
  return samples;
}

std::vector<double> pool(std::span<const Sample> samples) {
  std::vector<double> all;
  for (const Sample& sample : samples) all.insert(all.end(), sample.values.begin(), sample.values.end());
  return all;
}

Figure barsOf(const QString& title, const std::vector<Sample>& samples, bool whole, const stats::Bins& bins) {
  Figure figure{.title = title,
                .x = {.isWhole = whole},
                .y = {.label = whole ? QObject::tr("Probability") : QObject::tr("Density"), .lower = 0}};
  const bool isGrouped = whole && bins.count * samples.size() <= (samples.size() == 1 ? 100 : 60);
  const auto count = static_cast<double>(samples.size());
  for (const Sample& sample : samples) {
    Series bars = sample.series;
    bars.style = Style::Bars;
    bars.firstX = bins.firstCentre;
    bars.stepX = bins.width;
    bars.y = stats::sharesIn(bins, sample.values);
    for (double& share : bars.y) share /= bins.width;
    bars.barWidth = bins.width * (isGrouped ? 0.8 / count : 1);
    if (isGrouped) bars.shift = bars.barWidth * (static_cast<double>(figure.series.size()) - (count - 1) / 2);
    bars.opacity = isGrouped || samples.size() == 1 ? 1 : 0.5;
    figure.series.push_back(isGrouped || samples.size() <= 2 ? std::move(bars) : outlineOf(bars));
  }
  if (whole && bins.count == 1) {
    figure.x.lower = bins.firstCentre - 1.5;
    figure.x.upper = bins.firstCentre + 1.5;
  }
  return figure;
}

Figure integerBarsOf(const QString& title, const std::vector<Sample>& samples, std::size_t mostBins) {
  return barsOf(title, samples, true, stats::chooseBins(pool(samples), true, mostBins));
}

Figure curvesOf(const QString& title, const std::vector<Sample>& samples, bool areChains) {
  Figure figure{.title = title, .y = {.lower = 0}};
  const std::vector<double> all = pool(samples);
  const stats::Interval common = stats::coreRange(all);
  stats::Interval shown{stats::undefined, stats::undefined};
  double peak = 0;
  for (const Sample& sample : samples) {
    stats::Interval limits = areChains ? common : stats::coreRange(sample.values);
    stats::Density density = stats::estimateDensity(sample.values, limits);
    if (density.x.empty()) {
      // One chain among many may lie far from the rest.
      limits = stats::coreRange(sample.values);
      density = stats::estimateDensity(sample.values, limits);
    }
    shown = {std::fmin(shown.lower, limits.lower), std::fmax(shown.upper, limits.upper)};
    Series& series = figure.series.emplace_back(sample.series);
    if (density.isSpike()) series.style = Style::Intervals;
    if (density.x.size() > 1) peak = std::max(peak, std::ranges::max(density.y));
    series.x = std::move(density.x);
    series.y = std::move(density.y);
  }
  for (Series& series : figure.series) {
    if (series.style != Style::Intervals) continue;
    series.low = {0};
    series.y = series.high = {peak > 0 ? peak : 1};
  }
  figure.note =
      common.lower == common.upper ? QObject::tr("constant") : noteOnStrays(stats::shareOutside(all, shown));
  return figure;
}

Figure histogramOf(const QString& title, const std::vector<Sample>& samples) {
  constexpr std::size_t mostBins = 50;
  const std::vector<double> all = pool(samples);
  const stats::Interval range = stats::coreRange(all);
  if (range.lower == range.upper) {
    Figure spike = curvesOf(title, samples, false);
    spike.y.label = QObject::tr("Density");
    return spike;
  }
  std::vector<double> core = all;
  std::erase_if(core, [&](double value) { return value < range.lower || value > range.upper; });
  Figure figure = barsOf(title, samples, false, stats::chooseBins(core, false, mostBins));
  figure.note = noteOnStrays(stats::shareOutside(all, range));
  return figure;
}

void addInterval(Series& series, double position, double centre, stats::Interval interval) {
  series.isSideways = true;
  series.y.push_back(position);
  series.x.push_back(centre);
  series.low.push_back(interval.lower);
  series.high.push_back(interval.upper);
}

QString noteOnStrays(double share) {
  if (share == 0) return {};
  return QObject::tr("%1% off scale").arg(formatNumber(100 * share, share < 0.01 ? 1 : 2));
}

}  // namespace credence::ui
