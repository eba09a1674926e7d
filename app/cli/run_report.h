#pragma once

#include <functional>

#include "app/cli/command.h"
#include "core/run/sample.h"

// What sample and resume share.
namespace credence::cli {

/// ", 12 s left"; empty for a negative time.
std::string describeTimeLeft(double seconds);

void declareThreads(Options& options, std::size_t& threads);

/// Calls `work` with a progress bar on a terminal, and prints how the run ended.
ExitStatus watchRun(const Context& context, std::size_t threads,
                    const std::function<run::RunInfo(const run::Control&)>& work);

}  // namespace credence::cli
