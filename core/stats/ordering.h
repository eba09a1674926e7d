#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace credence::stats {

struct Ranked {
  double value;
  std::uint32_t position;
};

/// Sorts values with their positions, several times faster than a comparison sort. It keeps its memory.
class Sorter {
public:
  /// No value may be NaN. The result lasts until the next call, and may be overwritten.
  std::span<Ranked> operator()(std::span<const double> values);

private:
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint64_t> spare_;
  std::vector<Ranked> sorted_;
};

/// Interpolates linearly between neighbours, as R's and NumPy's defaults do. Between equal values it is
/// exact.
double quantile(std::span<const Ranked> sorted, double probability);

/// Replaces values by the normal quantiles of their ranks, with Blom's offset of 3/8 and average ranks for
/// ties.
class NormalScores {
public:
  explicit NormalScores(std::size_t count);

  /// Writes each score to `scores` at its value's position.
  void operator()(std::span<const Ranked> sorted, std::span<double> scores);

private:
  std::vector<double> byHalfRank_;  ///< NaN until it is needed.
};

}  // namespace credence::stats
