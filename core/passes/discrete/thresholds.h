#pragma once

// Terms that take one value below some state of a variable and another from there on, as at a change point.
// T of them over T states sum in two running totals, and not in T^2 steps.

#include <vector>

#include "core/ir/recorder.h"

namespace credence::passes::discrete {

/// With fewer states or terms, the plain sum is as quick.
inline constexpr std::size_t fewestThresholds = 16;

struct Threshold {
  ir::Cell below;
  ir::Cell above;
  std::size_t state;  ///< The first that has `above`; one past the last if the term never changes.
};

/// Their sum in each state.
void sumThresholds(std::span<const Threshold> terms, ir::Recorder& recorder, std::span<ir::Cell> sum);

/// Whether each run of `states` entries changes at most once, and rules out no state.
bool hasThresholds(ir::Cells table, std::size_t states);

/// The sum of such tables, which are all over one scope.
void sumThresholds(std::span<const ir::Cells> tables, std::size_t states, ir::Recorder& recorder,
                   std::span<ir::Cell> sum);

}  // namespace credence::passes::discrete
