#pragma once

// The long loops of a likelihood take far longer to unroll than all that can show a hierarchy.

#include "core/interpret/terms/term_logger.h"

namespace credence::model {

/// What a loop that was left out does with its cells has turned out to matter.
struct NeedsAllLoops {};

/// Traces the model block, but for the loops that have no density with a location and a scale, whose course
/// data decide, and whose variables nothing reads afterwards. Gives the cells that those would have read.
std::vector<ir::Cell> traceBesidePlainLoops(const lang::Program& program, interpret::Interpreter& interpreter,
                                            interpret::TermLogger& logger);

/// If so, a loop that reads the cells may be what adds a prior or an observation to the target.
bool dependOnScaledDensity(const ir::Graph& graph, const interpret::TermLog& log, ir::Cells cells);

}  // namespace credence::model
