#include "core/model/hierarchy/affine.h"

#include <set>

#include "core/ir/apply.h"
#include "core/model/terms/reach.h"
#include "core/ops/algebra.h"

namespace credence::model {
namespace {

using ir::Cell;
using ir::NodeId;

/// Of a sum of scaled unknowns. Beyond it the sum is a use of them, such as their mean.
constexpr std::size_t mostMixed = 12;
constexpr int deepest = 100;

/// Also what lies above the diagonal of a Cholesky factor, or of a multiple of one.
bool isZero(const ir::Graph& graph, Cell cell, int depth = 2) {
  const ops::Op* op = cell.isReference() ? graph[cell.node()].op : nullptr;
  if (op == nullptr) return cell.is(0);
  if (op->definition().name == "cholesky")
    return cell.element() % op->staticArgument(0) > cell.element() / op->staticArgument(0);
  return depth > 0 && op == &ops::op<"multiply">() &&
         std::ranges::any_of(graph.operands(cell.node()), [&](ir::Operand operand) {
           return isZero(graph, graph.cellAt(operand, cell.element()), depth - 1);
         });
}

/// Follows the unknowns forward, for as long as they are only scaled by other parameters and added up.
class Scaling {
public:
  Scaling(const ir::Graph& graph, const std::vector<bool>& isUnknown)
      : graph_(graph),
        longest_(2 * static_cast<std::size_t>(std::ranges::count(isUnknown, true))),
        counts_(graph.end()) {
    counts_[ir::Graph::parameterNode].assign(isUnknown.begin(), isUnknown.end());
  }

  void visit(NodeId id) {
    const ir::Node& node = graph_[id];
    const bool isProduct = node.op->definition().name == "matrix_product";
    const bool scales = node.op == &ops::op<"multiply">() || node.op == &ops::op<"divide">() ||
                        (isProduct && node.op->staticArgument(0) <= longestVector);
    if (node.size <= longest_ && (scales || ops::findLinearForm(*node.op) != nullptr)) {
      counts_[id].resize(node.size);
      for (std::size_t row = 0; row < node.size; ++row) visitRow(Cell(id, row), scales);
      return;
    }
    for (const ir::Operand operand : graph_.operands(id)) {
      for (std::size_t i = 0; i < operand.size; ++i) use(graph_.cellAt(operand, i));
    }
  }

  void use(Cell cell) {
    if (countOf(cell) > 0 && !isCoordinate(cell)) used_.emplace(cell.node(), cell.element());
  }

  [[nodiscard]] std::vector<Cell> used() const {
    std::vector<Cell> cells;
    for (const auto& [node, element] : used_) cells.emplace_back(node, element);
    return cells;
  }

  [[nodiscard]] std::size_t countOf(Cell cell) const {
    const bool isKnown = cell.isReference() && cell.node() < counts_.size() && !counts_[cell.node()].empty();
    return isKnown ? counts_[cell.node()][cell.element()] : 0;
  }

private:
  void visitRow(Cell cell, bool scales) {
    const auto operands = graph_.operands(cell.node());
    const auto products =
        productsIn(graph_, cell)
            .value_or(std::vector{std::pair(graph_.cellAt(operands.front(), cell.element()),
                                            graph_.cellAt(operands.back(), cell.element()))});
    std::size_t count = 0;
    bool goesOn = true;
    for (const auto& [first, second] : products) {
      count += countOf(first) + countOf(second);
      goesOn = goesOn && (countOf(first) > 0) != (countOf(second) > 0) && first.isReference() &&
               second.isReference() == scales;
    }
    if (goesOn && count <= (scales ? longestVector : mostMixed)) {
      counts_[cell.node()][cell.element()] = static_cast<std::uint8_t>(count);
      return;
    }
    for (const auto& [first, second] : products) {
      use(first);
      use(second);
    }
  }

  const ir::Graph& graph_;
  std::size_t longest_;                            ///< A longer node has a row for each observation.
  std::vector<std::vector<std::uint8_t>> counts_;  ///< Of the unknowns in each cell that is followed.
  std::set<std::pair<NodeId, std::uint32_t>> used_;
};

}  // namespace

bool isCoordinate(Cell cell) {
  return cell.isReference() && cell.node() == ir::Graph::parameterNode;
}

std::optional<std::uint32_t> coordinateUnder(const ir::Graph& graph, Cell cell, const ops::Op* op) {
  if (op != nullptr) {
    if (!cell.isReference() || graph[cell.node()].op != op) return std::nullopt;
    cell = graph.cellAt(graph.operands(cell.node())[0], cell.element());
  }
  return isCoordinate(cell) ? std::optional(cell.element()) : std::nullopt;
}

std::optional<std::vector<std::pair<Cell, Cell>>> productsIn(const ir::Graph& graph, Cell cell) {
  if (!cell.isReference() || isCoordinate(cell)) return std::nullopt;
  std::vector<std::pair<Cell, Cell>> products;
  const ops::Op& op = *graph[cell.node()].op;
  const auto operands = graph.operands(cell.node());
  const auto operand = [&](std::size_t k) { return graph.cellAt(operands[k], cell.element()); };
  if (std::vector<Piece> pieces; openSum(graph, {cell}, pieces)) {
    for (const Piece piece : pieces) products.emplace_back(piece.cell, Cell(piece.weight));
  } else if (&op == &ops::op<"multiply">() || &op == &ops::op<"fma">()) {
    products.emplace_back(operand(0), operand(1));
    if (operands.size() == 3) products.emplace_back(operand(2), Cell(1.0));
  } else if (op.definition().name == "matrix_product") {
    const std::size_t inner = op.staticArgument(0);
    const std::size_t columns = operands[1].size / inner;
    for (std::size_t k = 0; k < inner; ++k) {
      products.emplace_back(graph.cellAt(operands[0], cell.element() / columns * inner + k),
                            graph.cellAt(operands[1], k * columns + cell.element() % columns));
    }
  } else if (&op == &ops::op<"log">() && operand(0).isReference() &&
             graph[operand(0).node()].op == &ops::op<"exp">()) {
    products.emplace_back(graph.cellAt(graph.operands(operand(0).node())[0], operand(0).element()),
                          Cell(1.0));
  } else {
    return std::nullopt;
  }
  std::erase_if(products,
                [&](const auto& both) { return isZero(graph, both.first) || isZero(graph, both.second); });
  for (auto& [first, second] : products) {
    if (!first.isReference()) std::swap(first, second);
  }
  return products;
}

Cell applyToCells(ir::Recorder& recorder, const ops::Op& op, std::initializer_list<Cell> arguments) {
  std::vector<ir::Cells> rows;
  for (const Cell& argument : arguments) rows.emplace_back(&argument, 1);
  Cell result(0.0);
  ir::applyToRows(op, &recorder, rows, {&result, 1});
  return result;
}

AffineForms::AffineForms(ir::Recorder& recorder, std::vector<bool> isUnknown, const ops::Op* link)
    : recorder_(recorder), isUnknown_(std::move(isUnknown)), link_(link) {}

bool AffineForms::mayDepend(Cell cell) {
  if (!cell.isReference()) return false;
  if (isCoordinate(cell)) return isUnknown_[cell.element()];
  const ir::Graph& graph = recorder_.graph();
  for (auto id = static_cast<NodeId>(depends_.size()); id <= cell.node(); ++id) {
    bool depends = false;
    if (id > ir::Graph::parameterNode && graph[id].form == ir::Node::Form::Gather)
      depends = std::ranges::any_of(graph.cells(id), [this](Cell part) { return mayDepend(part); });
    for (const ir::Operand operand : id > 0 ? graph.operands(id) : std::span<const ir::Operand>()) {
      for (std::size_t i = 0; !depends && i < (isCoordinate(operand.first) ? operand.size : 1); ++i)
        depends = mayDepend(i == 0 ? operand.first : operand.first + i);
    }
    depends_.push_back(depends);
  }
  return depends_[cell.node()];
}

void AffineForms::add(Affine& sum, Cell factor, const Affine& term) {
  const auto addTo = [&](Cell& total, Cell part) {
    if (part.is(0)) return;
    total = applyToCells(recorder_, ops::op<"add">(),
                         {total, applyToCells(recorder_, ops::op<"multiply">(), {factor, part})});
  };
  if (factor.is(0)) return;
  addTo(sum.offset, term.offset);
  for (const auto& [coordinate, slope] : term.slopes)
    addTo(sum.slopes.try_emplace(coordinate, 0.0).first->second, slope);
}

std::optional<Affine> AffineForms::of(Cell cell, int depth) {
  if (!mayDepend(cell)) return Affine{cell};
  if (const auto coordinate = coordinateUnder(recorder_.graph(), cell, link_))
    return isUnknown_[*coordinate] ? Affine{.slopes = {{*coordinate, Cell(1.0)}}} : Affine{cell};
  if (isCoordinate(cell)) return std::nullopt;
  if (const auto found = known_.find(cell.bits()); found != known_.end()) return found->second;
  std::optional<Affine> form = depth < deepest ? open(cell, depth + 1) : std::nullopt;
  return known_[cell.bits()] = std::move(form);
}

std::optional<Affine> AffineForms::open(Cell cell, int depth) {
  const ir::Graph& graph = recorder_.graph();
  auto products = productsIn(graph, cell);
  if (!products && graph[cell.node()].op == &ops::op<"divide">()) {
    const Cell dividend = graph.cellAt(graph.operands(cell.node())[0], cell.element());
    const Cell divisor = graph.cellAt(graph.operands(cell.node())[1], cell.element());
    if (!mayDepend(divisor)) products = {{dividend, quotient(Cell(1.0), divisor)}};
  }
  if (!products) return std::nullopt;
  Affine sum;
  for (const auto& [first, second] : *products) {
    std::optional<Affine> a = of(first, depth);
    std::optional<Affine> b = of(second, depth);
    if (a && b && !b->slopes.empty()) std::swap(a, b);
    if (!a || !b || !b->slopes.empty()) return std::nullopt;
    add(sum, b->offset, *a);
    if (sum.slopes.size() > longestVector) return std::nullopt;
  }
  return sum;
}

std::optional<std::vector<Cell>> AffineForms::scaledUnknowns(ir::Cells sinks, ir::Cells unfollowed) {
  const ir::Graph& graph = recorder_.graph();
  Scaling scaling(graph, isUnknown_);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (graph[id].op != nullptr && mayDepend(Cell(id, 0))) scaling.visit(id);
  }
  if (std::ranges::any_of(unfollowed, [&](Cell cell) { return scaling.countOf(cell) > 0; }))
    return std::nullopt;
  for (const Cell sink : sinks) scaling.use(sink);
  return scaling.used();
}

}  // namespace credence::model
