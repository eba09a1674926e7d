#include "core/exec/placement.h"

namespace credence::exec {
namespace {

using ir::Node;
using ir::NodeId;
using Mode = Placement::Mode;

/// Up to this size, scalar steps beat a call of a vector kernel and its gathers.
constexpr std::size_t largestScalarNode = 3;

bool hasSeparateRows(const Node& node) {
  if (node.form == Node::Form::Gather) return true;
  return node.op != nullptr && (node.op->isElementwise() || node.op->block().forwardRows != nullptr);
}

class Placer {
public:
  Placer(const ir::Computation& computation, bool tile)
      : computation_(computation),
        graph_(computation.graph),
        placements_(graph_.end()),
        wantedWhole_(graph_.end(), !tile) {}

  std::vector<Placement> run() && {
    for (const ir::Check& check : computation_.checks) {
      const NodeId id = check.cells.first.node();
      read(id, false, check.cells.size != graph_[id].size || check.signal != ir::Check::Signal::None);
    }
    for (const ir::Cell cell : computation_.outputs) readCell(cell, false);
    for (NodeId id = graph_.end() - 1; id > 0; --id) place(id);
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (placements_[id].mode == Mode::Tiled) placements_[id].stage = stageOf(id);
    }
    return std::move(placements_);
  }

private:
  void read(NodeId id, bool withAdjoint, bool whole) {
    placements_[id].isRead = true;
    placements_[id].hasAdjoint = placements_[id].hasAdjoint || withAdjoint;
    if (whole) wantedWhole_[id] = true;
  }

  void readCell(ir::Cell cell, bool withAdjoint) {
    if (cell.isReference()) read(cell.node(), withAdjoint, true);
  }

  NodeId stageOf(NodeId id) {
    while (placements_[id].stage != id) id = placements_[id].stage = placements_[placements_[id].stage].stage;
    return id;
  }

  void place(NodeId id) {
    const Node& node = graph_[id];
    Placement& placement = placements_[id];
    placement.hasAdjoint = placement.hasAdjoint || !computation_.weights[id].empty();
    if (!placement.isRead && !placement.hasAdjoint) return;
    const bool isElementwise = node.op != nullptr && node.op->isElementwise();
    if (isElementwise && node.size <= largestScalarNode) {
      placement.mode = Mode::Scalars;
      // Steps read their slots directly, and need no gather.
      for (const ir::Operand operand : graph_.operands(id)) {
        for (std::size_t row = 0; row < operand.size; ++row)
          readCell(graph_.cellAt(operand, row), placement.hasAdjoint);
      }
      return;
    }

    placement.mode = hasSeparateRows(node) && !wantedWhole_[id] && node.size > 1 ? Mode::Tiled : Mode::Whole;
    if (placement.mode == Mode::Tiled) joinReaders(id);
    if (node.form == Node::Form::Gather) {
      for (const ir::Cell cell : graph_.cells(id)) readCell(cell, placement.hasAdjoint);
    }
    for (const ir::Operand operand : graph_.operands(id)) {
      if (!operand.first.isReference()) continue;
      const NodeId input = operand.first.node();
      const bool rowByRow = placement.mode == Mode::Tiled && isElementwise && operand.size == node.size &&
                            graph_[input].size == node.size;
      read(input, placement.hasAdjoint, !rowByRow);
      if (rowByRow) rowReaders_.emplace(input, id);
    }
  }

  void joinReaders(NodeId id) {
    placements_[id].stage = id;
    const auto [first, last] = rowReaders_.equal_range(id);
    for (auto reader = first; reader != last; ++reader) {
      const NodeId mine = stageOf(id);
      const NodeId theirs = stageOf(reader->second);
      placements_[std::min(mine, theirs)].stage = std::max(mine, theirs);
    }
  }

  const ir::Computation& computation_;
  const ir::Graph& graph_;
  std::vector<Placement> placements_;
  std::vector<bool> wantedWhole_;
  std::unordered_multimap<NodeId, NodeId> rowReaders_;
};

}  // namespace

std::vector<Placement> placeNodes(const ir::Computation& computation, bool tile) {
  return Placer(computation, tile).run();
}

}  // namespace credence::exec
