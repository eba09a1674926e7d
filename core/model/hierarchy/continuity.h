#pragma once

// Coordinates that jump, or are undefined where the posterior has mass, put a wall in the sampler's way that
// no diagnostic need show. These tell which cells are safe to build coordinates from.

#include "core/interpret/terms/term_log.h"
#include "core/ir/graph.h"
#include "core/passes/passes.h"

namespace credence::model {

/// The nodes whose NaN makes the program reject the point, whichever way its conditions go.
std::vector<bool> vitalNodes(const ir::Graph& graph, const interpret::TermLog& log);

enum class Continuity : std::uint8_t {
  Jumps,
  Bends,  ///< In a way that may leave it zero in a whole region.
  Sound,
};

/// The worst of the cells, as functions of the parameters.
Continuity continuityOf(const ir::Graph& graph, ir::Cells cells, const passes::Passes& passes);

}  // namespace credence::model
