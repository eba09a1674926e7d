#include "core/ir/reduce.h"

#include "core/ir/arrange.h"
#include "core/ir/procedure.h"
#include "core/ops/algebra.h"
#include "core/ops/failure.h"

namespace credence::ir {
namespace {

/// Up to this many elements are combined as scalars, which the batching pass can merge across iterations.
constexpr std::size_t fewElements = 6;

Value combineTwo(const ops::Op& combine, const Value& a, const Value& b) {
  return applyElementwise(combine, std::array{a, b});
}

Value reduceElements(const ops::Monoid& monoid, const Value& value) {
  const std::size_t size = value.size();
  if (monoid.finitaryForm != nullptr && size > 2 && value.kind() != Kind::Int) {
    std::vector<Cells> rows(size);
    for (std::size_t i = 0; i < size; ++i) rows[i] = value.row(i);
    Value result(Kind::Real, {}, value.lanes(), value.recorder());
    applyToRows(*monoid.finitaryForm, value.recorder(), rows, result.write());
    return result;
  }
  Value result = elementAt(value, 0);
  for (std::size_t i = 1; i < size; ++i) result = combineTwo(*monoid.combine, result, elementAt(value, i));
  return result;
}

/// Combines the two halves elementwise, so that a long container takes a few vector ops.
Value reduceByHalves(const ops::Op& combine, const Value& value) {
  const std::size_t half = value.size() / 2;
  const Kind kind = value.kind() == Kind::Int ? Kind::Int : Kind::Real;
  const Value result =
      reduce(combine, combineTwo(combine, part(value, 0, kind, {half}), part(value, half, kind, {half})));
  return value.size() % 2 == 0 ? result : combineTwo(combine, result, elementAt(value, 2 * half));
}

/// The largest element, held within the finite numbers so that subtracting it never gives NaN.
Value safeShift(const Value& value) {
  constexpr double largest = std::numeric_limits<double>::max();
  return apply<"min">(apply<"max">(reduce(ops::op<"max">(), value), -largest), largest);
}

}  // namespace

Value reduce(const ops::Op& combine, const Value& value) {
  const ops::Monoid& monoid = monoidOf(combine);
  const bool onIntegers = value.kind() == Kind::Int;
  if (value.size() == 0) return Value(monoid.unit).as(onIntegers ? Kind::Int : Kind::Real);
  if (value.lanes() > 1 || value.size() <= fewElements || (isStaged(value) && !value.isConstant()))
    return reduceElements(monoid, value);

  if (monoid.blockForm != nullptr && !onIntegers)
    return applyBlock(*monoid.blockForm, {value}).as(Kind::Real, {});
  if (&combine == &ops::op<"log_sum_exp">()) {
    const Value shift = safeShift(value);
    return shift + log(sum(exp(value - shift)));
  }
  if (!onIntegers || !value.isConstant()) return reduceByHalves(combine, value);
  try {
    return reduceByHalves(combine, value);
  } catch (const ops::Misuse&) {
    // In the program's own order it may not overflow.
    return reduceElements(monoid, value);
  }
}

Value reduceGroups(const ops::Op& combine, const Value& value, std::size_t groups) {
  if (groups == 0) return {Kind::Vector, {0}};
  const std::size_t length = value.size() / groups;
  if (value.lanes() == 1 && groups >= length) {
    const Value reduced = reduce(combine, partsToLanes(value, groups, Kind::Vector, {length}));
    return lanesToParts(reduced, groups, Kind::Vector, {groups});
  }
  std::vector<Value> results(groups);
  for (std::size_t group = 0; group < groups; ++group)
    results[group] = reduce(combine, part(value, group * length, Kind::Vector, {length}));
  return stack(results, Kind::Vector);
}

Value cumulativeSum(const Value& value, bool reversed) {
  const std::size_t size = value.size();
  if (size == 0) return value;
  if (value.lanes() == 1 && size > fewElements && value.kind() != Kind::Int && !isStaged(value)) {
    const ops::Op& running = ops::op("cumulative_sum", {{{"reversed", reversed ? 1 : 0}}});
    return applyBlock(running, {value}).as(value.kind(), value.shape());
  }
  std::vector<Value> totals(size);
  Value total = Value::integer(0);
  for (std::size_t step = 0; step < size; ++step) {
    const std::size_t i = reversed ? size - 1 - step : step;
    totals[i] = total = total + elementAt(value, i);
  }
  return join(totals, value.kind(), value.shape());
}

Value softmax(const Value& value) {
  if (value.size() == 0) return value;
  const Value weights = exp(value - reduce(ops::op<"max">(), value));
  return weights / sum(weights);
}

}  // namespace credence::ir
