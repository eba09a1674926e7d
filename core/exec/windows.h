#pragma once

// A convolution reads nearly the same cells at each step. Gathers that overlap in that way are windows on one
// strip of slots, and each copies only the cells that it adds.

#include "core/exec/placement.h"

namespace credence::exec {

struct Windows {
  struct Window {
    std::size_t strip = 0;
    std::size_t start = 0;
    std::size_t inherited = 0;  ///< Its first so many cells are in the strip already.
  };

  std::unordered_map<ir::NodeId, Window> byGather;
  std::vector<std::vector<ir::Cell>> strips;
};

/// Among the gathers that are reduced to one value.
Windows findWindows(const ir::Graph& graph, std::span<const Placement> placements);

}  // namespace credence::exec
