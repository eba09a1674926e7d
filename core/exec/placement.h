#pragma once

#include "core/exec/plan.h"
#include "core/ir/computation.h"

namespace credence::exec {

/// How one node will run.
struct Placement {
  enum class Mode : std::uint8_t { Unused, Whole, Scalars, Tiled };

  Mode mode = Mode::Unused;
  bool hasAdjoint = false;  ///< The target depends on it.
  bool isRead = false;      ///< By a node, a check or an output.
  bool needsSlots = false;  ///< Scalars: a kernel, an output or a signal reads it.
  ir::NodeId stage = 0;     ///< Tiled: the last node of its stage.
};

/// By node. A node is tiled if each of its rows is wanted only by the same row of tiled nodes, by checks of
/// the whole node and by the target.
std::vector<Placement> placeNodes(const ir::Computation& computation, const PlanOptions& options);

/// A rough time for both directions.
double nanosecondsOf(const ir::Graph& graph, ir::NodeId id, Placement::Mode mode);

}  // namespace credence::exec
