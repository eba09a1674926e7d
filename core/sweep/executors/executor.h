#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/sweep/folder/journal.h"
#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/search/pilot.h"

namespace credence::sweep {

/// What an executor works on. It must outlive the executor.
struct Assignment {
  const SweepInfo& sweep;
  const Spec& spec;
  Ledger& ledger;
  Pilot& pilot;
  std::filesystem::path workerProgram;           ///< credence-cli.
  std::function<void(const std::string&)> warn;  ///< May be empty.

  /// 0 if nobody has set one.
  [[nodiscard]] std::uint64_t cap() const {
    return sweep.placement.maxConcurrent != 0 ? sweep.placement.maxConcurrent : spec.maxConcurrent();
  }
};

/// Has the trials that are not settled run somewhere, in order. To add one, name it in Placement and make it
/// in scheduler.cpp.
class Executor {
public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Starts what there is room for, waits a moment and takes in what has ended. False once nothing is left.
  virtual bool advance(const std::stop_token& stop) = 0;
  /// Ends every live trial.
  virtual void cancel() = 0;

  [[nodiscard]] virtual std::vector<std::uint64_t> running() const = 0;
  /// What holds the trials up, if anything does.
  [[nodiscard]] virtual std::string note() const { return {}; }
  /// Whether all that has been started would go on without this process.
  [[nodiscard]] virtual bool canDetach() const { return false; }
};

std::unique_ptr<Executor> makeLocalExecutor(Assignment assignment);
/// Takes over the job arrays that the folder lists.
std::unique_ptr<Executor> makeSlurmExecutor(Assignment assignment);

}  // namespace credence::sweep
