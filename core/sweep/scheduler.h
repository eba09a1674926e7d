#pragma once

// Starting, resuming and stopping sweeps, on the calling thread.

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {

/// Checks what the spec is to run, with its files found from `directory`, and returns all warnings. Throws
/// KeyError. A command for a cluster may be one that only the nodes have, hence `kind`.
std::vector<std::string> checkRunnable(const Spec& spec, const std::filesystem::path& directory,
                                       Placement::Kind kind = Placement::Kind::Local,
                                       const std::stop_token& stop = {});

struct Control {
  std::filesystem::path workerProgram{};  ///< credence-cli.
  std::stop_token stop{};
  bool detaches = false;  ///< Return once the jobs are in the cluster's queue.
  std::function<void(const SweepInfo&)> progress{};
  std::function<void(const std::string&)> warn{};
};

struct NewSweep {
  std::filesystem::path specFile{};
  std::filesystem::path folder{};
  Placement placement{};
  bool overwrite = false;  ///< Replace a sweep that is already in the folder.
  /// In place of a file: a spec whose paths are absolute, and the files that it names.
  std::string text{};
  std::vector<std::filesystem::path> namedFiles{};
};

/// Returns the sweep as Finished, Stopped or Detached. Bad input throws Error with nothing changed on disk. A
/// later failure is recorded in the folder and thrown; a trial's failure is only recorded.
SweepInfo startSweep(const NewSweep& request, const Control& control);

struct Resumption {
  bool retriesFailures = false;
  /// Changes the placement that the sweep had.
  std::function<void(Placement&)> adjust{};
};

/// Ends any local trial that outlived its scheduler, takes over any jobs on the cluster, and runs the rest.
SweepInfo resumeSweep(const std::filesystem::path& folder, const Resumption& resumption,
                      const Control& control);

/// For a sweep with no scheduler: ends the trials and jobs that it left. False if it can have left none.
bool stopAbandonedSweep(const std::filesystem::path& folder);

}  // namespace credence::sweep
