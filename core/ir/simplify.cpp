#include "core/ir/simplify.h"

#include "core/ir/apply.h"
#include "core/ir/recorder.h"

namespace credence::ir {
namespace {

/// The op that computed all of `row`, in order; else null.
const ops::Op* producerOf(const Graph& graph, Cells row) {
  return areAdjacent(row) ? graph[row[0].node()].op : nullptr;
}

/// What the producer of `row` took as its argument number `position`.
Value argumentOf(Recorder& recorder, Cells row, std::size_t position) {
  const Graph& graph = recorder.graph();
  const Operand operand = graph.operands(row[0].node())[position];
  Value argument(Kind::Real, operand.size == 1 ? Shape() : Shape{row.size()}, 1, &recorder);
  std::size_t element = row[0].element();
  for (Cell& cell : argument.write()) cell = graph.cellAt(operand, element++);
  return argument;
}

bool copy(Cells from, std::span<Cell> results) {
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = from[from.size() == 1 ? 0 : i];
  return true;
}

bool replace(const ops::Op& op, Recorder& recorder, Cells first, Cells second, std::span<Cell> results) {
  applyToRows(op, &recorder, std::array{first, second}, results);
  return true;
}

bool isUnit(const ops::Monoid& monoid, Cells row) {
  return row.size() == 1 && row[0].is(monoid.unit);
}

bool simplifyCombination(const ops::Monoid& monoid, Recorder& recorder, Cells a, Cells b,
                         std::span<Cell> results) {
  if (isUnit(monoid, b)) return copy(a, results);
  if (!monoid.invertsExactly || producerOf(recorder.graph(), b) != monoid.invert) return false;
  return replace(*monoid.inverse, recorder, a, argumentOf(recorder, b, 0).cells(), results);
}

/// The cell that the op turns from 0 to 1 and from 1 to 0, if it does that.
std::optional<Cell> flippedBy(const ops::Op* op, Cell first, Cell second) {
  if (op == &ops::op<"equal">() && second.is(0)) return first;
  return op == &ops::op<"subtract">() && first.is(1) ? std::optional(second) : std::nullopt;
}

/// The comparison of which the cell is the opposite, if there is one.
std::optional<Cell> oppositeOf(const Graph& graph, Cell cell) {
  if (!cell.isReference() || graph.operands(cell.node()).size() != 2 ||
      !graph[cell.node()].op->isElementwise())
    return std::nullopt;
  const auto operands = graph.operands(cell.node());
  const std::optional<Cell> inner =
      flippedBy(graph[cell.node()].op, graph.cellAt(operands[0], cell.element()),
                graph.cellAt(operands[1], cell.element()));
  const ops::Op* op = inner && inner->isReference() ? graph[inner->node()].op : nullptr;
  const bool compares =
      op == &ops::op<"equal">() || op == &ops::op<"less">() || op == &ops::op<"less_or_equal">();
  return compares ? inner : std::nullopt;
}

/// Conditions such as `!is_nan(x) && ...` negate one comparison several times.
bool simplifyNegation(const ops::Op& op, Recorder& recorder, std::span<const Cells> rows,
                      std::span<Cell> results) {
  if (results.size() != 1 || rows.size() != 2) return false;
  const std::optional<Cell> flipped = flippedBy(&op, rows[0][0], rows[1][0]);
  const std::optional<Cell> comparison = flipped ? oppositeOf(recorder.graph(), *flipped) : std::nullopt;
  if (comparison) results[0] = *comparison;
  return comparison.has_value();
}

}  // namespace

bool simplify(const ops::Op& op, Recorder& recorder, std::span<const Cells> rows, std::span<Cell> results) {
  if (&op == &ops::op<"select">() && rows[0].size() == 1 && !rows[0][0].isReference())
    return copy(rows[rows[0][0].number() == 0 ? 2 : 1], results);
  if (simplifyNegation(op, recorder, rows, results)) return true;
  for (const ops::Monoid& monoid : ops::monoids()) {
    if (&op == monoid.combine) {
      return simplifyCombination(monoid, recorder, rows[0], rows[1], results) ||
             simplifyCombination(monoid, recorder, rows[1], rows[0], results);
    }
    if ((&op == monoid.inverse || &op == monoid.safeInverse) && isUnit(monoid, rows[1]))
      return copy(rows[0], results);
    if (&op == monoid.inverse && isUnit(monoid, rows[0])) {
      applyToRows(*monoid.invert, &recorder, rows.subspan(1), results);
      return true;
    }
    if (&op == monoid.invert && monoid.invertsExactly && producerOf(recorder.graph(), rows[0]) == &op)
      return copy(argumentOf(recorder, rows[0], 0).cells(), results);
  }
  return false;
}

}  // namespace credence::ir
