#include <cmath>

#include "core/graph/computation.h"
#include "core/ops/algebra.h"

namespace credence::graph {
namespace {

using ops::NodeId;
using ops::Operand;

bool pushThroughProduct(Computation& computation, NodeId id, const std::vector<double>& weights) {
  const ops::Graph& graph = computation.graph;
  const auto distributes = [&](const ops::DistributivePair& pair) {
    return pair.add == &ops::op<"add">() && pair.multiply == graph[id].op;
  };
  if (std::ranges::none_of(ops::distributivePairs(), distributes)) return false;
  const auto operands = graph.operands(id);
  for (const std::size_t factor : {0, 1}) {
    if (!isNormalConstant(graph, operands[factor])) continue;
    for (std::size_t row = 0; row < weights.size(); ++row)
      computation.addTerm(graph.cellAt(operands[1 - factor], row),
                          weights[row] * graph.cellAt(operands[factor], row).number());
    return true;
  }
  return false;
}

bool pushThroughSum(Computation& computation, NodeId id, const std::vector<double>& weights) {
  const ops::Graph& graph = computation.graph;
  const ops::LinearForm* form = graph[id].op != nullptr ? ops::findLinearForm(*graph[id].op) : nullptr;
  if (form == nullptr) return false;
  const auto operands = graph.operands(id);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const double coefficient = form->coefficient(k);
    // Either may be the longer: an elementwise op repeats a scalar, and a reduction has one weight.
    for (std::size_t row = 0; row < std::max<std::size_t>(weights.size(), operands[k].size); ++row)
      computation.addTerm(graph.cellAt(operands[k], row),
                          coefficient * weights[weights.size() == 1 ? 0 : row]);
  }
  return true;
}

}  // namespace

void flatten(Computation& computation) {
  for (NodeId id = computation.graph.end() - 1; id > ops::Graph::parameterNode; --id) {
    std::vector<double>& weights = computation.weights[id];
    if (weights.empty()) continue;
    if (pushThroughSum(computation, id, weights) || pushThroughProduct(computation, id, weights))
      weights = std::vector<double>();
  }
}

}  // namespace credence::graph
