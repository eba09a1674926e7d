#pragma once

#include <span>

#include "core/base/parallel.h"
#include "core/formats/arrays/zarr/trace_writer.h"
#include "core/run/settings.h"
#include "core/trace/trace.h"

// Sampling until the estimates are precise enough.
namespace credence::run {

/// Throws Error for a pattern of the goal that matches none of the variables that are saved.
void requireGoalVariables(const Goal& goal, std::span<const formats::TraceColumn> saved);

/// The draws alone decide it, so a run that is killed goes the same way.
struct GoalOutcome {
  std::size_t draws = 0;    ///< For each chain to go on to. No more than it has if the run is to end.
  std::string shortfall{};  ///< A warning for a run that ends here; empty if the goal is met.
};

/// Of a trace that has all the draws that the settings ask for. Throws Error, and Cancelled.
GoalOutcome pursueGoal(const trace::Trace& trace, const Settings& settings, const WorkOptions& work);

}  // namespace credence::run
