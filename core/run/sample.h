#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "core/run/folder/run_info.h"
#include "core/run/inputs.h"

// Sampling into a run folder, on the calling thread and the chains' own.
namespace credence::run {

struct NewRun {
  InputFiles inputs{};
  /// Initial values in Stan's JSON: none, one file for all chains, or one for each.
  std::vector<std::filesystem::path> initialValues{};
  Settings settings{};
  std::filesystem::path folder{};
  bool overwrite = false;  ///< Replace a run that is already in the folder.
  /// What loadInputs gave for `inputs`, so that they need not be read again. May be null.
  const Inputs* loaded = nullptr;
  bool isTrial = false;  ///< A sweep has chosen the folder, among its own files.
};

/// How a run is carried out and watched. None of it changes the draws.
struct Control {
  std::size_t threads = 0;  ///< 0 means one per available core.
  std::stop_token stop{};
  std::function<void(const RunInfo&)> progress{};  ///< Each time that the folder has been brought up to date.
  std::function<void(std::string_view)> print{};   ///< Each line that the program prints, one at a time.
};

/// The device failed while sampling. The run keeps its draws, and can be resumed on any device.
struct DeviceFailedInRun : device::DeviceError {
  DeviceFailedInRun(const DeviceError& cause, std::filesystem::path run)
      : DeviceError(cause), folder(std::move(run)) {}

  std::filesystem::path folder;
};

/// Returns the run as Finished or Stopped. Bad input throws Error, and an early stop Cancelled, with nothing
/// changed on disk. A failure while sampling is recorded in the folder, which keeps its draws, and is thrown.
RunInfo startRun(const NewRun& request, const Control& control = {});

/// Continues a run from its checkpoints, to `draws` per chain if that is given, with the draws that an
/// unbroken run would have made. `goal` and `device` replace its own. Ends as startRun does.
RunInfo resumeRun(const std::filesystem::path& folder, std::optional<std::size_t> draws = {},
                  const Control& control = {}, const std::optional<Goal>& goal = {},
                  const std::optional<std::string>& device = {});

}  // namespace credence::run
