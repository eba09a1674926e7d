#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace credence::stats {

/// The rising positions of the points that a scatter plot needs to look the same: about `most` evenly spaced
/// ones, the extremes, and every point that lies apart from those.
std::vector<std::size_t> thinForDisplay(std::span<const double> x, std::span<const double> y,
                                        std::size_t most);

}  // namespace credence::stats
