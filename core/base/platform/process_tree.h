#pragma once

#include <functional>
#include <string_view>

#include "core/base/timing.h"

namespace credence::platform {

/// Makes this process the parent of any descendant whose own parent ends, so that none can slip away.
void adoptOrphans();

/// Asks every descendant of this process to end, and kills what is left after `grace`. `wait` is called
/// between looks, and should take a few milliseconds. Nearly free if there is none.
void endDescendants(milliseconds grace, const std::function<void()>& wait);

/// Kills the processes with an entry in their environment that starts with `mark`, and their descendants.
void killMarked(std::string_view mark);

}  // namespace credence::platform
