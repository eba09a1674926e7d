#include "core/model/hierarchy/continuity.h"

#include <algorithm>

#include "core/ops/algebra.h"
#include "core/passes/slice.h"

namespace credence::model {
namespace {

bool isOneOf(const ops::Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, op.definition().name) > 0;
}

bool bends(const ops::Op& op) {
  return isOneOf(op, {"abs", "fmax", "fmin", "max", "min", "maximum"});
}

bool mayHideNaN(const ir::Graph& graph, ir::NodeId id) {
  const ops::Op* op = graph[id].op;
  if (op == nullptr) return false;
  const ops::Course course = ops::courseOf(*op);
  return course == ops::Course::Selects || course == ops::Course::Jumps || course == ops::Course::Joins ||
         bends(*op) || isOneOf(*op, {"loop"});
}

}  // namespace

std::vector<bool> vitalNodes(const ir::Graph& graph, const interpret::TermLog& log) {
  std::vector<bool> isVital(graph.end());
  const auto mark = [&](const ir::Value& value) {
    for (const ir::Cell cell : value.cells()) {
      if (cell.isReference()) isVital[cell.node()] = true;
    }
  };
  const auto spread = [&] {
    for (ir::NodeId id = graph.end() - 1; id > ir::Graph::parameterNode; --id) {
      if (isVital[id] && !mayHideNaN(graph, id))
        graph.forEachInput(id, [&](ir::NodeId input) { isVital[input] = true; });
    }
  };
  for (const interpret::Contribution& contribution : log.contributions) {
    if (!contribution.mask) mark(contribution.value);
  }
  spread();
  // The library's densities check their arguments, whatever they do with them.
  for (const interpret::DensityCall& call : log.calls) {
    if (call.isLibrary && isVital[call.node]) std::ranges::for_each(call.arguments, mark);
  }
  spread();
  return isVital;
}

Continuity continuityOf(const ir::Graph& graph, ir::Cells cells, const passes::Passes& passes) {
  const ir::Computation sliced = passes::slice(graph, cells, passes);
  Continuity worst = Continuity::Sound;
  // An exponential is never zero, however its argument bends.
  std::vector<bool> isBare(sliced.graph.end());
  for (const ir::Cell cell : sliced.outputs) {
    if (cell.isReference()) isBare[cell.node()] = true;
  }
  for (ir::NodeId id = sliced.graph.end() - 1; id > ir::Graph::parameterNode; --id) {
    const ops::Op* op = sliced.graph[id].op;
    if (isBare[id] && op != &ops::op<"exp">())
      sliced.graph.forEachInput(id, [&](ir::NodeId input) { isBare[input] = true; });
    if (op == nullptr) continue;
    // Eigenvectors change their signs and their order, and a compiled loop makes decisions.
    if (ops::courseOf(*op) == ops::Course::Jumps ||
        isOneOf(*op, {"symmetric_eigen", "singular_decomposition", "loop"}))
      return Continuity::Jumps;
    if (isBare[id] && bends(*op)) worst = Continuity::Bends;
  }
  return worst;
}

}  // namespace credence::model
