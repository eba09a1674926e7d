#pragma once

#include <filesystem>
#include <string>

#include "core/trace/trace.h"

// ArviZ's layout in Zarr v2. These are the members of a TraceFormat.
namespace credence::formats::zarr {

bool detectTrace(const std::filesystem::path& path);
trace::Trace openTrace(const std::filesystem::path& path);
std::string traceRevision(const std::filesystem::path& path);

}  // namespace credence::formats::zarr
