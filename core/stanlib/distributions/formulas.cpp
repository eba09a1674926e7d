#include "core/stanlib/distributions/formulas.h"

#include <cmath>
#include <unordered_map>

#include "core/ir/procedure.h"
#include "core/ir/retracing.h"
#include "core/simd/special/functions.h"
#include "core/stanlib/distributions/chances.h"

namespace credence::stanlib {
namespace {

bool isKnownNonZero(const Value& value) {
  return std::ranges::all_of(value.cells(), [](Cell cell) { return !cell.isReference() && !cell.is(0); });
}

/// A product keeps the logarithm apart, where it folds, runs once for all rows or cancels an exponential.
Value weighted(const Op& fused, const Value& a, const Value& x, const Domain& finiteOn, Side side) {
  if (isKnownWithin(a, 0, 0)) return 0.0;
  if (isKnownNonZero(a) || isKnownWithin(x, finiteOn.lower, finiteOn.upper)) return a * logChance(x, side);
  if (a.isConstant() && (x.cells().size() < a.cells().size() || isLinked(x)))
    return select(a, a * logChance(x, side), 0.0);
  if (!isLinked(x)) return applyElementwise(fused, std::array{a, x});
  // In a procedure the weight may be data, and zero.
  const Value logarithm = logChance(x, side);
  return a * (isStaged(a) ? select(a, logarithm, heldFinite(logarithm)) : logarithm);
}

}  // namespace

bool isKnownWithin(const Value& value, double lower, double upper) {
  // A reference is a NaN, so it fails.
  return std::ranges::all_of(value.cells(),
                             [&](Cell cell) { return cell.number() >= lower && cell.number() <= upper; });
}

void requireUnlessNan(const Value& value, const Domain& domain, std::string_view subject) {
  // These two ops replace a NaN, and leave a number that is out of bounds as it is.
  if (domain.lower > -simd::infinity)
    require(apply<"fmin">(value, std::clamp(1.0, domain.lower, domain.upper)), domain, subject);
  if (domain.upper < simd::infinity)
    require(apply<"fmax">(value, std::clamp(1.0, domain.lower, domain.upper)), domain, subject);
}

Value where(const Value& condition, const Value& yes, const Value& no) {
  if (isKnownWithin(condition, 0, 0)) return no;
  return isKnownNonZero(condition) ? yes : select(condition, yes, no);
}

bool areModest(const Value& shapes) {
  // The form for other shapes keeps terms that Stan drops when the shapes are data.
  if (isStaged(shapes) && !shapes.isConstant() && shapes.recorder()->procedure->hidesData)
    throw NeedsUnrolling("a density in it must know its data to drop its constants");
  return isKnownWithin(shapes, 0, simd::hugeShape);
}

bool areModestCounts(const Value& counts) {
  if (isStaged(counts) && !counts.isConstant()) return !counts.recorder()->procedure->hasHugeCounts;
  // Only integer parameters are not known, and those have small ranges.
  return !counts.isConstant() || isKnownWithin(counts, -simd::infinity, 10 * simd::hugeShape);
}

Value reducedLogFactorial(const Value& shape) {
  // The rows that are not huge must not send the unused arm down a slow path.
  const Value n = apply<"max">(shape - 1.0, simd::hugeShape);
  return where(simd::hugeShape < n, apply<"reduced_lgamma">(n, n) + log(n), lgamma(shape));
}

Value heldFinite(const Value& x) {
  if (isKnownWithin(x, -largestNumber, largestNumber)) return x;
  return apply<"min">(apply<"max">(x, -largestNumber), largestNumber);
}

Value timesLog(const Value& a, const Value& x) {
  return weighted(op<"lmultiply">(), a, x, positiveFinite, Side::Lower);
}

Value timesLog1m(const Value& a, const Value& x) {
  return weighted(op<"multiply_log1m">(), a, x, {0, belowOne, ""}, Side::Upper);
}

Value onDistinct(const Value& data, const Value& shared, Value (*function)(const Value&, const Value&)) {
  const Cells cells = data.cells();
  if (cells.size() < 8 || !shared.isScalar() || shared.lanes() > 1 || shared.isConstant() ||
      !data.isConstant())
    return function(data, shared);
  std::unordered_map<std::uint64_t, std::size_t> positions;
  for (const Cell cell : cells) {
    positions.try_emplace(cell.bits(), positions.size());
    if (2 * positions.size() > cells.size()) return function(data, shared);
  }
  Value distinct(Kind::Vector, {positions.size()});
  const std::span<Cell> numbers = distinct.write();
  for (const auto& [bits, position] : positions) numbers[position] = Cell(std::bit_cast<double>(bits));
  const Value table = function(distinct, shared);
  Value results(toReal(data).kind(), data.shape(), data.lanes(), table.recorder());
  std::ranges::transform(cells, results.write().begin(),
                         [&](Cell cell) { return table.at(positions[cell.bits()]); });
  return results;
}

Value logGammaTail(const Value& shape, const Value& x, Side side) {
  return side == Side::Lower ? apply<"log_gamma_p">(shape, x) : apply<"log_gamma_q">(shape, x);
}

Value logBetaTail(const Value& a, const Value& b, const Value& logOdds, Side side) {
  return side == Side::Lower ? apply<"log_incomplete_beta">(a, b, logOdds)
                             : apply<"log_incomplete_beta">(b, a, -logOdds);
}

Value logHazardTail(const Value& logHazard, Side side) {
  if (side == Side::Upper) return -exp(logHazard);
  // Below -40 the cdf is the hazard itself, which may underflow.
  return where(apply<"seam">(logHazard, -40.0), logHazard, log1mExp(-exp(logHazard)));
}

Value logMultivariateGamma(const Value& dimension, const Value& x, std::size_t largest) {
  Value total = dimension * (dimension - 1.0) * (std::log(std::numbers::pi) / 4);
  // A container keeps its shape even if it has no terms.
  if (largest == 0) return total + select(0.0, x, 0.0);
  for (std::size_t j = 0; j < largest; ++j) {
    const auto step = static_cast<double>(j);
    total = total + where(step < dimension, lgamma(x - step / 2), 0.0);
  }
  return total;
}

Value sumDownColumns(const Value& matrix, std::size_t rows) {
  const std::size_t columns = matrix.size() / rows;
  return sum(matrix.as(Kind::Vector, {rows}, columns * matrix.lanes()))
      .as(Kind::Vector, {columns}, matrix.lanes());
}

}  // namespace credence::stanlib
