#pragma once

// The op that runs a compiled procedure.

#include "core/exec/compiled_procedure.h"
#include "core/exec/lowering.h"

namespace credence::exec {

/// Its operands are the arrays that are given, where one value may stand for all. Its results are a status,
/// which is 1 for a rejection and -1 for a fault, and then the states that vary. `series` is null unless they
/// have lanes. They are split into parts for threads by the cost alone, so that any number gives the same
/// bits.
std::shared_ptr<const ops::Op> makeLoopOp(const ir::Procedure& procedure, const Dependence& varying,
                                          Lowered lowered, const Series* series,
                                          const ProcedureOptions& options, const ProcedureCost& cost);

}  // namespace credence::exec
