#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/sweep/process.h"

namespace credence::sweep {

/// Makes this process the parent of any descendant whose own parent ends, so that none can slip away.
void adoptOrphans();

/// Asks every descendant of this process to end, and kills what is left after `grace`. `wait` is called
/// between looks, and should take a few milliseconds. Nearly free if there is none.
void endDescendants(milliseconds grace, const std::function<void()>& wait);

/// The start of an entry for the environment of a sweep's processes. Unlike a process id, it cannot come to
/// mean something else, and a copy of the folder has another.
std::string markOf(const std::filesystem::path& folder, std::int64_t started);

/// Kills the processes with an entry in their environment that starts with `mark`, and their descendants.
void killMarked(std::string_view mark);

}  // namespace credence::sweep
