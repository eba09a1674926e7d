#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "app/cli/command.h"
#include "core/sweep/scheduler.h"

// What the sweep commands print.
namespace credence::cli {

/// How the sweep stands, and up to `mostRows` of its trials.
std::string describeSweep(const std::filesystem::path& folder, std::size_t mostRows);

/// Calls `work` with a progress line on a terminal, and prints how the sweep ended.
ExitStatus watchSweep(const Context& context, const std::filesystem::path& folder, bool detaches,
                      const std::function<sweep::SweepInfo(const sweep::Control&)>& work);

}  // namespace credence::cli
