#include "core/passes/join_solvers.h"

#include "core/ops/solver_op.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Graph;
using ir::NodeId;
using ops::SolverOp;

/// Nodes with equally many solvers on their longest path from the parameters.
struct Round {
  void addSolver(const Graph& graph, NodeId id) {
    const auto familyOf = [&](NodeId node) { return SolverOp::of(graph[node].op)->family(); };
    const std::size_t size = std::max(graph[id].size, graph.operands(id)[0].size);
    const auto found = std::ranges::find_if(batches, [&](const Batch& batch) {
      return familyOf(batch.members[0]) == familyOf(id) && batch.size + size <= Cell::maxElements;
    });
    Batch& batch = found != batches.end() ? *found : batches.emplace_back();
    batch.members.push_back(id);
    batch.size += size;
  }

  struct Batch {
    std::vector<NodeId> members;
    std::size_t size = 0;
  };

  std::vector<NodeId> others;  ///< They run first.
  std::vector<Batch> batches;
};

bool hasFamily(const ir::Node& node) {
  const SolverOp* solver = SolverOp::of(node.op);
  return solver != nullptr && solver->family() != nullptr;
}

std::vector<Round> roundsOf(const ir::Computation& computation) {
  const Graph& graph = computation.graph;
  const std::vector<bool> live = computation.liveNodes();
  std::vector<std::uint32_t> readyFor(graph.end());
  std::vector<Round> rounds;
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!live[id]) continue;
    std::uint32_t& round = readyFor[id];
    graph.forEachInput(id, [&](NodeId input) { round = std::max(round, readyFor[input]); });
    if (round == rounds.size()) rounds.emplace_back();
    if (hasFamily(graph[id])) {
      rounds[round++].addSolver(graph, id);
    } else if (graph[id].op != nullptr) {
      rounds[round].others.push_back(id);
    }
  }
  return rounds;
}

void join(const Graph& graph, std::span<const NodeId> members, Rewriter& rewriter) {
  if (members.size() == 1) return rewriter.copy(members[0]);
  std::vector<const SolverOp*> solvers;
  std::vector<Cell> inputs;
  for (const NodeId id : members) {
    solvers.push_back(SolverOp::of(graph[id].op));
    const ir::Operand operand = graph.operands(id)[0];
    for (std::size_t row = 0; row < operand.size; ++row)
      inputs.push_back(rewriter.translate(graph.cellAt(operand, row)));
  }
  const SolverOp& joined = solvers[0]->family()->join(solvers);
  rewriter.workOn(members[0]);
  const ir::Operand operand = rewriter.graph().operandFor(inputs);
  Cell next(rewriter.graph().apply(joined, {&operand, 1}, joined.resultCount()), 0);
  for (const NodeId id : members) rewriter.move(id, std::exchange(next, next + graph[id].size));
}

}  // namespace

void joinSolvers(ir::Computation& computation, const Passes& passes) {
  std::size_t count = 0;
  for (NodeId id = 1; id < computation.graph.end(); ++id) count += hasFamily(computation.graph[id]) ? 1 : 0;
  if (count < 2) return;
  Rewriter rewriter(computation, passes);
  for (const Round& round : roundsOf(computation)) {
    for (const NodeId id : round.others) rewriter.copy(id);
    for (const Round::Batch& batch : round.batches) join(computation.graph, batch.members, rewriter);
  }
  computation = std::move(rewriter).finish();
}

}  // namespace credence::passes
