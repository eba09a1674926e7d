#include "core/stats/sampler_checks.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/stats/diagnostics.h"
#include "core/stats/series.h"

namespace credence::stats {
namespace {

/// The default of Stan, PyMC and NumPyro.
constexpr int usualMaxDepth = 10;

std::optional<std::size_t> countFrom(std::span<const double> values, double least) {
  if (values.empty()) return std::nullopt;
  return std::ranges::count_if(values, [least](double value) { return value >= least; });
}

void checkDepth(const trace::Trace& trace, std::span<const trace::DrawSlice> slices, SamplerChecks& checks) {
  if (const auto limit = trace.attributes.find(trace::maxDepthAttribute); limit != trace.attributes.end()) {
    const double depth = parseDouble(limit->second).value_or(0);
    if (depth >= 1 && depth < 100) checks.maxDepth = static_cast<int>(depth);
  }
  checks.atMaxDepth = countFrom(readStatistic(trace, trace::reachedMaxDepthStatistic, slices), 1);
  if (checks.atMaxDepth) return;
  const std::vector<double> depths = readStatistic(trace, trace::treeDepthStatistic, slices);
  if (!checks.maxDepth && countFrom(depths, usualMaxDepth) > 0 && countFrom(depths, usualMaxDepth + 1) == 0) {
    checks.maxDepth = usualMaxDepth;
    checks.isMaxDepthAssumed = true;
  }
  if (checks.maxDepth) checks.atMaxDepth = countFrom(depths, *checks.maxDepth);
}

/// How long a chain takes to reach the median log density of its second half, if it starts far below all of
/// that half. Diagnostics of ranks overlook a few such draws, although they can ruin a mean and an sd.
std::size_t drawsOnTheWayIn(std::span<const double> logDensity) {
  constexpr std::size_t leastSettled = 10;
  constexpr double leastGap = 10;
  std::vector<double> settled(logDensity.begin() + std::ssize(logDensity) / 2, logDensity.end());
  std::erase_if(settled, [](double value) { return !std::isfinite(value); });
  if (settled.size() < leastSettled) return 0;
  const auto [lowest, highest] = std::ranges::minmax(settled);
  if (!(logDensity.front() < lowest - std::max(leastGap, highest - lowest))) return 0;
  const auto median = settled.begin() + std::ssize(settled) / 2;
  std::ranges::nth_element(settled, median);
  const auto arrival = std::ranges::find_if(logDensity, [&](double value) { return value >= *median; });
  return static_cast<std::size_t>(arrival - logDensity.begin());
}

}  // namespace

double bfmi(std::span<const double> energy) {
  if (energy.size() < 3) return undefined;
  const auto [lowest, highest] = std::ranges::minmax(energy);
  // On a scale of its own range, the squares neither overflow nor vanish.
  const auto scaled = [low = lowest, range = highest - lowest](double value) {
    return (value - low) / range;
  };
  double mean = 0;
  for (const double value : energy) mean += scaled(value) / static_cast<double>(energy.size());
  double changes = 0;
  double squares = 0;
  for (std::size_t i = 0; i < energy.size(); ++i) {
    squares += std::pow(scaled(energy[i]) - mean, 2);
    if (i > 0) changes += std::pow(scaled(energy[i]) - scaled(energy[i - 1]), 2);
  }
  return changes / squares;
}

SamplerChecks checkSampler(const trace::Trace& trace, const trace::Selection& selection) {
  if (auto approximation = trace::approximationOf(trace)) return {.approximation = std::move(approximation)};
  std::vector<trace::DrawSlice> slices = equalSlices(trace, selection);
  if (slices.empty()) return {};
  std::size_t length = trace.posterior().lengths[slices.front().chain];
  for (const trace::DrawSlice& slice : slices)
    length = std::min(length, trace.posterior().lengths[slice.chain]);
  length -= slices.front().first;
  for (trace::DrawSlice& slice : slices) slice = {slice.chain, slice.first, length};

  SamplerChecks checks{.transitions = slices.size() * length};
  checks.divergences = countFrom(readStatistic(trace, trace::divergingStatistic, slices), 1);
  checkDepth(trace, slices, checks);
  for (const trace::DrawSlice& slice : slices) {
    const double figure = bfmi(readStatistic(trace, trace::energyStatistic, {&slice, 1}));
    if (!std::isnan(figure)) checks.energies.push_back({chainId(trace, slice.chain), figure});
    if (const std::size_t early = drawsOnTheWayIn(readStatistic(trace, "lp", {&slice, 1})); early > 0)
      checks.neededBurn = std::max(checks.neededBurn, slice.first + early);
  }
  return checks;
}

}  // namespace credence::stats
