#pragma once

// A sweep's folder as others see it, while it is written or afterwards. See docs/reference/formats.md.

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/output/sweep_files.h"
#include "core/sweep/spec/spec.h"

namespace credence::sweep {

inline constexpr int sweepFormatVersion = 2;

namespace files = formats::sweep_files;

/// Where trials run. None of it changes their results.
struct Placement {
  enum class Kind : std::uint8_t { Local, Slurm };
  static constexpr std::array<std::string_view, 2> names{"local", "slurm"};

  Kind kind = Kind::Local;
  std::uint64_t maxConcurrent = 0;  ///< In place of the spec's, unless it is 0.
  std::uint64_t cpus = 0;           ///< For each trial. 0 leaves it to the executor.
  // For sbatch, in its own notation. Empty means the cluster's default.
  std::string partition{};
  std::string time{};
  std::string memory{};
  std::vector<std::string> sbatchOptions{};
};

enum class Status : std::uint8_t {
  Running,
  Finished,  ///< Every trial has ended, or a limit of the spec is reached.
  Stopped,
  Failed,
  Interrupted,  ///< Recorded as running, but no process holds the lock.
  Detached,     ///< It has jobs on a cluster, and no process watches them.
};

std::string_view toString(Status status);

struct SweepInfo {
  std::filesystem::path folder{};
  Status status = Status::Running;
  std::string error{};
  std::filesystem::path specFile{};  ///< Absolute. Commands run in its folder.
  std::uint64_t specFingerprint = 0;
  /// From each file that the spec names to its copy, relative to the folder.
  std::map<std::string, std::string> inputs{};
  Placement placement{};
  std::int64_t started = 0;  ///< Milliseconds since 1970, UTC.
  std::string credenceVersion{};

  std::uint64_t count = 0;
  std::uint64_t done = 0;  ///< Or pruned.
  std::uint64_t failed = 0;
  std::vector<std::uint64_t> running{};
  double seconds = 0;       ///< On the clock, added up over resumes.
  double secondsLeft = -1;  ///< Negative if unknown.
  std::string note{};       ///< What holds the sweep up, such as a queue, or what ended it early.

  [[nodiscard]] double fraction() const;
};

bool isSweepFolder(const std::filesystem::path& folder);

/// Reads one small file and tests the lock, so it suits polling. Throws Error if the folder is no sweep, is
/// damaged or has a newer format.
SweepInfo readSweep(const std::filesystem::path& folder);
/// The same with the status as recorded.
SweepInfo readState(const std::filesystem::path& folder);
void writeState(const SweepInfo& sweep);

/// The spec that the sweep began with. Throws Error if it has been edited.
Spec readSpecOf(const SweepInfo& sweep);

std::filesystem::path trialFolder(const std::filesystem::path& folder, std::string_view id);

}  // namespace credence::sweep
