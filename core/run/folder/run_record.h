#pragma once

#include <filesystem>

#include "core/base/files.h"
#include "core/run/folder/run_info.h"

// run.json.
namespace credence::run {

/// Version 2 adds `observed` and `prior_only`, version 3 the method, its goal and reparameterisation, and
/// version 4 the device.
inline constexpr int runFormatVersion = 4;

/// With the status as recorded. Throws Error if the file is missing, damaged or of a newer format.
RunInfo readRecord(const std::filesystem::path& folder);

void writeRecord(const RunInfo& run, Durability durability = Durability::Process);

}  // namespace credence::run
