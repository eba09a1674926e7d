#pragma once

#include <filesystem>
#include <stop_token>

#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/trials/preparations.h"

namespace credence::sweep {

/// Samples one trial and returns its metrics. If its draws are to be kept, its folder becomes an ordinary
/// run; otherwise nothing is written. Throws Error, and Cancelled.
Json runModelTrial(const SweepInfo& sweep, const Spec& spec, const Variant& variant,
                   Preparations& preparations, const run::Control& control);

/// Whether `folder` is a run by the sweep's own version, with the very data that this one gives the trial.
bool keptTheSameData(const SweepInfo& sweep, const Variant& variant, const std::filesystem::path& folder);

/// Makes the run folder of a trial whose draws were not kept, and returns it. The seed is the same, so the
/// draws are those that its metrics came from.
std::filesystem::path recoverDraws(const std::filesystem::path& sweepFolder, std::string_view trial,
                                   const std::stop_token& stop);

}  // namespace credence::sweep
