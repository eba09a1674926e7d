#pragma once

#include <functional>

#include "app/cli/command.h"
#include "core/run/sample.h"

// What sample, optimize and resume share.
namespace credence::cli {

/// ", 12 s left"; empty for a negative time.
std::string describeTimeLeft(double seconds);

void declareThreads(Options& options, std::size_t& threads);

/// --target-ess and its fellows.
void declareGoal(Options& options, run::Goal& goal);
/// Throws UsageError for a setting that is out of range, or a limit on a goal that is not set.
void requireUsable(const run::Settings& settings);

/// The options of a new run that every method takes, but for its folder.
void declareStart(Options& options, run::NewRun& request, std::optional<std::uint64_t>& seed);

/// Calls `work` with a progress bar on a terminal, and prints how the run ended.
ExitStatus watchRun(const Context& context, std::size_t threads,
                    const std::function<run::RunInfo(const run::Control&)>& work);

}  // namespace credence::cli
