#pragma once

#include "core/analysis/fit.h"
#include "core/trace/selection.h"

namespace credence::analysis {

/// The draws of one element of a parameter, as the sampler's space has them.
struct Unconstrained {
  std::string variable{};
  std::size_t element = 0;
  /// One slice after another. Empty if that is its own scale, or if it is no parameter or, like an element of
  /// a simplex, has no coordinate of its own.
  std::vector<double> values{};
};

/// Fills in their values. A draw that rounding has put on a bound gives NaN. Throws Error, and Cancelled.
void unconstrainDraws(const Fit& fit, std::span<Unconstrained> elements,
                      std::span<const trace::DrawSlice> slices, const std::stop_token& stop);

}  // namespace credence::analysis
