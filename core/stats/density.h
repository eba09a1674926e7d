#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/stats/intervals.h"

namespace credence::stats {

struct Density {
  std::vector<double> x{};  ///< Rising. Empty if no value is finite, and one point for a constant.
  std::vector<double> y{};

  [[nodiscard]] bool isSpike() const { return x.size() == 1; }
};

/// The ends of the finite values, less any strays so far out that the rest would look like a spike. At least
/// 95% of the values stay inside. Both are NaN if no value is finite.
Interval coreRange(std::span<const double> values);

/// A Gaussian kernel estimate that stays within `limits`, by default the outermost values. It is reflected at
/// a limit that the values come near, and else fades out. Values beyond the limits take their share of the
/// mass with them; non-finite ones are ignored.
Density estimateDensity(std::span<const double> values, std::optional<Interval> limits = {});

}  // namespace credence::stats
