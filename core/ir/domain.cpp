#include "core/ir/domain.h"

#include <fmt/core.h>

#include <cmath>

#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/recorder.h"
#include "core/ir/reduce.h"
#include "core/ops/failure.h"
#include "core/simd/lanes.h"
#include "core/simd/rows.h"

namespace credence::ir {
namespace {

constexpr Domain isTrue{1, 1, "true"};

/// A number inside the domain wherever the arm that is being traced is not taken.
Value masked(const Value& value, const Value& mask, const Domain& domain) {
  const bool isByRow = mask.lanes() == 1 || mask.lanes() == value.lanes();
  const Value taken =
      isByRow ? mask
              : reduce(ops::op<"max">(), apply<"abs">(toReal(mask)).as(Kind::Vector, {mask.lanes()}, 1));
  return select(taken, value, std::clamp(1.0, domain.lower, domain.upper));
}

/// The first cell known to be outside the domain.
std::optional<std::size_t> firstOutside(const Value& value, const Domain& domain) {
  const Cells cells = value.cells();
  Recorder* recorder = value.recorder();
  if (recorder == nullptr && cells.size() > simd::maxLanes &&
      simd::rowKernels().allWithin(numbersOf(cells.data()), cells.size(), domain.lower, domain.upper))
    return std::nullopt;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    double number = cells[i].number();
    if (recorder != nullptr && cells[i].isReference()) {
      if (!recorder->hasPoint()) continue;
      number = recorder->valueOf(cells[i]);
    }
    if (!(number >= domain.lower && number <= domain.upper)) return i;
  }
  if (value.isConstant()) return std::nullopt;
  const Value checked = recorder->mask != nullptr ? masked(value, *recorder->mask, domain) : value;
  recorder->addChecks(checked.cells(), domain.lower, domain.upper);
  return std::nullopt;
}

/// One element for a message, where `cell` counts the cells of a value with `lanes` lanes.
std::string numberAt(const Value& value, std::size_t cell, std::size_t lanes) {
  const Cell found = value.at(value.isScalar() ? 0 : cell / lanes, cell % lanes);
  if (!found.isReference()) return describeNumber(found.number());
  return value.recorder()->hasPoint() ? describeNumber(value.recorder()->valueOf(found)) : "a parameter";
}

[[noreturn]] void reject(const Value& value, std::size_t cell, std::size_t lanes, std::string_view subject,
                         std::string_view wanted) {
  const std::string place = value.shape().describeElement(cell / lanes);
  const bool isName = subject.find(' ') == std::string_view::npos;
  throw ops::Rejection(fmt::format("{}{}{} is {}, but must be {}", subject,
                                   isName || place.empty() ? "" : " at ", place, numberAt(value, cell, lanes),
                                   wanted));
}

}  // namespace

bool holds(const Value& value, const Domain& domain) {
  return !firstOutside(value, domain);
}

void require(const Value& value, const Domain& domain, std::string_view subject) {
  if (const auto cell = firstOutside(value, domain))
    reject(value, *cell, value.lanes(), subject, domain.description);
}

void require(const Value& value, Relation relation, const Value& bound, std::string_view subject) {
  std::optional<std::size_t> cell;
  std::size_t lanes = value.lanes();
  if (bound.isScalar() && bound.lanes() == 1 && bound.isConstant()) {
    const double limit = bound.at(0).number();
    const double lower = relation == Relation::Above ? std::nextafter(limit, simd::infinity) : limit;
    cell = firstOutside(value, relation == Relation::AtMost ? Domain{-simd::infinity, limit, ""}
                                                            : Domain{lower, simd::infinity, ""});
  } else {
    const Value satisfied = relation == Relation::AtMost    ? value <= bound
                            : relation == Relation::AtLeast ? bound <= value
                                                            : bound < value;
    lanes = satisfied.lanes();
    cell = firstOutside(satisfied, isTrue);
  }
  if (!cell) return;
  constexpr std::array<std::string_view, 3> words{"at least", "at most", "greater than"};
  reject(value, *cell, lanes, subject,
         fmt::format("{} {}", words.at(static_cast<std::size_t>(relation)), numberAt(bound, *cell, lanes)));
}

void requireSimplex(const Value& vector, std::string_view subject) {
  const Value total = sum(vector);
  if (const auto cell = firstOutside(total, nearOne)) {
    throw ops::Rejection(fmt::format("{} is not a simplex: it sums to {}, not 1", subject,
                                     numberAt(total, *cell, total.lanes())));
  }
  require(vector, nonNegative, subject);
}

void requireOrdered(const Value& vector, std::string_view subject) {
  if (vector.size() < 2) return;
  const Value earlier = part(vector, 0, Kind::Vector, {vector.size() - 1});
  const Value later = part(vector, 1, Kind::Vector, {vector.size() - 1});
  const std::size_t lanes = vector.lanes();
  if (const auto cell = firstOutside(earlier < later, isTrue)) {
    reject(vector, *cell + lanes, lanes, subject,
           fmt::format("greater than the element before it, {}", numberAt(earlier, *cell, lanes)));
  }
}

void requireSymmetric(const Value& matrix, std::string_view subject) {
  requireSquare(matrix, subject);
  const Value mirrored = transposed(matrix);
  if (std::ranges::equal(matrix.cells(), mirrored.cells())) return;
  if (const auto cell = firstOutside(matrix - mirrored, nearZero)) {
    reject(matrix, *cell, matrix.lanes(), subject,
           fmt::format("{} for the matrix to be symmetric", numberAt(mirrored, *cell, matrix.lanes())));
  }
}

void requireCholeskyFactor(const Value& matrix, std::string_view subject) {
  if (isComputedFactor(matrix)) return;
  const std::size_t columns = columnCount(matrix);
  if (columns > rowCount(matrix))
    throw ops::Misuse(
        fmt::format("{} has size {}, but needs as many rows as columns", subject, matrix.shape().describe()));
  Value upper = matrix;
  const std::span<Cell> cells = upper.write();
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const std::size_t element = cell / matrix.lanes();
    if (element % columns <= element / columns) cells[cell] = Cell(0.0);
  }
  require(upper, {0, 0, "0 in a Cholesky factor"}, subject);
  if (!holds(diagonalOf(matrix), positive))
    throw ops::Rejection(fmt::format("{} is not a Cholesky factor: its diagonal is not positive", subject));
}

}  // namespace credence::ir
