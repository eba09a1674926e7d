#pragma once

// A run folder as others see it while it is written or afterwards. See docs/reference/formats.md.
//
// A folder becomes a run with its run.json, and only once the program, the data and the starting points have
// been accepted. Until then a failure is on the standard error of `credence-cli sample`, and nothing is on
// disk.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/traces/run_folder.h"
#include "core/run/chains/progress.h"
#include "core/run/settings.h"

namespace credence::run {

namespace files = formats::run_files;

inline constexpr std::size_t mostNoteBytes = 65536;

enum class Status : std::uint8_t {
  Running,
  Finished,
  Stopped,
  Failed,
  Interrupted,  ///< Recorded as running, but no process holds the lock.
};

/// In lower case: `running`.
std::string_view toString(Status status);

struct RunInfo {
  std::filesystem::path folder{};
  Status status = Status::Running;
  std::string error{};  ///< Why it failed.
  Settings settings{};
  std::filesystem::path programFile{};             ///< Absolute; where the program was read from.
  std::vector<std::filesystem::path> dataFiles{};  ///< Likewise.
  std::int64_t started = 0;                        ///< Milliseconds since 1970, UTC.
  std::string credenceVersion{};
  /// Each that has worked on the run, in order: "cpu", or a name, a comma and a description.
  std::vector<std::string> devices{};
  /// Those of the warnings that a resumed run could not find again, such as of rows that were dropped.
  std::vector<std::string> inputWarnings{};
  Progress progress{};  ///< Renewed about four times a second, after the draws that it counts.
  std::string note{};   ///< The user's own words about the run.

  /// False for the stand-in of a run whose record could not be read.
  [[nodiscard]] bool hasRecord() const { return !programFile.empty(); }
};

bool isRunFolder(const std::filesystem::path& folder);

/// Where a run keeps the initial values of the chain at `index`.
std::filesystem::path initialValuesFile(const std::filesystem::path& folder, std::size_t index);
/// Those that the run has: none, one for all chains, or one for each.
std::vector<std::filesystem::path> keptInitialValues(const std::filesystem::path& folder);

/// Empty if there is none. Throws Error if it cannot be read.
std::string readNote(const std::filesystem::path& folder);

/// Reads two small files and tests the lock, so it suits polling. Throws Error if the folder is no run, is
/// damaged or has a newer format.
RunInfo readRun(const std::filesystem::path& folder);

/// The run folders in `directory` and up to `depth` levels below it, newest first. A run that cannot be read
/// is listed as Failed, with the reason.
std::vector<RunInfo> listRuns(const std::filesystem::path& directory, int depth = 3);

/// `directory/stem-N`, with N above that of any such name there. Creates nothing.
std::filesystem::path nextRunFolder(const std::filesystem::path& directory, std::string_view stem);

/// Asks the process that writes the folder to stop, and returns at once; false if there is none.
bool requestStop(const std::filesystem::path& folder);

struct ShownTrace {
  std::filesystem::path path;
  bool isPreview = false;
};

/// The trace to plot now: trace.zarr once every chain has a draw, and before that preview.zarr if it exists.
///
/// The preview shows chains moving during a long warm-up, whether or not warm-up is kept. It is an ordinary
/// trace whose `posterior` holds the parameters at some warm-up iterations, picked by the clock and numbered
/// by the statistic `iteration`. It is no sample of the posterior, and it is removed when the run finishes.
ShownTrace traceToShow(const RunInfo& run);

}  // namespace credence::run
