#pragma once

// The values that a guided search chose. Each is in the folder before its trial starts, and never changes.

#include "core/sweep/spec/spec.h"

namespace credence::sweep {

void recordSuggestion(const std::filesystem::path& folder, std::uint64_t index, const Json& config);

/// Reads each when it is first wanted. Threads may share it.
Spec::Suggestions suggestionsIn(std::filesystem::path folder);

}  // namespace credence::sweep
