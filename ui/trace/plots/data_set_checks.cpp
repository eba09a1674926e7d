// Predictive checks that compare the observed data set with simulated ones.

#include <QObject>
#include <cmath>

#include "core/stats/discrete_checks.h"
#include "core/stats/ecdf.h"
#include "core/stats/predictive.h"
#include "core/stats/test_statistics.h"
#include "ui/common/text.h"
#include "ui/trace/plots/checked_variable.h"
#include "ui/trace/plots/marginals.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {
namespace {

using stats::PredictiveCheck;
using Style = Series::Style;

std::size_t mostCurves(const CheckedVariable& variable) {
  return variable.groups.size() > 9 ? 20 : 50;
}

Series simulatedCurve(const CheckedVariable& variable) {
  return {.style = Style::Curve,
          .name = variable.simulatedName(),
          .ink = Ink::palette(4),
          .weight = 0.55,
          .opacity = 0.45};
}

Series observedCurve() {
  return {.style = Style::Curve, .name = QObject::tr("Observed"), .ink = {Ink::Role::Strong}, .weight = 1.4};
}

Series observedBars() {
  return {.style = Style::Bars, .name = QObject::tr("Observed"), .ink = {Ink::Role::Muted}, .opacity = 0.4};
}

Series simulatedIntervals(const CheckedVariable& variable) {
  return {.style = Style::Intervals,
          .name = QObject::tr("%1: median and %2")
                      .arg(variable.simulatedName(), fromUtf8(stats::describe(variable.request.interval))),
          .weight = variable.groups.size() > 4 ? 0.7 : 1.2};
}

Series through(Series series, std::vector<double> x, std::vector<double> y) {
  series.x = std::move(x);
  series.y = std::move(y);
  return series;
}

/// `draw` makes one group's figure.
template <class Draw>
std::vector<Figure> byGroup(const CheckedVariable& variable, const PredictiveCheck& whole, Draw draw) {
  std::vector<Figure> figures;
  for (const analysis::DataGroup& group : variable.groups) {
    if (variable.request.stop.stop_requested()) throw Cancelled();
    Figure& figure = figures.emplace_back(group.label.empty() ? draw(variable, whole)
                                                              : draw(variable, whole.part(group.positions)));
    if (figure.x.label.isEmpty()) figure.x.label = variable.name;
  }
  return figures;
}

PredictiveCheck dataSetsOf(const CheckedVariable& variable) {
  PredictiveCheck check = stats::readDataSets(variable.replicated, variable.request.stop);
  const auto isBroken = [](const std::vector<double>& values) {
    return !std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  if (const auto broken = std::ranges::count_if(check.replicates, isBroken); broken > 0) {
    variable.remarks << QObject::tr(
                            "%1 of %2 simulations of %3 overflow or fail in part; the plot lacks that.")
                            .arg(formatCount(static_cast<std::size_t>(broken)),
                                 formatCount(check.replicates.size()), variable.name);
  }
  return check;
}

PredictiveCheck uncensoredDataSetsOf(const CheckedVariable& variable) {
  if (!variable.replicated.isCensored()) return dataSetsOf(variable);
  throw Error(variable.replicated.name +
              " is censored, and its bounds are no values; check its ECDF, intervals or LOO-PIT");
}

Figure densitiesOf(const CheckedVariable& variable, const PredictiveCheck& check) {
  Figure figure{.y = {.label = QObject::tr("Density"), .lower = 0}};
  // A few values have no density to speak of.
  if (check.observed.size() < 5) {
    std::vector<double> pooled;
    for (const std::vector<double>& values : check.replicates)
      pooled.insert(pooled.end(), values.begin(), values.end());
    const stats::Density density = stats::estimateDensity(pooled, stats::coreRange(pooled));
    figure.series = {through(simulatedCurve(variable), density.x, density.y),
                     through(observedCurve(), check.observed, {})};
    figure.series[0].weight = figure.series[0].opacity = 1;
    figure.series[1].style = Style::Rug;
    return figure;
  }
  const stats::PredictedDensities densities = stats::predictDensities(check, mostCurves(variable));
  figure.note = noteOnStrays(densities.strayShare);
  for (const stats::Density& density : densities.simulated)
    figure.series.push_back(through(simulatedCurve(variable), density.x, density.y));
  figure.series.push_back(through(observedCurve(), densities.observed.x, densities.observed.y));
  if (const auto& range = densities.range) {
    figure.x.lower = std::lerp(range->lower, range->upper, -0.03);
    figure.x.upper = std::lerp(range->lower, range->upper, 1.03);
  }
  return figure;
}

Figure sharesOf(const CheckedVariable& variable, const PredictiveCheck& check) {
  const stats::PredictedShares shares = stats::predictShares(check, variable.request.interval);
  const stats::Bins& bins = shares.bins;
  std::vector<double> centres;
  for (std::size_t bin = 0; bin < bins.count; ++bin) centres.push_back(bins.centre(bin));
  Series bars = through(observedBars(), centres, shares.observed);
  bars.barWidth *= bins.width;
  Series intervals = through(simulatedIntervals(variable), centres, shares.median);
  intervals.low = shares.lower;
  intervals.high = shares.upper;
  // A dot at zero needs room below it.
  const double highest = std::max(std::ranges::max(shares.observed), std::ranges::max(shares.upper));
  return {
      .note = bins.width > 1 ? QObject::tr("%1 values to a bar").arg(formatFixed(bins.width, 0)) : QString(),
      .x = {.isWhole = true},
      .y = {.label = QObject::tr("Share of observations"), .lower = -0.02 * highest},
      .series = {std::move(bars), std::move(intervals)}};
}

Figure countsOf(const CheckedVariable& variable, const PredictiveCheck& check) {
  const std::optional<PredictiveCheck> steps = stats::byMagnitude(check);
  Figure figure = sharesOf(variable, steps ? *steps : check);
  if (!steps) return figure;
  figure.note = QObject::tr("each bar runs from its count to the next");
  for (const double step : figure.series.front().x)
    figure.x.ticks.push_back({step, formatFixed(stats::leastOfMagnitude(step), 0)});
  return figure;
}

/// Steps too small to be seen are joined.
Series stairsOf(Series series, const stats::Ecdf& ecdf, stats::Interval ends) {
  series.x = {ends.lower};
  series.y = {ecdf.before};
  for (std::size_t i = 0; i < ecdf.x.size() && ecdf.x[i] <= ends.upper; ++i) {
    const double x = std::max(ecdf.x[i], ends.lower);
    if (i + 1 < ecdf.x.size() &&
        std::min(ecdf.x[i + 1], ends.upper) - series.x.back() < (ends.upper - ends.lower) / 600)
      continue;
    series.x.insert(series.x.end(), {x, x});
    series.y.insert(series.y.end(), {series.y.back(), ecdf.y[i]});
  }
  series.x.push_back(ends.upper);
  series.y.push_back(series.y.back());
  return series;
}

std::vector<Figure> ecdfsOf(const CheckedVariable& variable) {
  const PredictiveCheck whole = dataSetsOf(variable);
  const stats::Interval range = stats::usualRange(whole);
  const stats::Interval ends{std::lerp(range.lower, range.upper, -0.03),
                             std::lerp(range.lower, range.upper, 1.03)};
  return byGroup(variable, whole, [&](const CheckedVariable& /*variable*/, const PredictiveCheck& check) {
    Figure figure{.x = {.lower = ends.lower, .upper = ends.upper, .isWhole = check.isWhole},
                  .y = {.label = QObject::tr("Cumulative share"), .lower = -0.02, .upper = 1.02}};
    for (std::size_t i = 0; i < check.replicates.size();
         i += check.replicates.size() / mostCurves(variable) + 1)
      figure.series.push_back(stairsOf(simulatedCurve(variable), stats::ecdfOf(check.replicates[i]), ends));
    const stats::Ecdf own = stats::ecdfOf(check.observed, check.seen);
    Series observed = observedCurve();
    if (variable.replicated.isCensored()) observed.name = QObject::tr("Observed (Kaplan–Meier)");
    // Nothing is known beyond an outermost value that is censored.
    const stats::Interval known{own.before > 0 ? own.x.front() : ends.lower,
                                own.y.back() < 1 ? own.x.back() : ends.upper};
    figure.series.push_back(stairsOf(observed, own, known));
    return figure;
  });
}

/// Values in steps of 1 / `parts` would make a comb in bins that hold unequal numbers of steps.
Figure tallyOf(const QString& title, const std::vector<Sample>& samples, std::size_t parts) {
  const auto scale = static_cast<double>(parts);
  std::vector<double> steps = samples.front().values;
  for (double& value : steps) value = parts > 1 ? std::round(value * scale) : value;
  const auto [least, most] = std::ranges::minmax(steps);
  if (!stats::areWhole(steps) || !(most - least < 400)) return histogramOf(title, samples);
  const stats::Bins bins = stats::chooseBins(steps, true, 40);
  return barsOf(title, samples, parts == 1, {bins.firstCentre / scale, bins.width / scale, bins.count});
}

Figure statisticOf(const CheckedVariable& variable, const PredictiveCheck& check,
                   const stats::TestStatistic& statistic) {
  const stats::StatisticCheck result = stats::checkStatistic(check, statistic);
  const QString title = QObject::tr("%1 of %2").arg(fromUtf8(statistic.title), variable.name);
  if (std::isnan(result.observed) || result.simulated.empty())
    return {.title = title, .note = QObject::tr("undefined")};
  const std::vector<Sample> samples{
      {{.name = variable.simulatedName(), .ink = Ink::palette(4)}, result.simulated}};
  Figure figure =
      tallyOf(title, samples, check.isWhole && statistic.id == "mean" ? check.observed.size() : 1);
  const double peak = std::ranges::max(figure.series.front().y);
  figure.series.push_back(through(observedCurve(), {result.observed, result.observed}, {0, 1.05 * peak}));
  const QString p =
      result.p < 0.01 ? "p < " + formatFixed(0.01, 2)
                      : (result.p > 0.99 ? "p > " + formatFixed(0.99, 2) : "p = " + formatFixed(result.p, 2));
  figure.note = figure.note.isEmpty() ? p : p + ", " + figure.note;
  figure.x.lower = figure.x.upper = std::nullopt;
  figure.y = {.lower = 0, .showsTicks = false};
  if (!variable.request.check.by.isEmpty()) figure.x.label = title;
  return figure;
}

std::vector<std::string_view> usualStatistics(const CheckedVariable& variable, const PredictiveCheck& check) {
  const auto [least, most] = std::ranges::minmax(check.observed);
  if (check.observed.size() == 1 || !variable.request.check.by.isEmpty() ||
      (check.isWhole && least >= 0 && most <= 1))
    return {"mean"};
  return {"mean", "sd", least == 0 ? "zeros" : "min", "max"};
}

/// Counts at even steps of their roots, rounded.
std::vector<Tick> rootTicks(double highest) {
  std::vector<Tick> ticks{{0, "0"}};
  for (double power = 1; power <= highest; power *= 10) {
    for (const double count : {power, 2 * power, 5 * power}) {
      if (count <= highest && std::sqrt(count) - ticks.back().position >= std::sqrt(highest) / 9)
        ticks.push_back({std::sqrt(count), formatFixed(count, 0)});
    }
  }
  return ticks;
}

Figure rootogramOf(const CheckedVariable& variable, const PredictiveCheck& check) {
  const auto [firsts, observed, simulated] = stats::rootogramOf(check, variable.request.interval);
  Figure figure{.note = QObject::tr("zeros: %1, simulated %2 to %3")
                            .arg(formatFixed(observed[0], 0), formatFixed(simulated[0].chosen.lower, 0),
                                 formatFixed(simulated[0].chosen.upper, 0)),
                .y = {.label = QObject::tr("Observations (root scale)")}};
  Series bars = observedBars();
  Series intervals = simulatedIntervals(variable);
  double highest = 1;
  const std::size_t last = firsts.size() - 1;
  const std::size_t stride = std::size_t{last <= 10 ? 1U : 5U} *
                             (variable.groups.size() > 1 && (last > 15 || (last > 5 && last <= 10)) ? 2 : 1);
  for (std::size_t bin = 0; bin <= last; ++bin) {
    bars.y.push_back(std::sqrt(observed[bin]));
    intervals.y.push_back(std::sqrt(simulated[bin].median));
    intervals.low.push_back(std::sqrt(simulated[bin].chosen.lower));
    intervals.high.push_back(std::sqrt(simulated[bin].chosen.upper));
    highest = std::max({highest, observed[bin], simulated[bin].chosen.upper});
    QString counts = formatFixed(firsts[bin], 0);
    if (bin == last) counts.prepend(u'≥');
    if (bin < last && firsts[bin + 1] > firsts[bin] + 1) counts += u'–' + formatFixed(firsts[bin + 1] - 1, 0);
    bars.notes.push_back(QObject::tr("%1: observed %2 times").arg(counts, formatFixed(observed[bin], 0)));
    if (bin == last || (bin % stride == 0 && bin + stride <= last + stride / 3))
      figure.x.ticks.push_back({static_cast<double>(bin), counts});
  }
  figure.y.ticks = rootTicks(highest);
  figure.y.lower = -0.03 * std::sqrt(highest);
  figure.y.upper = 1.04 * std::sqrt(highest);
  figure.series = {std::move(bars), std::move(intervals)};
  return figure;
}

}  // namespace

Sheet drawPredictiveCheck(const PlotRequest& request) {
  return drawChecked(request, SharedAxes::None, [](const CheckedVariable& variable) {
    if (variable.replicated.isCensored()) {
      std::vector<Figure> figures = ecdfsOf(variable);
      variable.remarks << QObject::tr("%1 is censored, so its ECDF is shown.").arg(variable.name);
      return figures;
    }
    const PredictiveCheck check = dataSetsOf(variable);
    return byGroup(variable, check, check.isWhole ? countsOf : densitiesOf);
  });
}

Sheet drawEcdfCheck(const PlotRequest& request) {
  return drawChecked(request, SharedAxes::Both, ecdfsOf);
}

Sheet drawStatisticCheck(const PlotRequest& request) {
  return drawChecked(request, SharedAxes::None, [&](const CheckedVariable& variable) {
    const PredictiveCheck whole = uncensoredDataSetsOf(variable);
    std::vector<const stats::TestStatistic*> statistics{request.check.statistic};
    if (request.check.statistic == nullptr) {
      statistics.clear();
      for (const std::string_view id : usualStatistics(variable, whole))
        statistics.push_back(stats::findTestStatistic(id));
    }
    std::vector<Figure> figures;
    for (const stats::TestStatistic* statistic : statistics) {
      for (const analysis::DataGroup& group : variable.groups)
        figures.push_back(statisticOf(variable, whole.part(group.positions), *statistic));
    }
    return figures;
  });
}

Sheet drawRootogram(const PlotRequest& request) {
  return drawChecked(request, SharedAxes::None, [](const CheckedVariable& variable) {
    const PredictiveCheck check = uncensoredDataSetsOf(variable);
    if (!check.isWhole || std::ranges::min(check.observed) < 0)
      throw Error("a rootogram is of counts, which " + variable.replicated.name + " is not");
    return byGroup(variable, check, rootogramOf);
  });
}

}  // namespace credence::ui
