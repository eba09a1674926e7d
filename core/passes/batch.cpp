#include <map>

#include "core/passes/join_solvers.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Operand;

/// Larger nodes already repay their own call, and merging them would only add gathers.
constexpr std::size_t largestMember = 16;
/// How many elements a merged node needs to repay its gathers.
constexpr std::size_t fewestCostly = 4;
constexpr std::size_t fewestCheap = 12;
/// So many elements from one place in the program are merged alone, since their operands are then adjacent,
/// or all the same, and need no gathers.
constexpr std::size_t fewestAlone = 24;

/// The live Apply nodes by the step at which they run. What feeds a long recurrence runs as early as it can,
/// and what follows from one as late as it can, so that either kind meets its equals from other iterations.
std::vector<std::vector<NodeId>> schedule(const ir::Computation& computation) {
  const Graph& graph = computation.graph;
  const std::vector<bool> live = computation.liveNodes();
  const std::vector<std::uint32_t> depth = computation.depths(live);
  std::vector<std::uint32_t> height(graph.end());
  const auto cost = [&](NodeId id) { return graph[id].op != nullptr ? 1U : 0U; };
  for (NodeId id = graph.end() - 1; id > 0; --id) {
    if (live[id])
      graph.forEachInput(
          id, [&](NodeId input) { height[input] = std::max(height[input], height[id] + cost(id)); });
  }
  const std::uint32_t last = std::ranges::max(depth);
  std::vector<std::vector<NodeId>> steps(last + 1);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (live[id] && cost(id) == 1)
      steps[height[id] + 1 >= depth[id] ? depth[id] : last - height[id]].push_back(id);
  }
  return steps;
}

class Batcher {
public:
  Batcher(const ir::Computation& source, const Passes& passes) : source_(source), rewriter_(source, passes) {}

  ir::Computation run() && {
    for (const std::vector<NodeId>& step : schedule(source_)) runStep(step);
    ir::Computation result = std::move(rewriter_).finish();
    result.mixedOrigins = std::move(mixedOrigins_);
    return result;
  }

private:
  [[nodiscard]] std::size_t sizeOf(const std::vector<NodeId>& members) const {
    std::size_t size = 0;
    for (const NodeId id : members) size += source_.graph[id].size;
    return size;
  }

  void runStep(const std::vector<NodeId>& nodes) {
    // Keyed by name, not address, so that the order of nodes, and with it the rounding, never varies.
    using Key = std::tuple<std::string_view, std::size_t, ir::Origin>;
    std::map<Key, std::vector<NodeId>> byOrigin;
    for (const NodeId id : nodes) {
      const Node& node = source_.graph[id];
      if (node.op->isElementwise() && node.size <= largestMember) {
        byOrigin[{node.op->definition().name, node.count, node.origin}].push_back(id);
      } else {
        rewriter_.copy(id);
      }
    }
    std::map<Key, std::vector<NodeId>> candidates;
    for (const auto& [key, members] : byOrigin) {
      const auto [name, count, origin] = key;
      std::vector<NodeId>& group = candidates[{name, count, sizeOf(members) >= fewestAlone ? origin : 0}];
      group.insert(group.end(), members.begin(), members.end());
    }
    for (const auto& [key, members] : candidates) {
      const std::size_t size = sizeOf(members);
      const bool isCostly = source_.graph[members[0]].op->definition().isCostly;
      if (members.size() > 1 && size >= (isCostly ? fewestCostly : fewestCheap)) {
        merge(members, size);
      } else {
        for (const NodeId id : members) rewriter_.copy(id);
      }
    }
  }

  void merge(const std::vector<NodeId>& members, std::size_t size) {
    const Graph& graph = source_.graph;
    rewriter_.workOn(members[0]);
    std::vector<Operand> operands;
    for (std::size_t k = 0; k < graph[members[0]].count; ++k) {
      cells_.clear();
      for (const NodeId id : members) {
        for (std::size_t row = 0; row < graph[id].size; ++row)
          cells_.push_back(rewriter_.translate(graph.cellAt(graph.operands(id)[k], row)));
      }
      operands.push_back(rewriter_.graph().operandFor(ir::withoutRepeats(cells_)));
    }
    const NodeId merged = rewriter_.graph().apply(*graph[members[0]].op, operands, size);
    std::map<ir::Origin, std::uint32_t> rowsByOrigin;
    Cell next(merged, 0);
    for (const NodeId id : members) {
      rewriter_.move(id, next);
      next = next + graph[id].size;
      rowsByOrigin[graph[id].origin] += graph[id].size;
    }
    if (rowsByOrigin.size() > 1) mixedOrigins_[merged].assign(rowsByOrigin.begin(), rowsByOrigin.end());
  }

  const ir::Computation& source_;
  Rewriter rewriter_;
  decltype(ir::Computation::mixedOrigins) mixedOrigins_;
  std::vector<Cell> cells_;
};

}  // namespace

void batch(ir::Computation& computation, const Passes& passes) {
  joinSolvers(computation, passes);
  computation = Batcher(computation, passes).run();
}

}  // namespace credence::passes
