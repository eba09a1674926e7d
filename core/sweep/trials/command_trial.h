#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "core/sweep/search/pruner.h"
#include "core/sweep/trials/trial.h"

namespace credence::sweep {

/// Throws KeyError for a placeholder that names nothing in the space. With `directory`, also for a program
/// that cannot be found from there.
void checkCommand(const Part& part, const std::filesystem::path* directory,
                  std::vector<std::string>& warnings);

/// The command with the trial's values in it. Braces around anything but a path of the space stay as they
/// are. Throws Error for a path that only other trials have.
std::vector<std::string> commandOf(const Variant& variant);

/// Runs the command in `directory`, and keeps its output in `folder` and the last of each thing that it
/// reported in `metrics`. Throws Error if it fails, and Cancelled. It ends every descendant of this process,
/// so it is for a worker only. Returns Done, or Pruned if `pruner`, which may be null, ended it.
TrialStatus runCommandTrial(const Variant& variant, const std::filesystem::path& directory,
                            const std::filesystem::path& folder, const std::stop_token& stop, Pruner* pruner,
                            Json& metrics);

/// Each report of the command trial in `folder`, so far.
std::vector<Json> readReports(const std::filesystem::path& folder);

}  // namespace credence::sweep
