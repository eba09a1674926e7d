#pragma once

#include <cstdint>
#include <vector>

#include "core/ops/graph.h"

namespace credence::graph {

/// Knows cells that are finite at every point, short of overflow and underflow.
class Finiteness {
public:
  enum class Range : std::uint8_t { Any, Finite, Positive };

  explicit Finiteness(const ops::Graph& graph);

  [[nodiscard]] bool holds(ops::Cells cells) const { return rangeOf(cells) != Range::Any; }

private:
  [[nodiscard]] Range rangeOf(ops::Cells cells) const;

  std::vector<Range> ofNodes_;
};

}  // namespace credence::graph
