#include "core/stats/ordering.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/base/error.h"

namespace credence::stats {
namespace {

/// With fewer values, clearing and summing the counts costs more than comparing.
constexpr std::size_t fewestForRadix = 64;
constexpr unsigned digitBits = 11;
constexpr unsigned digits = 3;
constexpr unsigned positionBits = 64 - digits * digitBits;
constexpr std::uint64_t positionMask = (std::uint64_t{1} << positionBits) - 1;

/// An integer that sorts as the double does.
std::uint64_t orderedBits(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value);
  return static_cast<std::uint64_t>(bits ^ ((bits >> 63) | std::numeric_limits<std::int64_t>::min()));
}

std::size_t digitOf(std::uint64_t key, unsigned digit) {
  return (key >> (positionBits + digit * digitBits)) & ((1U << digitBits) - 1);
}

double typicalValue(std::span<const double> values) {
  std::array three{values.front(), values[values.size() / 2], values.back()};
  std::ranges::sort(three);
  return std::isfinite(three[1]) ? three[1] : 0;
}

double normalQuantile(double probability) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, InDoubles());
}

}  // namespace

// A radix sort on the leading bits, measured from a typical value so that an offset does not use them up. The
// few values that share those bits are then compared.
std::span<Ranked> Sorter::operator()(std::span<const double> values) {
  const std::size_t count = values.size();
  CREDENCE_ASSERT(count <= positionMask);
  if (count == 0) return {};
  sorted_.resize(count);
  if (count < fewestForRadix) {
    for (std::size_t i = 0; i < count; ++i) sorted_[i] = {values[i], static_cast<std::uint32_t>(i)};
    std::ranges::sort(sorted_, {}, &Ranked::value);
    return sorted_;
  }
  keys_.resize(count);
  spare_.resize(count);

  const double centre = typicalValue(values);
  std::array<std::array<std::uint32_t, 1U << digitBits>, digits> starts{};
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t key = (orderedBits(values[i] - centre) & ~positionMask) | i;
    keys_[i] = key;
    for (unsigned digit = 0; digit < digits; ++digit) ++starts[digit][digitOf(key, digit)];
  }
  for (unsigned digit = 0; digit < digits; ++digit) {
    auto& next = starts[digit];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});
    for (const std::uint64_t key : keys_) spare_[next[digitOf(key, digit)]++] = key;
    keys_.swap(spare_);
  }

  for (std::size_t i = 0; i < count; ++i) {
    const auto position = static_cast<std::uint32_t>(keys_[i] & positionMask);
    sorted_[i] = {values[position], position};
  }
  for (std::size_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && (keys_[end] ^ keys_[first]) <= positionMask) ++end;
    if (end - first == 1) continue;
    const auto run = std::span(sorted_).subspan(first, end - first);
    if (!std::ranges::is_sorted(run, {}, &Ranked::value)) std::ranges::sort(run, {}, &Ranked::value);
  }
  return sorted_;
}

double quantile(std::span<const Ranked> sorted, double probability) {
  CREDENCE_ASSERT(!sorted.empty());
  if (sorted.size() == 1) return sorted.front().value;
  // Rounded in the same steps as ArviZ's, since tail ESS counts the draws at or below the result.
  const auto count = static_cast<double>(sorted.size());
  const double rank = count * probability + (1 - probability);
  const double below = std::floor(std::clamp(rank, 1.0, count - 1));
  const double weight = std::clamp(rank - below, 0.0, 1.0);
  const double low = sorted[static_cast<std::size_t>(below) - 1].value;
  const double high = sorted[static_cast<std::size_t>(below)].value;
  if (low == high || weight == 0) return low;
  if (weight == 1) return high;
  return std::clamp((1 - weight) * low + weight * high, low, high);
}

NormalScores::NormalScores(std::size_t count)
    : byHalfRank_(2 * count, std::numeric_limits<double>::quiet_NaN()) {}

void NormalScores::operator()(std::span<const Ranked> sorted, std::span<double> scores) {
  const std::size_t count = sorted.size();
  CREDENCE_ASSERT(2 * count == byHalfRank_.size() && count == scores.size());
  for (std::size_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && sorted[end].value == sorted[first].value) ++end;
    double& score = byHalfRank_[first + end];
    if (std::isnan(score)) {
      const double rank = static_cast<double>(first + end + 1) / 2;
      score = normalQuantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    }
    for (std::size_t i = first; i < end; ++i) scores[sorted[i].position] = score;
  }
}

}  // namespace credence::stats
