#include "core/ops/matrix.h"

#include <fmt/core.h>

#include "core/ops/arrange.h"
#include "core/ops/domain.h"
#include "core/ops/failure.h"
#include "core/ops/reduce.h"

namespace credence::ops {
namespace {

const Op& sized(std::string_view name, std::string_view argument, std::size_t size) {
  return op(name, {{{argument, static_cast<std::int64_t>(size)}}});
}

/// Each product a[i, k] b[k, j] as an elementwise op, which suits lanes and tiny matrices.
Value productByElements(const Value& a, const Value& b, std::size_t rows, std::size_t inner,
                        std::size_t columns) {
  std::vector<Value> entries(rows * columns);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Value column =
        rearrange(b, Kind::Vector, {inner}, [&](std::size_t k) { return k * columns + i % columns; });
    entries[i] = sum(part(a, i / columns * inner, Kind::Vector, {inner}) * column);
  }
  return stack(entries, Kind::Vector);
}

/// The entries of the product in C order, as a vector.
Value product(const Value& a, const Value& b, std::size_t rows, std::size_t inner, std::size_t columns) {
  const Shape shape{Shape{rows, columns}.elementCount()};
  if (rows * inner * columns == 0) return Value::filled(Kind::Vector, shape, 0);
  const Op& combineColumns = op<"combine_columns">();
  // The lanes of a vector lie like the columns of a matrix with a row for each lane.
  if (rows * columns == 1 && (a.lanes() == 1) != (b.lanes() == 1)) {
    const Value& wide = a.lanes() > 1 ? a : b;
    if (wide.isConstant())
      return applyBlock(combineColumns, {wide, a.lanes() > 1 ? b : a}).as(Kind::Vector, shape, wide.lanes());
  }
  if (a.lanes() > 1 || b.lanes() > 1) {
    requireNarrow(std::max(a.size(), b.size()), std::max(a.lanes(), b.lanes()));
    return productByElements(a, b, rows, inner, columns);
  }
  if (rows * columns == 1) return flattened(sum(flattened(a) * flattened(b)));
  if (rows * inner * columns <= 8) return productByElements(a, b, rows, inner, columns);
  if (columns == 1 && a.isConstant() && !b.isConstant())
    return applyBlock(combineColumns, {transposed(a, rows, Kind::Vector, {a.size()}), b});
  if (rows == 1 && b.isConstant()) return applyBlock(combineColumns, {b, a});
  return applyBlock(sized("matrix_product", "inner", inner), {a, b});
}

Value repeatedFactors(const Value& factors, const Value& matrix, bool byRow) {
  const std::size_t wanted = byRow ? rowCount(matrix) : columnCount(matrix);
  if (factors.size() != wanted) {
    throw Misuse(fmt::format("the diagonal has size {}, but the matrix has {} {}", factors.size(), wanted,
                             byRow ? "rows" : "columns"));
  }
  const std::size_t columns = columnCount(matrix);
  return rearrange(factors, Kind::Matrix, matrix.shape(),
                   [&](std::size_t i) { return byRow ? i / columns : i % columns; });
}

void requireOneLane(const Value& matrix) {
  if (matrix.lanes() > 1) throw NeedsUnrolling("each row factorises or solves a matrix of its own");
}

}  // namespace

std::size_t rowCount(const Value& value) {
  return value.kind() == Kind::RowVector ? 1 : value.shape()[0];
}

std::size_t columnCount(const Value& value) {
  return value.kind() == Kind::Vector ? 1 : value.shape()[value.shape().rank() - 1];
}

Value multiply(const Value& a, const Value& b) {
  if (a.isScalar() || b.isScalar()) return a * b;
  const std::size_t rows = rowCount(a);
  const std::size_t columns = columnCount(b);
  if (columnCount(a) != rowCount(b)) {
    throw Misuse(fmt::format("cannot multiply sizes {} x {} and {} x {}: the inner ones differ", rows,
                             columnCount(a), rowCount(b), columns));
  }
  const Value entries = product(a, b, rows, columnCount(a), columns);
  if (a.kind() == Kind::RowVector)
    return b.kind() == Kind::Vector ? entries.as(Kind::Real, {}) : entries.as(Kind::RowVector);
  return b.kind() == Kind::Vector ? entries : entries.as(Kind::Matrix, {rows, columns});
}

Value dotProduct(const Value& a, const Value& b) {
  if (a.size() != b.size()) throw Misuse(fmt::format("sizes {} and {} do not match", a.size(), b.size()));
  return product(a, b, 1, a.size(), 1).as(Kind::Real, {});
}

Value scaleRows(const Value& factors, const Value& matrix) {
  return matrix * repeatedFactors(factors, matrix, true);
}

Value scaleColumns(const Value& matrix, const Value& factors) {
  return matrix * repeatedFactors(factors, matrix, false);
}

Value lowerTriangle(const Value& matrix) {
  Value lower = matrix;
  const std::span<Cell> cells = lower.write();
  const std::size_t columns = columnCount(matrix);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if (i % columns > i / columns)
      std::ranges::fill(cells.subspan(i * matrix.lanes(), matrix.lanes()), Cell(0.0));
  }
  return lower;
}

Value choleskyFactor(const Value& matrix, std::string_view subject) {
  requireSymmetric(matrix, subject);
  requireOneLane(matrix);
  if (matrix.size() == 0) return matrix;
  const Value factor =
      applyBlock(sized("cholesky", "size", rowCount(matrix)), {matrix}).as(Kind::Matrix, matrix.shape());
  if (!holds(diagonalOf(factor), positive))
    throw Rejection(fmt::format("{} is not positive definite", subject));
  return factor;
}

Value solveLower(const Value& factor, const Value& right) {
  requireSquare(factor, "the matrix");
  requireOneLane(factor);
  if (rowCount(factor) != rowCount(right))
    throw Misuse(
        fmt::format("the matrix has {} rows, but the right side has {}", rowCount(factor), rowCount(right)));
  if (right.size() == 0) return right;
  // Lanes are just further columns of the right side.
  return applyBlock(sized("lower_solve", "size", rowCount(factor)), {factor, right})
      .as(right.kind(), right.shape(), right.lanes());
}

void requireSquare(const Value& matrix, std::string_view subject) {
  if (rowCount(matrix) != columnCount(matrix))
    throw Misuse(fmt::format("{} has size {}, but must be square", subject, matrix.shape().describe()));
}

}  // namespace credence::ops
