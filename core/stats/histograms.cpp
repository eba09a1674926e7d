#include "core/stats/histograms.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "core/stats/ordering.h"

namespace credence::stats {

bool areWhole(std::span<const double> values) {
  const auto isFinite = [](double value) { return std::isfinite(value); };
  return std::ranges::any_of(values, isFinite) && std::ranges::all_of(values, [&](double value) {
           return !isFinite(value) || (std::abs(value) < 1e12 && value == std::floor(value));
         });
}

Bins chooseBins(std::span<const double> values, bool whole, std::size_t most) {
  std::vector<double> finite;
  std::ranges::copy_if(values, std::back_inserter(finite), [](double value) { return std::isfinite(value); });
  if (finite.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(finite);
  const double halfRange = highest / 2 - lowest / 2;
  if (halfRange < std::numeric_limits<double>::min())
    return {lowest, std::max(1.0, std::abs(lowest) * 1e-6), 1};
  const auto limit = static_cast<double>(most);
  if (whole) {
    const double width = std::floor(halfRange / limit * 2) + 1;
    return {lowest + (width - 1) / 2, width,
            std::min(most, static_cast<std::size_t>(halfRange / width * 2) + 1)};
  }
  const auto nth = [&](std::size_t n) {
    std::nth_element(finite.data(), &finite[n], finite.data() + finite.size());
    return finite[n];
  };
  const double lowerQuartile = nth(finite.size() / 4);
  const double halfSpread = nth(3 * finite.size() / 4) / 2 - lowerQuartile / 2;
  const auto size = static_cast<double>(finite.size());
  const double wanted = std::max(halfRange / halfSpread * std::cbrt(size) / 2, std::log2(size) + 1);
  const double count = std::min(std::ceil(wanted), limit);
  const double width = halfRange / count * 2;
  return {lowest + width / 2, width, static_cast<std::size_t>(count)};
}

std::vector<double> sharesIn(const Bins& bins, std::span<const double> values) {
  std::vector<double> shares(bins.count);
  double total = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || shares.empty()) continue;
    ++total;
    const double place = (value / 2 - bins.firstCentre / 2) / (bins.width / 2) + 0.5;
    // The extremes lie on the outer edges, give or take rounding.
    const auto last = static_cast<double>(bins.count - 1);
    if (place > -1e-3 && place < last + 1 + 1e-3)
      ++shares[static_cast<std::size_t>(std::clamp(place, 0.0, last))];
  }
  for (double& share : shares) share /= std::max(total, 1.0);
  return shares;
}

std::vector<std::vector<double>> rankShares(std::span<const double> values, std::size_t chains,
                                            std::size_t bins) {
  if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return {};
  Sorter sorter;
  const std::span<const Ranked> sorted = sorter(values);
  const std::size_t draws = values.size() / chains;
  const double binsPerRank = static_cast<double>(bins) / static_cast<double>(values.size());
  std::vector<std::vector<double>> shares(chains, std::vector<double>(bins));
  for (std::size_t first = 0, end = 1; first < sorted.size(); first = end++) {
    while (end < sorted.size() && sorted[end].value == sorted[first].value) ++end;
    const double from = static_cast<double>(first) * binsPerRank;
    const double to = static_cast<double>(end) * binsPerRank;
    for (auto bin = static_cast<std::size_t>(from); bin < bins && static_cast<double>(bin) < to; ++bin) {
      const double overlap =
          std::min(to, static_cast<double>(bin + 1)) - std::max(from, static_cast<double>(bin));
      const double share = overlap / (to - from) / static_cast<double>(draws);
      for (std::size_t i = first; i < end; ++i) shares[sorted[i].position / draws][bin] += share;
    }
  }
  return shares;
}

}  // namespace credence::stats
