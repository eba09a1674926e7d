#include "core/ir/apply.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "core/base/small_vector.h"
#include "core/ir/domain.h"
#include "core/ir/procedure.h"
#include "core/ir/recorder.h"
#include "core/ir/row_classes.h"
#include "core/ir/simplify.h"
#include "core/ops/algebra.h"
#include "core/ops/failure.h"
#include "core/simd/lanes.h"

namespace credence::ir {
namespace {

bool areNumbers(std::span<const Cells> rows) {
  return std::ranges::all_of(rows, [](Cells row) { return std::ranges::none_of(row, &Cell::isReference); });
}

void record(const ops::Op& op, Graph& graph, std::span<const Cells> rows, std::span<Cell> results) {
  SmallVector<Operand> operands(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) operands[k] = graph.operandFor(rows[k]);
  const NodeId node = graph.apply(op, operands.span(), results.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = Cell(node, i);
}

/// f(x[g], scalars) as f(x, scalars)[g], if the gather repeats its cells.
bool applyBeforeGather(const ops::Op& op, Recorder& recorder, std::span<Cells> rows,
                       std::span<Cell> results) {
  constexpr std::size_t fewestRows = 12;
  const auto isLong = [](Cells row) { return row.size() > 1; };
  if (results.size() < fewestRows || std::ranges::count_if(rows, isLong) != 1) return false;
  Cells& gathered = *std::ranges::find_if(rows, isLong);
  if (!gathered[0].isReference() || areAdjacent(gathered)) return false;
  RowClasses classes(results.size());
  if (!classes.refine(results.size() / 2, [&](std::size_t row) { return gathered[row].bits(); }))
    return false;

  // Sorted, they are usually a whole node again.
  std::vector<std::uint32_t> order = classes.representatives();
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return gathered[row].bits(); });
  std::vector<Cell> distinct(order.size());
  std::ranges::transform(order, distinct.begin(), [&](std::uint32_t row) { return gathered[row]; });
  gathered = distinct;
  std::vector<Cell> applied(order.size() + simd::maxLanes);
  applyToRows(op, &recorder, rows, std::span(applied).first(order.size()));
  for (std::size_t i = 0; i < order.size(); ++i) distinct[classes.classOf()[order[i]]] = applied[i];
  std::ranges::transform(classes.classOf(), results.begin(), [&](std::uint32_t k) { return distinct[k]; });
  return true;
}

void applyToIntegers(const ops::Op& op, std::span<const Cells> rows, std::span<Cell> results) {
  std::array<std::int64_t, 3> numbers{};
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (std::size_t k = 0; k < rows.size(); ++k)
      numbers[k] = static_cast<std::int64_t>(rows[k][rows[k].size() == 1 ? 0 : i].number());
    const std::int64_t result = op.elementwise().integer(numbers.data());
    if (result != static_cast<std::int32_t>(result))
      throw ops::Misuse(fmt::format("the result, {}, is too large for an int", result));
    results[i] = Cell(static_cast<double>(result));
  }
}

/// Doubles hold ints exactly, so only division differs from the op on reals.
Value applyToOpenIntegers(const ops::Op& integerOp, Values arguments) {
  SmallVector<Value> reals(arguments.size());
  std::ranges::transform(arguments, reals.data(), toReal);
  const Value result = applyElementwise(integerOp, reals.span());
  const bool mayOverflow = ops::findLinearForm(integerOp) != nullptr || &integerOp == &ops::op<"multiply">();
  if (mayOverflow && isStaged(result)) result.recorder()->procedure->insist(result, rangeOfInt);
  if (&integerOp != &ops::op<"divide">()) return result.as(Kind::Int);
  require(apply<"abs">(reals[1]), positive, "the size of the divisor");
  return apply<"trunc">(apply<"safe_divide">(reals[0], reals[1])).as(Kind::Int);
}

/// The argument whose kind and shape the result takes; null if all are scalars.
const Value* leadingContainer(Values arguments) {
  const Value* leader = nullptr;
  for (const Value& argument : arguments) {
    if (argument.isScalar()) continue;
    if (leader != nullptr && argument.shape() != leader->shape()) {
      throw ops::Misuse(fmt::format("sizes {} and {} do not match", leader->shape().describe(),
                                    argument.shape().describe()));
    }
    if (leader == nullptr || innerRank(argument.kind()) > innerRank(leader->kind())) leader = &argument;
  }
  return leader;
}

}  // namespace

void applyToRows(const ops::Op& op, Recorder* recorder, std::span<const Cells> rows,
                 std::span<Cell> results) {
  if (recorder == nullptr || areNumbers(rows)) return fold(op, rows, results);

  SmallVector<Cells> distinct(rows.size());
  std::ranges::transform(rows, distinct.data(), withoutRepeats);
  const bool allRepeat = std::ranges::all_of(distinct.span(), [](Cells row) { return row.size() == 1; });
  const std::span<Cell> computed = allRepeat ? results.first(1) : results;
  const bool isDone = (recorder->simplifies() && simplify(op, *recorder, distinct.span(), computed)) ||
                      (recorder->merges() && applyBeforeGather(op, *recorder, distinct.span(), computed));
  if (!isDone) record(op, recorder->graph(), distinct.span(), computed);
  if (allRepeat) std::fill(results.begin() + 1, results.end(), results[0]);
}

Value applyElementwise(const ops::Op& op, Values arguments) {
  const int arity = op.definition().arity;
  CREDENCE_ASSERT(op.isElementwise() && (arity == ops::finitary || std::ssize(arguments) == arity));
  const bool onIntegers =
      op.elementwise().integer != nullptr &&
      std::ranges::all_of(arguments, [](const Value& x) { return x.kind() == Kind::Int; });
  if (onIntegers && !std::ranges::all_of(arguments, &Value::isConstant))
    return applyToOpenIntegers(op, arguments);
  const Value* leader = leadingContainer(arguments);
  const Kind scalarKind = onIntegers ? Kind::Int : Kind::Real;
  const std::size_t lanes = lanesOf(arguments);
  if (leader != nullptr) requireNarrow(leader->size(), lanes);
  Value result(leader == nullptr || leader->kind() == Kind::Int ? scalarKind : leader->kind(),
               leader == nullptr ? Shape() : leader->shape(), lanes,
               onIntegers ? nullptr : recorderOf(arguments));
  if (result.size() == 0) return result;

  // With lanes, each element is a row of its own. Without, the elements are the row.
  const std::span<Cell> cells = result.write();
  const std::size_t rowLength = lanes == 1 ? cells.size() : lanes;
  SmallVector<Cells> rows(arguments.size());
  for (std::size_t row = 0; row * rowLength < cells.size(); ++row) {
    for (std::size_t k = 0; k < arguments.size(); ++k)
      rows[k] = lanes == 1 || arguments[k].isScalar() ? arguments[k].cells() : arguments[k].row(row);
    const std::span<Cell> results = cells.subspan(row * rowLength, rowLength);
    if (onIntegers) {
      applyToIntegers(op, rows.span(), results);
    } else {
      applyToRows(op, result.recorder(), rows.span(), results);
    }
  }
  return result;
}

Value applyBlock(const ops::Op& op, std::initializer_list<Value> arguments) {
  CREDENCE_ASSERT(!op.isElementwise() && std::ssize(arguments) == op.definition().arity);
  SmallVector<Cells> rows(arguments.size());
  SmallVector<std::size_t> sizes(arguments.size());
  std::ranges::transform(arguments, rows.data(), &Value::cells);
  std::ranges::transform(rows.span(), sizes.data(), &Cells::size);
  Recorder* recorder = recorderOf(arguments);
  if (recorder != nullptr && areNumbers(rows.span())) recorder = nullptr;

  Value result(Kind::Vector, {op.block().size(op, sizes.span())}, 1, recorder);
  applyBlockToRows(op, recorder, rows.span(), result.write());
  return result;
}

void applyBlockToRows(const ops::Op& op, Recorder* recorder, std::span<const Cells> rows,
                      std::span<Cell> results) {
  if (recorder == nullptr || areNumbers(rows)) return fold(op, rows, results);
  record(op, recorder->graph(), rows, results);
}

Value asInteger(const Value& value) {
  const Recorder* recorder = value.recorder();
  return (recorder != nullptr && recorder->selects() && !value.isConstant() ? value : decided(value))
      .as(Kind::Int);
}

Value decided(const Value& value) {
  Recorder* recorder = value.recorder();
  if (recorder == nullptr) return value;
  Value numbers(value.kind(), value.shape(), value.lanes());
  std::ranges::transform(value.cells(), numbers.write().begin(), [&](const Cell& cell) {
    const double number = recorder->valueOf(cell);
    recorder->addChecks({&cell, 1}, number, number);
    return Cell(number);
  });
  return numbers;
}

}  // namespace credence::ir
