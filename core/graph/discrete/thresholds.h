#pragma once

// Terms that take one value below some state of a variable and another from there on, as at a change point.
// T of them over T states sum in two running totals, and not in T^2 steps.

#include <vector>

#include "core/ops/recorder.h"

namespace credence::graph::discrete {

/// With fewer states or terms, the plain sum is as quick.
inline constexpr std::size_t fewestThresholds = 16;

/// Whether each run of `states` entries changes at most once, and rules out no state.
bool hasThresholds(ops::Cells table, std::size_t states);

/// The sum of such tables, which are all over one scope.
void sumThresholds(std::span<const ops::Cells> tables, std::size_t states, ops::Recorder& recorder,
                   std::span<ops::Cell> sum);

}  // namespace credence::graph::discrete
