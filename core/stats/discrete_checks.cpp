#include "core/stats/discrete_checks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/predictive.h"

namespace credence::stats {
namespace {

/// For each entry of what `measure` gives, its spread among the replicates.
template <class Measure>
std::vector<Spread> spreadsOf(const PredictiveCheck& check, IntervalChoice choice, Measure measure) {
  std::vector<std::vector<double>> columns;
  for (const std::vector<double>& replicate : check.replicates) {
    const std::vector<double> row = measure(replicate);
    columns.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  std::vector<Spread> spreads;
  for (const std::vector<double>& column : columns) spreads.push_back(spreadOf(column, choice));
  return spreads;
}

/// The count that all but a few of the values stay within.
double usualTop(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.empty() ? 0 : std::ceil(quantile(Sorter()(values), 0.97));
}

struct Pool {
  double ones = 0;
  double count = 0;
  std::size_t levels = 1;
};

/// Pools adjacent levels until their rates rise.
std::vector<double> risingRates(std::span<const Pool> levels) {
  std::vector<Pool> pools;
  for (Pool pool : levels) {
    for (; !pools.empty() && pools.back().ones * pool.count >= pool.ones * pools.back().count;
         pools.pop_back())
      pool = {pool.ones + pools.back().ones, pool.count + pools.back().count,
              pool.levels + pools.back().levels};
    pools.push_back(pool);
  }
  std::vector<double> rates;
  for (const Pool& pool : pools) rates.insert(rates.end(), pool.levels, pool.ones / pool.count);
  return rates;
}

}  // namespace

Rootogram rootogramOf(const PredictiveCheck& check, IntervalChoice choice) {
  constexpr double mostBins = 40;
  std::vector<double> tops;
  for (const std::vector<double>& replicate : check.replicates) tops.push_back(usualTop(replicate));
  const double own = usualTop(check.observed);
  const double simulated = std::min(spreadOf(tops, choice).median, 3 * own + 10);
  const double top = std::max({1.0, own, simulated, std::min(std::ranges::max(check.observed), mostBins)});
  const double width = std::ceil(top / mostBins);
  Rootogram result{.firsts = {0, 1}};
  while (result.firsts.back() <= top) result.firsts.push_back(result.firsts.back() + width);
  const auto tally = [&](std::span<const double> values) {
    std::vector<double> counts(result.firsts.size());
    const auto last = static_cast<double>(counts.size() - 1);
    for (const double value : values) {
      if (value >= 0) ++counts[static_cast<std::size_t>(std::min(std::ceil(value / width), last))];
    }
    return counts;
  };
  result.observed = tally(check.observed);
  result.simulated = spreadsOf(check, choice, tally);
  return result;
}

double leastOfMagnitude(double step) {
  return step == 0 ? 0 : (std::fmod(step, 2) == 0 ? 3 : 1) * std::pow(10.0, std::floor((step - 1) / 2));
}

std::optional<PredictiveCheck> byMagnitude(const PredictiveCheck& check) {
  const auto [least, most] = usualRange(check);
  if (least < 0 || !(most > std::max(100.0, 10 * std::ranges::max(check.observed)))) return std::nullopt;
  PredictiveCheck steps = check;
  const auto replace = [](std::vector<double>& counts) {
    for (double& count : counts) {
      if (!(count > 0) || std::isinf(count)) continue;
      const double step = 1 + 2 * std::floor(std::log10(count));
      count = count < leastOfMagnitude(step + 1) ? step : step + 1;
    }
  };
  replace(steps.observed);
  std::ranges::for_each(steps.replicates, replace);
  return steps;
}

Calibration calibrationOf(const PredictiveCheck& check, std::span<const double> probabilities,
                          IntervalChoice choice) {
  Calibration result;
  std::ranges::copy_if(probabilities, std::back_inserter(result.probabilities),
                       [](double p) { return p >= 0; });
  std::vector<double>& levels = result.probabilities;
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  std::vector<std::size_t> levelOf;
  for (const double p : probabilities)
    levelOf.push_back(static_cast<std::size_t>(std::ranges::lower_bound(levels, p) - levels.begin()));
  const auto fit = [&](std::span<const double> outcomes) {
    std::vector<Pool> pools(levels.size());
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (std::isnan(outcomes[i] + probabilities[i])) continue;
      pools[levelOf[i]].ones += outcomes[i];
      ++pools[levelOf[i]].count;
    }
    return risingRates(pools);
  };
  result.observed = fit(check.observed);
  result.simulated = spreadsOf(check, choice, fit);
  return result;
}

}  // namespace credence::stats
