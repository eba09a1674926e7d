#include <map>

#include "core/graph/computation.h"

namespace credence::graph {
namespace {

using ops::Cell;
using ops::Graph;
using ops::Node;
using ops::NodeId;
using ops::Operand;

/// Larger nodes already repay their own call, and merging them would only add gathers.
constexpr std::size_t largestMember = 16;
/// How many elements a merged node needs to repay its gathers.
constexpr std::size_t fewestCostly = 4;
constexpr std::size_t fewestCheap = 12;

/// The live Apply nodes by the step at which they run. What feeds a long recurrence runs as early as it can,
/// and what follows from one as late as it can, so that either kind meets its equals from other iterations.
std::vector<std::vector<NodeId>> schedule(const Graph& graph, const std::vector<bool>& live) {
  std::vector<std::uint32_t> depth(graph.end());
  std::vector<std::uint32_t> height(graph.end());
  const auto cost = [&](NodeId id) { return graph[id].form == Node::Form::Apply ? 1U : 0U; };
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (live[id])
      graph.forEachInput(id,
                         [&](NodeId input) { depth[id] = std::max(depth[id], depth[input] + cost(input)); });
  }
  for (NodeId id = graph.end() - 1; id > 0; --id) {
    if (live[id])
      graph.forEachInput(
          id, [&](NodeId input) { height[input] = std::max(height[input], height[id] + cost(id)); });
  }
  const std::uint32_t last = std::ranges::max(depth);
  std::vector<std::vector<NodeId>> steps(last + 1);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (live[id] && cost(id) == 1)
      steps[height[id] >= depth[id] ? depth[id] : last - height[id]].push_back(id);
  }
  return steps;
}

class Batcher {
public:
  Batcher(const Computation& source, bool share)
      : source_(source), result_(Graph(source.graph.dimension(), share)), moved_(source.graph.end()) {
    moved_[Graph::parameterNode] = Cell(Graph::parameterNode, 0);
  }

  Computation run() && {
    for (const std::vector<NodeId>& step : schedule(source_.graph, source_.liveNodes())) runStep(step);
    result_.weights.resize(result_.graph.end());
    result_.constant = source_.constant;
    for (NodeId id = 1; id < source_.graph.end(); ++id) {
      const std::vector<double>& weights = source_.weights[id];
      for (std::size_t i = 0; i < weights.size(); ++i) result_.addTerm(moved_[id] + i, weights[i]);
    }
    for (const ops::Check& check : source_.checks)
      result_.checks.push_back({{translate(check.cells.first), check.cells.size}, check.lower, check.upper});
    mergeChecks(result_.checks);
    for (const Cell cell : source_.outputs) result_.outputs.push_back(translate(cell));
    return std::move(result_);
  }

private:
  [[nodiscard]] Cell translate(Cell cell) const {
    return cell.isReference() ? moved_[cell.node()] + cell.element() : cell;
  }

  void runStep(const std::vector<NodeId>& nodes) {
    // Keyed by name, not address, so that the order of nodes, and with it the rounding, never varies.
    std::map<std::pair<std::string_view, std::size_t>, std::vector<NodeId>> candidates;
    for (const NodeId id : nodes) {
      const Node& node = source_.graph[id];
      if (node.op->isElementwise() && node.size <= largestMember) {
        candidates[{node.op->definition().name, node.count}].push_back(id);
      } else {
        copy(id);
      }
    }
    for (const auto& [key, members] : candidates) {
      std::size_t size = 0;
      for (const NodeId id : members) size += source_.graph[id].size;
      const bool isCostly = source_.graph[members[0]].op->definition().isCostly;
      if (members.size() > 1 && size >= (isCostly ? fewestCostly : fewestCheap)) {
        merge(members, size);
      } else {
        for (const NodeId id : members) copy(id);
      }
    }
  }

  void appendCells(Operand operand, std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row)
      cells_.push_back(translate(source_.graph.cellAt(operand, row)));
  }

  void copy(NodeId id) {
    operands_.clear();
    for (const Operand operand : source_.graph.operands(id)) {
      if (operand.size == 1 || source_.graph.cells(operand.first.node()).empty()) {
        operands_.push_back({translate(operand.first), operand.size});
        continue;
      }
      cells_.clear();
      appendCells(operand, operand.size);
      operands_.push_back(result_.graph.operandFor(cells_));
    }
    moved_[id] = Cell(result_.graph.apply(*source_.graph[id].op, operands_, source_.graph[id].size), 0);
  }

  void merge(const std::vector<NodeId>& members, std::size_t size) {
    const Graph& graph = source_.graph;
    operands_.clear();
    for (std::size_t k = 0; k < graph[members[0]].count; ++k) {
      cells_.clear();
      for (const NodeId id : members) appendCells(graph.operands(id)[k], graph[id].size);
      operands_.push_back(result_.graph.operandFor(ops::withoutRepeats(cells_)));
    }
    Cell next(result_.graph.apply(*graph[members[0]].op, operands_, size), 0);
    for (const NodeId id : members) {
      moved_[id] = next;
      next = next + graph[id].size;
    }
  }

  const Computation& source_;
  Computation result_;
  std::vector<Cell> moved_;  ///< By old node: where its first element is now.
  std::vector<Cell> cells_;
  std::vector<Operand> operands_;
};

}  // namespace

Computation batch(const Computation& computation, bool share) {
  return Batcher(computation, share).run();
}

}  // namespace credence::graph
