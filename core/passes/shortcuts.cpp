// The simplifications that need the whole computation, most because they round differently from what the
// program wrote. The others are in ir/simplify.

#include <cmath>
#include <ranges>

#include "core/ir/arrange.h"
#include "core/ir/reduce.h"
#include "core/ops/algebra.h"
#include "core/passes/exactness.h"
#include "core/passes/rewriter.h"
#include "core/simd/special.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Graph;
using ir::NodeId;
using ir::Operand;
using ops::op;

/// That of inv_cloglog.
constexpr std::size_t longestChain = 4;

Operand apply(Graph& graph, const ops::Op& applied, std::initializer_list<Operand> operands,
              std::uint32_t size) {
  return {Cell(graph.apply(applied, operands, size), 0), size};
}

/// What `original` took, if it gave all the rows.
std::optional<Operand> cancelled(Graph& graph, const ops::Op* original, Operand rows, std::uint32_t size) {
  std::vector<Cell> cells;
  for (std::size_t row = 0; row < size; ++row) {
    const Cell cell = graph.cellAt(rows, row);
    if (!cell.isReference() || graph[cell.node()].op != original) return std::nullopt;
    cells.push_back(graph.cellAt(graph.operands(cell.node())[0], cell.element()));
  }
  const Operand taken = graph.operandFor(cells);
  return ir::areAdjacent(cells) ? taken : apply(graph, op<"identity">(), {taken}, size);
}

std::optional<Operand> asProduct(Graph& graph, Operand dividend, Cell divisor, std::uint32_t size) {
  if (divisor.isReference() ? size == 1 : !std::isnormal(1 / divisor.number())) return std::nullopt;
  const Operand factor =
      divisor.isReference() ? apply(graph, op<"inv">(), {{divisor}}, 1) : Operand{Cell(1 / divisor.number())};
  return apply(graph, op<"multiply">(), {dividend, factor}, size);
}

/// By squaring, so that the powers of one base share their steps.
Operand wholePower(Graph& graph, Operand base, int exponent) {
  if (exponent == 1) return base;
  return exponent % 2 == 0
             ? apply(graph, op<"square">(), {wholePower(graph, base, exponent / 2)}, base.size)
             : apply(graph, op<"multiply">(), {wholePower(graph, base, exponent - 1), base}, base.size);
}

std::optional<Operand> asProducts(Graph& graph, Operand base, Cell exponent, std::uint32_t size) {
  constexpr double largest = 128;
  if (exponent.isReference() || base.size != size) return std::nullopt;
  const double whole = std::fmin(std::fmax(std::round(exponent.number()), 2), largest);
  return exponent.is(whole) ? std::optional(wholePower(graph, base, static_cast<int>(whole))) : std::nullopt;
}

/// Takes out the factors that all terms share, which may leave only data to add up.
Operand factoredSum(Graph& graph, Operand terms) {
  std::vector<Operand> factors;
  while (graph[terms.first.node()].op == &op<"multiply">()) {
    const auto operands = graph.operands(terms.first.node());
    if ((operands[0].size == 1) == (operands[1].size == 1)) break;
    const std::size_t shared = operands[0].size == 1 ? 0 : 1;
    factors.push_back(operands[shared]);
    terms.first = operands[1 - shared].first + terms.first.element();
  }
  const NodeId id = terms.first.node();
  Operand total =
      graph[id].form == ir::Node::Form::Constant
          ? Operand{ir::sum(ir::vectorOfCells(graph.cells(id).subspan(terms.first.element(), terms.size),
                                              nullptr))
                        .at(0)}
          : apply(graph, op<"sum">(), {terms}, 1);
  for (; !factors.empty(); factors.pop_back())
    total = apply(graph, op<"multiply">(), {factors.back(), total}, 1);
  return total;
}

/// A loop's total is its first value and then its addends, which gather fastest node by node.
Operand unorderedSum(Graph& graph, Operand terms) {
  if (graph[terms.first.node()].form != ir::Node::Form::Gather) return factoredSum(graph, terms);
  std::vector<Cell> addends(terms.size - 1);
  for (std::size_t i = 0; i < addends.size(); ++i) addends[i] = graph.cellAt(terms, i + 1);
  std::ranges::sort(addends, {}, &Cell::bits);
  return apply(graph, op<"add">(), {{graph.cellAt(terms, 0)}, factoredSum(graph, graph.operandFor(addends))},
               1);
}

std::optional<Operand> shortcutFor(const Graph& source, NodeId id, Rewriter& rewriter) {
  const ir::Node& node = source[id];
  const auto operands = source.operands(id);
  Graph& graph = rewriter.graph();
  rewriter.workOn(id);
  for (const auto& [undo, original] : ops::cancellations()) {
    if (node.op == undo) return cancelled(graph, original, rewriter.translate(operands[0]), node.size);
  }
  if (node.op == &op<"divide">() && operands[1].size == 1)
    return asProduct(graph, rewriter.translate(operands[0]), rewriter.translate(operands[1].first),
                     node.size);
  if (node.op == &op<"pow">() && operands[1].size == 1)
    return asProducts(graph, rewriter.translate(operands[0]), operands[1].first, node.size);
  if (node.op == &op<"sum">()) return factoredSum(graph, rewriter.translate(operands[0]));
  if (node.op == &op<"sum_in_order">()) return unorderedSum(graph, rewriter.translate(operands[0]));
  return std::nullopt;
}

}  // namespace

void moveChecksBack(ir::Computation& computation) {
  const Graph& graph = computation.graph;
  std::vector<const ops::Op*> chain;
  for (ir::Check& check : computation.checks) {
    const auto admits = [&](double x) {
      for (const ops::Op* step : chain | std::views::reverse) x = step->elementwise().real(&x, 1);
      return x >= check.lower && x <= check.upper;
    };
    chain.clear();
    for (Operand rows = check.cells; chain.size() < longestChain;) {
      const ir::Node& node = graph[rows.first.node()];
      if (node.op == nullptr || node.count != 1 || ops::courseOf(*node.op) != ops::Course::Monotone) break;
      const Operand input = graph.operands(rows.first.node())[0];
      if (input.size != node.size || !input.first.isReference() || !graph.cells(input.first.node()).empty())
        break;
      chain.push_back(node.op);
      rows.first = input.first + rows.first.element();
      if (!admits(-simd::infinity) || !admits(simd::infinity)) continue;
      check.cells = rows;
      check.lower = -simd::infinity;
      check.upper = simd::infinity;
      break;
    }
  }
}

void takeShortcuts(ir::Computation& computation, const Passes& passes) {
  const Graph& graph = computation.graph;
  const std::vector<bool> live = computation.liveNodes();
  const Exactness exactness(computation);
  Rewriter rewriter(computation, passes);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!live[id] || graph[id].op == nullptr) continue;
    if (const auto shortcut = exactness.isSeen(id) ? std::nullopt : shortcutFor(graph, id, rewriter)) {
      rewriter.move(id, shortcut->first);
    } else {
      rewriter.copy(id);
    }
  }
  computation = std::move(rewriter).finish();
}

}  // namespace credence::passes
