#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/stats/ordering.h"

namespace credence::stats {

/// Which credible interval to report.
struct IntervalChoice {
  enum class Kind : std::uint8_t { EqualTailed, HighestDensity };

  Kind kind = Kind::EqualTailed;
  double level = 0.9;  ///< Above 0 and below 1.

  bool operator==(const IntervalChoice&) const = default;
};

struct Interval {
  double lower;
  double upper;
};

/// The highest-density interval is the narrowest one between two draws that holds the level, as in ArviZ.
Interval intervalOf(std::span<const Ranked> sorted, IntervalChoice choice);

/// "90%", "2.5%".
std::string percent(double share);
/// "94% HDI", "90% interval".
std::string describe(IntervalChoice choice);

}  // namespace credence::stats
