#include "core/stats/divergences.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/stats/ordering.h"
#include "core/stats/series.h"

namespace credence::stats {
namespace {

constexpr std::size_t mostShown = 4;
constexpr std::size_t mostOfOneVariable = 2;

/// By Fisher's method on the shares of draws that lie further to a side, with Chernoff's bound for its
/// p-value.
Separation separate(std::span<const double> values, std::span<const std::size_t> divergent) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return {};
  Sorter sorter;
  const std::span<const Ranked> sorted = sorter(values);
  const auto total = static_cast<double>(sorted.size());
  const auto count = static_cast<double>(divergent.size());
  std::array<double, 3> surprise{};
  for (const std::size_t draw : divergent) {
    const auto equal = std::ranges::equal_range(sorted, values[draw], {}, &Ranked::value);
    const double low = static_cast<double>(equal.end() - sorted.begin()) / total;
    const double high = static_cast<double>(sorted.end() - equal.begin()) / total;
    const std::array shares{low, high, std::min(1.0, 2 * std::max(low, high) - 1)};
    for (std::size_t side = 0; side < shares.size(); ++side)
      surprise.at(side) -= std::log(shares.at(side)) / count;
  }
  const auto* most = std::ranges::max_element(surprise);
  return {.side = static_cast<Separation::Side>(most - surprise.begin()),
          .evidence = *most > 1 ? count * (*most - 1 - std::log(*most)) : 0};
}

}  // namespace

std::vector<Separation> separateDivergences(const trace::Trace& trace, trace::Selection selection,
                                            const WorkOptions& work) {
  selection.thin = 1;
  const std::vector<trace::DrawSlice> slices = equalSlices(trace, selection);
  const std::vector<double> flags = readStatistic(trace, trace::divergingStatistic, slices);
  // A chain that lingers diverges again and again in one place, which is one piece of evidence.
  const auto count =
      static_cast<std::size_t>(std::ranges::count_if(flags, [](double flag) { return flag > 0; }));
  std::vector<std::size_t> divergent;
  for (std::size_t i = 0, quietUntil = 0; i < flags.size(); ++i) {
    if (!(flags[i] > 0)) continue;
    if (i >= quietUntil) divergent.push_back(i);
    quietUntil = i + 2 + flags.size() / count / 4;
  }
  if (divergent.empty()) return {};
  const std::vector<trace::ElementRange> ranges =
      trace::selectElements(trace.posterior(), selection.patterns);
  std::vector<Separation> all(countElements(ranges));
  forEachSeries(ranges, slices, {work.threads, work.stop}, [&](const ElementSeries& series) {
    Separation& one = all[series.row] = separate(series.values, divergent);
    one.variable = series.variable.name;
    one.label = series.variable.label(series.element);
  });

  const auto atEnd = [](const Separation& one) {
    return one.side == Separation::Side::Middle ? 0 : one.evidence;
  };
  if (all.empty()) return {};
  const double least =
      std::max(std::log(20.0 * static_cast<double>(all.size())), atEnd(std::ranges::max(all, {}, atEnd)) / 3);
  for (Separation& one : all) one.isClear = atEnd(one) > least;
  std::ranges::stable_sort(all, std::greater(),
                           [](const Separation& one) { return std::pair(one.isClear, one.evidence); });
  std::vector<Separation> shown;
  for (std::map<std::string, std::size_t> counts; Separation & one : all) {
    if (shown.size() < mostShown && ++counts[one.variable] <= mostOfOneVariable)
      shown.push_back(std::move(one));
  }
  return shown;
}

}  // namespace credence::stats
