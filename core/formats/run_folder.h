#pragma once

#include <filesystem>

#include "core/trace/trace.h"

namespace credence::formats {

/// Adds the program, the settings and the warnings that a run folder keeps beside its trace to the trace's
/// attributes, so that an export takes them along. What cannot be read is a warning: the draws matter more.
void addRunRecord(const std::filesystem::path& folder, trace::Trace& trace);

}  // namespace credence::formats
