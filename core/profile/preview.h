#pragma once

#include "core/profile/subject.h"

namespace credence::profile {

/// One element of a subject's draws as a histogram, and the density that it should follow.
struct Preview {
  std::size_t elements = 0;  ///< How many there are to choose from.
  std::size_t draws = 0;
  bool isDiscrete = false;
  double first = 0;  ///< Where the first bin starts.
  double binWidth = 1;
  std::vector<double> heights{};  ///< The share of all draws, per unit.
  double shareOutside = 0;        ///< Far tails are left out, so that the rest can be seen.
  /// Both are empty for an element of a vector whose own law has no closed form here.
  std::vector<double> points{};
  std::vector<double> densities{};
};

/// The draws are the same for the same parameters. `element` counts from 0; past the end means the last.
/// Throws Error for parameters that are not allowed.
Preview preview(const Subject& subject, std::size_t element);

}  // namespace credence::profile
