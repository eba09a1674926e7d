#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace credence::stats {

/// Bins of one width, side by side.
struct Bins {
  double firstCentre = 0;
  double width = 1;
  std::size_t count = 0;

  [[nodiscard]] double centre(std::size_t bin) const {
    return firstCentre + static_cast<double>(bin) * width;
  }
};

/// Whether there are finite values, and all are whole numbers that are too small to be whole by rounding.
bool areWhole(std::span<const double> values);

/// At most `most` bins that hold every finite value; none if there is no such value. Their number follows
/// Freedman and Diaconis's rule, and is at least Sturges's. For `whole` numbers each bin holds equally many
/// of them, and one if `most` allows.
Bins chooseBins(std::span<const double> values, bool whole, std::size_t most);

/// The share of the finite values that is in each bin.
std::vector<double> sharesIn(const Bins& bins, std::span<const double> values);

/// For each chain, the share of its draws whose rank among all chains falls in each of `bins` equal parts.
/// Tied draws are spread evenly over their ranks. `values` holds one chain after another; empty if one is
/// NaN.
std::vector<std::vector<double>> rankShares(std::span<const double> values, std::size_t chains,
                                            std::size_t bins);

}  // namespace credence::stats
