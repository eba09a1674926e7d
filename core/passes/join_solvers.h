#pragma once

#include "core/passes/optimise.h"

namespace credence::passes {

/// Makes one op of the solvers of a family that have equally many solvers before them, such as each patient's
/// second dose.
void joinSolvers(ir::Computation& computation, const Passes& passes);

}  // namespace credence::passes
