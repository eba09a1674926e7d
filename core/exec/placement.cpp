#include "core/exec/placement.h"

#include <algorithm>

namespace credence::exec {
namespace {

using ir::Node;
using ir::NodeId;
using Mode = Placement::Mode;

/// Up to these sizes, scalar code beats a call of a vector kernel.
constexpr std::size_t largestCostlyNode = 3;
constexpr std::size_t largestCheapNode = 10;
/// It also saves the kernel's gathers, for as long as all of it stays in the instruction cache.
constexpr std::size_t largestGatheredNode = 64;
constexpr std::size_t largestSmallGraph = 60;

bool suitsScalars(const ir::Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op == nullptr) return false;
  const std::span<const ir::Operand> operands = graph.operands(id);
  if (!node.op->isElementwise()) {
    const ops::ScalarForm& form = node.op->block().scalarForm;
    return form.kind != ops::ScalarForm::Kind::None && operands[0].size <= form.mostValues;
  }
  if (node.op->definition().isCostly || node.op->elementwise().write == nullptr)
    return node.size <= largestCostlyNode;
  const auto isGather = [&](ir::Operand operand) {
    return operand.first.isReference() && graph[operand.first.node()].form == Node::Form::Gather;
  };
  const bool savesGathers = graph.end() <= largestSmallGraph && std::ranges::any_of(operands, isGather);
  return node.size <= (savesGathers ? largestGatheredNode : largestCheapNode);
}

bool hasSeparateRows(const Node& node) {
  if (node.form == Node::Form::Gather) return true;
  return node.op != nullptr && (node.op->isElementwise() || node.op->block().forwardRows != nullptr);
}

class Placer {
public:
  Placer(const ir::Computation& computation, const PlanOptions& options)
      : computation_(computation),
        graph_(computation.graph),
        hasScalarCode_(options.hasScalarCode),
        placements_(graph_.end()),
        wantedWhole_(graph_.end(), !options.tile) {}

  std::vector<Placement> run() && {
    for (const ir::Check& check : computation_.checks) {
      const NodeId id = check.cells.first.node();
      const bool isSignal = check.signal != ir::Check::Signal::None;
      read(id, false, check.cells.size != graph_[id].size || isSignal, isSignal);
    }
    for (const ir::Cell cell : computation_.outputs) readCell(cell, false);
    for (NodeId id = graph_.end() - 1; id > 0; --id) place(id);
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (placements_[id].mode == Mode::Tiled) placements_[id].stage = stageOf(id);
    }
    return std::move(placements_);
  }

private:
  void read(NodeId id, bool withAdjoint, bool whole, bool inSlots = true) {
    placements_[id].needsSlots = placements_[id].needsSlots || inSlots;
    placements_[id].isRead = true;
    placements_[id].hasAdjoint = placements_[id].hasAdjoint || withAdjoint;
    if (whole) wantedWhole_[id] = true;
  }

  void readCell(ir::Cell cell, bool withAdjoint, bool inSlots = true) {
    if (cell.isReference()) read(cell.node(), withAdjoint, true, inSlots);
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
    if (hasScalarCode_ && suitsScalars(graph_, id)) {
      placement.mode = Mode::Scalars;
      // It reads each cell directly, and needs no gather.
      for (const ir::Operand operand : graph_.operands(id)) {
        for (std::size_t row = 0; row < operand.size; ++row)
          readCell(graph_.cellAt(operand, row), placement.hasAdjoint, false);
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
  bool hasScalarCode_;
  std::vector<Placement> placements_;
  std::vector<bool> wantedWhole_;
  std::unordered_multimap<NodeId, NodeId> rowReaders_;
};

}  // namespace

std::vector<Placement> placeNodes(const ir::Computation& computation, const PlanOptions& options) {
  return Placer(computation, options).run();
}

double nanosecondsOf(const ir::Graph& graph, NodeId id, Mode mode) {
  const Node& node = graph[id];
  if (mode == Mode::Unused || node.form == Node::Form::Constant) return 0;
  const bool isCostly = node.op != nullptr && node.op->definition().isCostly;
  if (node.op == nullptr || node.op->isElementwise())
    return mode == Mode::Scalars ? 3 + node.size * (isCostly ? 17 : 1)
                                 : 15 + node.size * (isCostly ? 3 : 0.7);
  const ops::BlockKernels& block = node.op->block();
  if (block.nanoseconds != nullptr) return block.nanoseconds(*node.op);
  double values = node.size;
  for (const ir::Operand operand : graph.operands(id)) values += operand.size;
  if (mode == Mode::Scalars) return 0.5 * values;
  if (block.nanosecondsPerValue > 0) return 15 + values * block.nanosecondsPerValue;
  return 15 + values * (block.forwardRows != nullptr ? 0.25 : 5);
}

}  // namespace credence::exec
