#include "core/analysis/derived_plan.h"

#include <algorithm>
#include <numeric>

#include "core/ir/apply.h"
#include "core/simd/lanes.h"

namespace credence::analysis {
namespace {

using ir::Cell;
using ir::NodeId;
using Rows = std::vector<std::uint32_t>;

std::vector<Cell> cellsOf(const ir::Graph& graph, ir::Operand operand) {
  std::vector<Cell> cells(operand.size);
  for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = graph.cellAt(operand, row);
  return cells;
}

/// What some rows of a node read of one of its operands.
std::vector<Cell> cellsFor(const ir::Graph& graph, NodeId id, ir::Operand operand, const Rows& rows) {
  if (!graph[id].op->isElementwise() || operand.size == 1) return cellsOf(graph, operand);
  std::vector<Cell> cells(rows.size());
  std::ranges::transform(rows, cells.begin(), [&](std::uint32_t row) { return graph.cellAt(operand, row); });
  return cells;
}

/// By node, in rising order.
std::vector<Rows> neededRows(const ir::Computation& computation, ir::Cells outputs) {
  const ir::Graph& graph = computation.graph;
  std::vector<Rows> needed(graph.end());
  const auto need = [&](ir::Cells cells) {
    for (const Cell cell : cells) {
      if (cell.isReference()) needed[cell.node()].push_back(cell.element());
    }
  };
  need(outputs);
  for (const ir::Check& check : computation.checks) need(cellsOf(graph, check.cells));
  for (NodeId id = graph.end() - 1; id >= ir::Graph::parameterNode; --id) {
    Rows& rows = needed[id];
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    if (rows.empty() || id == ir::Graph::parameterNode) continue;
    if (!graph[id].op->isElementwise()) {
      rows.resize(graph[id].size);
      std::iota(rows.begin(), rows.end(), 0);
    }
    for (const ir::Operand& operand : graph.operands(id)) need(cellsFor(graph, id, operand, rows));
  }
  return needed;
}

}  // namespace

PartialPlan planOutputs(const ir::Computation& computation, array::Range outputs) {
  const ir::Graph& graph = computation.graph;
  const ir::Cells wanted = std::span(computation.outputs).subspan(outputs.first, outputs.count);
  const std::vector<Rows> needed = neededRows(computation, wanted);
  const Rows& inputs = needed[ir::Graph::parameterNode];

  ir::Recorder recorder(inputs.size(), {.simplify = false, .merge = false});
  std::vector<std::vector<Cell>> copies(graph.end());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    copies[ir::Graph::parameterNode].emplace_back(ir::Graph::parameterNode, i);
  const auto copied = [&](std::vector<Cell> cells) {
    for (Cell& cell : cells) {
      if (!cell.isReference()) continue;
      const Rows& rows = needed[cell.node()];
      cell = copies[cell.node()][std::ranges::lower_bound(rows, cell.element()) - rows.begin()];
    }
    return cells;
  };
  // Kernels that fold numbers read and write whole packs.
  const auto padded = [](std::vector<Cell>& cells, std::size_t size) {
    cells.resize(size + simd::maxLanes, Cell(0.0));
    return std::span(cells).first(size);
  };
  for (NodeId id = ir::Graph::parameterNode + 1; id < graph.end(); ++id) {
    if (needed[id].empty()) continue;
    std::vector<std::vector<Cell>> operands;
    std::vector<ir::Cells> rows;
    for (const ir::Operand& operand : graph.operands(id)) {
      std::vector<Cell>& cells = operands.emplace_back(copied(cellsFor(graph, id, operand, needed[id])));
      rows.emplace_back(padded(cells, cells.size()));
    }
    const auto apply = graph[id].op->isElementwise() ? ir::applyToRows : ir::applyBlockToRows;
    apply(*graph[id].op, &recorder, rows, padded(copies[id], needed[id].size()));
  }
  for (const ir::Check& check : computation.checks) {
    const std::vector<Cell> cells = copied(cellsOf(graph, check.cells));
    const auto canPass = [&](Cell cell) {
      return cell.isReference() || (cell.number() >= check.lower && cell.number() <= check.upper);
    };
    if (!std::ranges::all_of(cells, canPass)) return {nullptr, inputs};
    recorder.addChecks(cells, check.lower, check.upper);
  }
  ir::Computation part(std::move(recorder.graph()));
  part.checks = std::move(recorder.checks());
  part.outputs = copied({wanted.begin(), wanted.end()});
  return {std::make_shared<const exec::Plan>(exec::makePlan(part)), inputs};
}

}  // namespace credence::analysis
