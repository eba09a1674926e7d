#pragma once

// Goes through a graph element by element.

#include <algorithm>

#include "core/ir/graph.h"

namespace credence::exec {

/// Leaves out those that are numbers.
template <class Visit>
void forEachInput(const ir::Graph& graph, ir::Cell cell, Visit visit) {
  const bool isElementwise = graph[cell.node()].op->isElementwise();
  for (const ir::Operand operand : graph.operands(cell.node())) {
    const std::size_t first = isElementwise ? cell.element() : 0;
    const std::size_t end = isElementwise ? first + 1 : operand.size;
    for (std::size_t row = first; row < end; ++row) {
      if (const ir::Cell input = graph.cellAt(operand, row); input.isReference()) visit(input);
    }
  }
}

/// Has `compute` make the cell known, and before it all that it needs. The stack is its own, since a chain of
/// ops can be very long.
template <class IsKnown, class Compute>
void computeAfterInputs(const ir::Graph& graph, ir::Cell wanted, IsKnown isKnown, Compute compute) {
  for (std::vector<ir::Cell> pending{wanted}; !pending.empty();) {
    const ir::Cell cell = pending.back();
    const auto count = std::ssize(pending);
    if (!isKnown(cell)) {
      forEachInput(graph, cell, [&](ir::Cell input) {
        if (!isKnown(input)) pending.push_back(input);
      });
      std::reverse(pending.begin() + count, pending.end());
      if (std::ssize(pending) > count) continue;
      compute(cell);
    }
    pending.pop_back();
  }
}

}  // namespace credence::exec
