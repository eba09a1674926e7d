#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace credence::stats {

/// The rising positions of the values that a line plot `columns` pixels wide needs to look the same: for each
/// column the lowest, the highest and one non-finite value, besides both ends and every position in `keep`.
std::vector<std::size_t> thinForDisplay(std::span<const double> values, std::size_t columns,
                                        std::span<const std::size_t> keep = {});

}  // namespace credence::stats
