#pragma once

#include <span>
#include <vector>

#include "core/trace/selection.h"

namespace credence::trace {

/// readSeries into memory that the caller keeps, since a large vector for each block fragments the heap.
void readSeriesInto(std::vector<double>& series, const Variable& variable, array::Range elements,
                    std::span<const DrawSlice> slices);

}  // namespace credence::trace
