// A costly node whose readers each gather some of its rows is computed for each reader apart, on gathered
// operands. Rows that nothing reads then cost nothing, and the rest join their reader's tiles.

#include <cmath>

#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Node;
using ir::NodeId;
using ir::Operand;

constexpr std::size_t fewestRows = 32;

class RowSplitter {
public:
  explicit RowSplitter(ir::Computation& computation)
      : computation_(computation),
        graph_(computation.graph),
        rowsRead_(graph_.end()),
        isSplit_(graph_.end()) {}

  /// Whether any node is split.
  bool decide() {
    const std::vector<bool> live = computation_.liveNodes();
    for (const ir::Check& check : computation_.checks) keepWhole(check.cells.first);
    for (const Cell cell : computation_.outputs) keepWhole(cell);
    for (NodeId id = graph_.end() - 1; id > 0; --id) {
      if (!live[id]) continue;
      const Node& node = graph_[id];
      if (node.form == Node::Form::Gather) noteGather(id);
      if (node.op == nullptr) continue;
      isSplit_[id] = gainsBySplitting(id);
      for (const Operand operand : graph_.operands(id)) {
        keepWhole(operand.first);
        // Its rows are picked out of this gather, whose source must then exist.
        if (isSplit_[id] || !isWholeGather(operand)) keepSourcesWhole(operand);
      }
    }
    return std::ranges::count(isSplit_, true) > 0;
  }

  ir::Computation rewrite(const Passes& passes) {
    moveTerms();
    const std::vector<bool> live = computation_.liveNodes();
    Rewriter rewriter(computation_, passes);
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!live[id] || graph_[id].op == nullptr || isSplit_[id]) continue;
      rewriter.workOn(id);
      std::vector<Operand> operands;
      for (const Operand operand : graph_.operands(id)) {
        const ir::Cells cells = isWholeGather(operand) ? graph_.cells(operand.first.node()) : ir::Cells();
        const bool readsSplit = !cells.empty() && cells[0].isReference() && isSplit_[cells[0].node()];
        operands.push_back(readsSplit ? applyTo(cells, rewriter.graph(), &rewriter)
                                      : rewriter.translate(operand));
      }
      rewriter.move(id, Cell(rewriter.graph().apply(*graph_[id].op, operands, graph_[id].size), 0));
    }
    return std::move(rewriter).finish();
  }

private:
  void keepWhole(Cell cell) {
    if (cell.isReference()) rowsRead_[cell.node()] = INFINITY;
  }

  void keepSourcesWhole(Operand operand) {
    if (!operand.first.isReference() || graph_[operand.first.node()].form != Node::Form::Gather) return;
    for (std::size_t row = 0; row < operand.size; ++row) keepWhole(graph_.cellAt(operand, row));
  }

  [[nodiscard]] bool isWholeGather(Operand operand) const {
    if (!operand.first.isReference()) return false;
    const Node& node = graph_[operand.first.node()];
    return node.form == Node::Form::Gather && node.size == operand.size;
  }

  void noteGather(NodeId id) {
    const ir::Cells cells = graph_.cells(id);
    const auto isOfFirst = [&](Cell cell) { return cell.isReference() && cell.node() == cells[0].node(); };
    if (cells.size() >= fewestRows && std::ranges::all_of(cells, isOfFirst)) {
      rowsRead_[cells[0].node()] += static_cast<double>(cells.size());
    } else {
      for (const Cell cell : cells) keepWhole(cell);
    }
  }

  [[nodiscard]] bool gainsBySplitting(NodeId id) const {
    const Node& node = graph_[id];
    if (!node.op->isElementwise() || rowsRead_[id] == 0) return false;
    const auto terms = std::ranges::count_if(computation_.weights[id], [](double w) { return w != 0; });
    // A cheap op must leave most rows out to repay a gather for each operand.
    return (rowsRead_[id] + static_cast<double>(terms)) * (node.op->definition().isCostly ? 1 : 4) <=
           node.size;
  }

  /// The op of the node that `rows` refer to, on those rows alone.
  Operand applyTo(ir::Cells rows, ir::Graph& graph, const Rewriter* rewriter) const {
    const NodeId id = rows[0].node();
    const ir::Origin outer = graph.setOrigin(graph_[id].origin);
    std::vector<Operand> operands;
    std::vector<Cell> cells(rows.size());
    for (std::size_t k = 0; k < graph_[id].count; ++k) {
      std::ranges::transform(rows, cells.begin(), [&](Cell row) {
        const Cell cell = graph_.cellAt(graph_.operands(id)[k], row.element());
        return rewriter != nullptr ? rewriter->translate(cell) : cell;
      });
      operands.push_back(graph.operandFor(ir::withoutRepeats(cells)));
    }
    const NodeId applied = graph.apply(*graph_[id].op, operands, rows.size());
    graph.setOrigin(outer);
    return {Cell(applied, 0), static_cast<std::uint32_t>(rows.size())};
  }

  /// The target is one more reader.
  void moveTerms() {
    for (NodeId id = 1; id < isSplit_.size(); ++id) {
      if (!isSplit_[id]) continue;
      const std::vector<double> weights = std::exchange(computation_.weights[id], {});
      std::vector<Cell> rows;
      for (std::size_t row = 0; row < weights.size(); ++row) {
        if (weights[row] != 0) rows.emplace_back(id, row);
      }
      if (rows.empty()) continue;
      const Cell first = applyTo(rows, graph_, nullptr).first;
      // It may be a node that was there already.
      if (first.node() < isSplit_.size()) isSplit_[first.node()] = false;
      for (std::size_t i = 0; i < rows.size(); ++i)
        computation_.addTerm(first + i, weights[rows[i].element()]);
    }
    computation_.weights.resize(graph_.end());
    isSplit_.resize(graph_.end());
  }

  ir::Computation& computation_;
  ir::Graph& graph_;
  std::vector<double> rowsRead_;  ///< By node, through gathers. Infinite if it is needed whole.
  std::vector<bool> isSplit_;
};

}  // namespace

void splitRows(ir::Computation& computation, const Passes& passes) {
  RowSplitter splitter(computation);
  if (splitter.decide()) computation = splitter.rewrite(passes);
}

}  // namespace credence::passes
