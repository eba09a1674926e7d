#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace credence::stats {

struct DensityOptions {
  bool discrete = false;     ///< The values are integers, so draw bars.
  std::size_t points = 256;  ///< Points on a curve, and the most bars.
  /// Bounds of the support. The curve ends at a bound that the draws come near, and else at the outermost
  /// draw.
  std::optional<double> lower{};
  std::optional<double> upper{};
};

struct Density {
  std::vector<double> x{};  ///< Rising. Empty if no value is finite.
  std::vector<double>
      y{};              ///< On a curve, the density. For a bar, its share of the draws divided by its width.
  double barWidth = 0;  ///< Above 0 for bars centred on `x`. A constant gives one bar of width 1.

  [[nodiscard]] bool isBars() const { return barWidth > 0; }
};

/// A Gaussian kernel estimate that puts no mass beyond the draws or the bounds. Non-finite values are
/// ignored.
Density estimateDensity(std::span<const double> values, const DensityOptions& options = {});

}  // namespace credence::stats
