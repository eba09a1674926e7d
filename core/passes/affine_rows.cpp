#include "core/passes/affine_rows.h"

#include <cmath>
#include <optional>

#include "core/ir/row_classes.h"
#include "core/ops/algebra.h"
#include "core/passes/optimise.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Graph;
using ir::NodeId;
using ir::Operand;
using Factors = AffineRows::Factors;

/// Infinite factors stay as they are, since their products with zero depend on the order.
bool isFiniteConstant(const Graph& graph, Operand operand) {
  if (operand.size == 1) return std::isfinite(operand.first.number());
  const NodeId id = operand.first.node();
  return graph[id].form == ir::Node::Form::Constant &&
         std::ranges::all_of(graph.cells(id), [](Cell cell) { return std::isfinite(cell.number()); });
}

/// For a product or a quotient: the position of the operand that only scales the other.
std::optional<std::size_t> scalingOperand(const Graph& graph, NodeId id) {
  const ops::Monoid& product = ops::monoidOf(ops::op<"multiply">());
  const auto operands = graph.operands(id);
  if (graph[id].op == product.inverse && isNormalConstant(graph, operands[1])) return 1;
  for (std::size_t k = 0; graph[id].op == product.combine && k < 2; ++k) {
    if (isFiniteConstant(graph, operands[k])) return k;
  }
  return std::nullopt;
}

bool isMatrixProduct(const Graph& graph, NodeId id) {
  return graph[id].op == &ops::op<"combine_columns">() && isFiniteConstant(graph, graph.operands(id)[0]);
}

template <class Scale>
Factors scaled(const Factors& factors, std::size_t count, Scale scale) {
  Factors result(std::max(factors.size(), count));
  for (std::size_t row = 0; row < result.size(); ++row)
    result[row] = AffineRows::at(factors, row) * scale(row);
  return result;
}

class Expander {
public:
  Expander(AffineRows& form, const Graph& graph, const std::function<bool(NodeId)>& opens)
      : form_(form), graph_(graph), opens_(opens) {}

  /// Without recursion, since a sum may be as long as the program likes.
  void run(Operand operand, double factor) {
    pending_.push_back({operand, {factor}});
    while (!pending_.empty()) {
      Part part = std::move(pending_.back());
      pending_.pop_back();
      add(part.operand, std::move(part.factors));
    }
  }

private:
  struct Part {
    Operand operand;
    Factors factors;
  };

  void add(Operand operand, Factors factors) {
    if (operand.size == 1) return form_.addColumn(operand.first, std::move(factors));
    const NodeId id = operand.first.node();
    if (graph_[id].form == ir::Node::Form::Constant)
      return form_.addColumn(Cell(1.0), times(factors, operand));
    if (isAffine(graph_, id) && opens_(id)) return open(id, operand.first.element(), factors);
    std::vector<Cell> cells(form_.rows);
    for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = graph_.cellAt(operand, row);
    form_.varying.push_back({std::move(cells), std::move(factors)});
  }

  [[nodiscard]] Factors times(const Factors& factors, Operand constants) const {
    return scaled(factors, constants.size,
                  [&](std::size_t row) { return graph_.cellAt(constants, row).number(); });
  }

  [[nodiscard]] Operand rowsFrom(Operand operand, std::size_t first) const {
    return operand.size == 1 ? operand
                             : Operand{operand.first + first, static_cast<std::uint32_t>(form_.rows)};
  }

  void open(NodeId id, std::size_t first, const Factors& factors) {
    const auto operands = graph_.operands(id);
    if (const ops::LinearForm* sum = ops::findLinearForm(*graph_[id].op)) {
      for (std::size_t k = operands.size(); k-- > 0;) {
        pending_.push_back({rowsFrom(operands[k], first),
                            scaled(factors, 1, [&](std::size_t) { return sum->coefficient(k); })});
      }
    } else if (const auto position = scalingOperand(graph_, id)) {
      const Operand scale = rowsFrom(operands[*position], first);
      const auto reciprocal = [&](std::size_t row) { return 1 / graph_.cellAt(scale, row).number(); };
      pending_.push_back({rowsFrom(operands[1 - *position], first),
                          graph_[id].op == &ops::op<"multiply">() ? times(factors, scale)
                                                                  : scaled(factors, scale.size, reciprocal)});
    } else {
      for (std::size_t k = 0; k < operands[1].size; ++k) {
        form_.addColumn(graph_.cellAt(operands[1], k),
                        times(factors, rowsFrom(operands[0], k * graph_[id].size + first)));
      }
    }
  }

  AffineRows& form_;
  const Graph& graph_;
  const std::function<bool(NodeId)>& opens_;
  std::vector<Part> pending_;
};

Operand constantsOf(Graph& graph, const Factors& factors) {
  std::vector<Cell> cells(factors.size());
  std::ranges::transform(factors, cells.begin(), [](double number) { return Cell(number); });
  return graph.operandFor(ir::withoutRepeats(cells));
}

}  // namespace

bool isAffine(const Graph& graph, NodeId id) {
  const ops::Op* op = graph[id].op;
  if (op == nullptr || graph[id].size == 1) return false;
  if (!op->isElementwise()) return isMatrixProduct(graph, id);
  return ops::findLinearForm(*op) != nullptr || scalingOperand(graph, id);
}

void addExpanded(AffineRows& form, const Graph& graph, Operand operand, double factor,
                 const std::function<bool(NodeId)>& opens) {
  Expander(form, graph, opens).run(operand, factor);
}

void AffineRows::addColumn(Cell coefficient, Factors factors) {
  if (!coefficient.isReference()) {
    if (coefficient.is(0)) return;
    for (double& factor : factors) factor *= coefficient.number();
    coefficient = Cell(1.0);
  }
  const auto known = std::ranges::find(columns, coefficient, &Column::coefficient);
  if (known == columns.end()) return columns.push_back({coefficient, std::move(factors)});
  if (known->factors.size() < factors.size()) known->factors.swap(factors);
  for (std::size_t row = 0; row < known->factors.size(); ++row) known->factors[row] += at(factors, row);
}

void AffineRows::spreadOut(std::size_t mostCells) {
  std::erase_if(varying, [&](const Varying& part) {
    ir::RowClasses classes(rows);
    if (!classes.refine(mostCells, [&](std::size_t row) { return part.cells[row].bits(); })) return false;
    std::vector<Factors> indicators(classes.count(), Factors(rows));
    for (std::size_t row = 0; row < rows; ++row)
      indicators[classes.classOf()[row]][row] = at(part.factors, row);
    for (std::size_t k = 0; k < classes.count(); ++k)
      addColumn(part.cells[classes.representatives()[k]], std::move(indicators[k]));
    return true;
  });
}

Operand AffineRows::emit(Graph& graph) const {
  const auto size = static_cast<std::uint32_t>(rows);
  const auto apply = [&](const ops::Op& op, std::initializer_list<Operand> operands) {
    return Operand{Cell(graph.apply(op, operands, rows), 0), size};
  };
  std::optional<Operand> total;
  if (columns.size() == 1 && columns[0].factors == Factors{1} && !varying.empty()) {
    total = {columns[0].coefficient, 1};
  } else if (columns.size() == 1 && columns[0].coefficient.is(1) && !varying.empty()) {
    total = constantsOf(graph, columns[0].factors);
  } else if (!columns.empty()) {
    // In this order, the coefficients of a regression are adjacent and need no gather.
    std::vector<const Column*> sorted;
    for (const Column& column : columns) sorted.push_back(&column);
    std::ranges::sort(sorted, {}, [](const Column* column) { return column->coefficient.bits(); });
    std::vector<Cell> matrix;
    std::vector<Cell> coefficients;
    matrix.reserve(rows * columns.size());
    for (const Column* column : sorted) {
      coefficients.push_back(column->coefficient);
      for (std::size_t row = 0; row < rows; ++row) matrix.emplace_back(at(column->factors, row));
    }
    total = apply(ops::op<"combine_columns">(), {graph.operandFor(matrix), graph.operandFor(coefficients)});
  }
  for (const Varying& part : varying) {
    const Operand cells = graph.operandFor(part.cells);
    if (part.factors == Factors{1} && (total || varying.size() > 1)) {
      total = total ? apply(ops::op<"add">(), {*total, cells}) : cells;
    } else {
      const Operand factors = constantsOf(graph, part.factors);
      total = total ? apply(ops::op<"fma">(), {factors, cells, *total})
                    : apply(ops::op<"multiply">(), {factors, cells});
    }
  }
  return total ? *total : apply(ops::op<"identity">(), {Operand{}});
}

}  // namespace credence::passes
