#include "core/stats/intervals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace credence::stats {

Interval intervalOf(std::span<const Ranked> sorted, IntervalChoice choice) {
  CREDENCE_ASSERT(!sorted.empty() && choice.level > 0 && choice.level < 1);
  if (choice.kind == IntervalChoice::Kind::EqualTailed) {
    // Rounded, so that a level of 0.9 gives exactly the quantiles at 0.05 and 0.95.
    const auto at = [&](double share) { return quantile(sorted, std::round(share * 1e12) / 1e12); };
    return {at((1 - choice.level) / 2), at((1 + choice.level) / 2)};
  }
  const std::size_t span = std::min(
      sorted.size() - 1, static_cast<std::size_t>(choice.level * static_cast<double>(sorted.size())));
  // Equal ends have no width, even if they are infinite.
  const auto width = [&](std::size_t first) {
    const double low = sorted[first].value;
    const double high = sorted[first + span].value;
    return low == high ? 0 : high / 2 - low / 2;
  };
  std::size_t best = 0;
  for (std::size_t first = 1; first + span < sorted.size(); ++first) {
    if (width(first) < width(best)) best = first;
  }
  return {sorted[best].value, sorted[best + span].value};
}

std::string percent(double share) {
  return fmt::format("{:.6g}%", 100 * share);
}

std::string describe(IntervalChoice choice) {
  return percent(choice.level) + (choice.kind == IntervalChoice::Kind::HighestDensity ? " HDI" : " interval");
}

}  // namespace credence::stats
