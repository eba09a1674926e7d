#pragma once

#include "core/lang/ast.h"

namespace credence::lang {

/// Rewrites a checked program so that no variable holds a tuple. A tuple `x` becomes a variable for each of
/// its leaves, `x.1`, `x.2.1` and so on, and an array of tuples becomes an array for each. What assigns a
/// tuple then assigns its leaves, from a temporary. Only expressions still have tuple types. A declaration of
/// any type whose initial value names the variable itself is split in the same way.
void lowerTuples(Program& program);

}  // namespace credence::lang
