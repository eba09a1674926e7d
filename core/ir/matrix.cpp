#include "core/ir/matrix.h"

#include <fmt/core.h>

#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/procedure.h"
#include "core/ir/recorder.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/ops/failure.h"
#include "core/simd/lanes.h"

namespace credence::ir {
namespace {

const ops::Op& sized(std::string_view name, std::string_view argument, std::size_t size) {
  return ops::op(name, {{{argument, static_cast<std::int64_t>(size)}}});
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

/// In a procedure, a call of a kernel costs as much as many scalar steps.
bool isSmallAndStaged(const Value& a, const Value& b, std::size_t steps) {
  constexpr std::size_t mostSteps = 512;
  return steps <= mostSteps && (isStaged(a) || isStaged(b));
}

/// Whether it is a parameter times zero, as where data switches a term off.
bool isSwitchedOff(const Graph& graph, Cell cell) {
  if (!cell.isReference() || graph[cell.node()].op != &ops::op<"multiply">()) return false;
  const Cell first = graph.cellAt(graph.operands(cell.node())[0], cell.element());
  const Cell second = graph.cellAt(graph.operands(cell.node())[1], cell.element());
  const Cell other = first.is(0) ? second : first;
  return (first.is(0) || second.is(0)) && other.isReference() && other.node() == Graph::parameterNode;
}

/// Data, given column after column, times a vector. Columns that add nothing are left out.
Value combinedColumns(const Value& columns, const Value& vector) {
  const std::size_t rows = columns.size() / vector.size();
  const Recorder& recorder = *vector.recorder();
  std::vector<std::size_t> kept;
  for (std::size_t k = 0; k < vector.size(); ++k) {
    if (!recorder.simplifies() || isStaged(vector) || !isSwitchedOff(recorder.graph(), vector.at(k)) ||
        !holds(part(columns, k * rows, Kind::Vector, {rows}), finite))
      kept.push_back(k);
  }
  if (kept.empty()) return Value::filled(Kind::Vector, {rows}, 0);
  if (kept.size() == vector.size()) return applyBlock(ops::op<"combine_columns">(), {columns, vector});
  return applyBlock(ops::op<"combine_columns">(),
                    {rearrange(columns, Kind::Vector, {kept.size() * rows},
                               [&](std::size_t i) { return kept[i / rows] * rows + i % rows; }),
                     rearrange(vector, Kind::Vector, {kept.size()}, [&](std::size_t i) { return kept[i]; })});
}

/// The entries of the product in C order, as a vector.
Value product(const Value& a, const Value& b, std::size_t rows, std::size_t inner, std::size_t columns) {
  const Shape shape{Shape{rows, columns}.elementCount()};
  if (rows * inner * columns == 0) return Value::filled(Kind::Vector, shape, 0);
  const ops::Op& combineColumns = ops::op<"combine_columns">();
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
  if (rows * inner * columns <= 8 || isSmallAndStaged(a, b, rows * inner * columns))
    return productByElements(a, b, rows, inner, columns);
  if (columns == 1 && a.isConstant() && !b.isConstant())
    return combinedColumns(transposed(a, rows, Kind::Vector, {a.size()}), b);
  if (rows == 1 && b.isConstant()) return applyBlock(combineColumns, {b, a});
  // Lanes run along the result's rows, which a few columns would leave half empty.
  if (a.isConstant() && !b.isConstant() && rows >= 64 && simd::padded(columns) * 3 > columns * 4) {
    const Value turned = applyBlock(
        sized("matrix_product", "inner", inner),
        {transposed(b, inner, Kind::Vector, {b.size()}), transposed(a, rows, Kind::Vector, {a.size()})});
    return transposed(turned, columns, Kind::Vector, shape);
  }
  return applyBlock(sized("matrix_product", "inner", inner), {a, b});
}

Value repeatedFactors(const Value& factors, const Value& matrix, bool byRow) {
  const std::size_t wanted = byRow ? rowCount(matrix) : columnCount(matrix);
  if (factors.size() != wanted) {
    throw ops::Misuse(fmt::format("the diagonal has size {}, but the matrix has {} {}", factors.size(),
                                  wanted, byRow ? "rows" : "columns"));
  }
  const std::size_t columns = columnCount(matrix);
  return rearrange(factors, Kind::Matrix, matrix.shape(),
                   [&](std::size_t i) { return byRow ? i / columns : i % columns; });
}

/// Up to this size, matrices that differ between lanes are factorised element by element.
constexpr std::size_t largestInLanes = 5;

void requireOneLane(const Value& matrix) {
  if (matrix.lanes() > 1) throw NeedsUnrolling("each row factorises or solves a matrix of its own");
}

Value factorByElements(const Value& matrix) {
  const std::size_t n = rowCount(matrix);
  std::vector<Value> entries(n * n, 0.0);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      Value rest = elementAt(matrix, i * n + j);
      for (std::size_t k = 0; k < j; ++k) rest = rest - entries[i * n + k] * entries[j * n + k];
      entries[i * n + j] = i == j ? sqrt(rest) : rest / entries[j * n + j];
    }
  }
  return join(entries, Kind::Matrix, matrix.shape());
}

/// The kernel takes the lower triangle, column after column.
Value factorWhole(const Value& matrix) {
  const std::size_t n = rowCount(matrix);
  Value packed(Kind::Vector, {n * (n + 1) / 2}, 1, matrix.recorder());
  Cell* to = packed.write().data();
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = j; i < n; ++i) *to++ = matrix.at(i * n + j);
  }
  return applyBlock(sized("cholesky", "size", n), {packed}).as(Kind::Matrix, matrix.shape());
}

Value solveByElements(const Value& factor, const Value& right, bool isTransposed) {
  const std::size_t n = rowCount(factor);
  const Shape row{right.size() / n};
  std::vector<Value> rows(n);
  for (std::size_t step = 0; step < n; ++step) {
    const std::size_t i = isTransposed ? n - 1 - step : step;
    Value rest = part(right, i * row[0], Kind::Vector, row);
    for (std::size_t done = 0; done < step; ++done) {
      const std::size_t k = isTransposed ? n - 1 - done : done;
      rest = rest - elementAt(factor, std::max(i, k) * n + std::min(i, k)) * rows[k];
    }
    rows[i] = rest / elementAt(factor, i * n + i);
  }
  return join(rows, right.kind(), right.shape());
}

void requireSolvable(const Value& matrix, const Value& right) {
  requireSquare(matrix, "the matrix");
  if (rowCount(matrix) != rowCount(right))
    throw ops::Misuse(
        fmt::format("the matrix has {} rows, but the right side has {}", rowCount(matrix), rowCount(right)));
}

/// Lanes are just further columns of the right side.
Value applySolve(const ops::Op& solver, const Value& matrix, const Value& right) {
  requireOneLane(matrix);
  if (right.size() == 0) return right;
  return applyBlock(solver, {matrix, right}).as(right.kind(), right.shape(), right.lanes());
}

const ops::Op& squareOp(std::string_view name, const Value& matrix, std::string_view option, bool isOn) {
  return ops::op(name, {{{"size", static_cast<std::int64_t>(rowCount(matrix))}, {option, isOn ? 1 : 0}}});
}

Value solveTriangle(const Value& factor, const Value& right, bool isTransposed) {
  requireSolvable(factor, right);
  const bool isSmall = factor.lanes() > 1 ? rowCount(factor) <= largestInLanes
                                          : isSmallAndStaged(factor, right, rowCount(factor) * right.size());
  if (isSmall && right.size() > 0) return solveByElements(factor, right, isTransposed);
  return applySolve(squareOp("lower_solve", factor, "transposed", isTransposed), factor, right);
}

Value determinantOf(const Value& matrix, bool logarithm) {
  requireSquare(matrix, "the matrix");
  requireOneLane(matrix);
  if (matrix.size() == 0) return logarithm ? 0.0 : 1.0;
  return applyBlock(squareOp("determinant", matrix, "logarithm", logarithm), {matrix}).as(Kind::Real, {});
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
    throw ops::Misuse(fmt::format("cannot multiply sizes {} x {} and {} x {}: the inner ones differ", rows,
                                  columnCount(a), rowCount(b), columns));
  }
  const Value entries = product(a, b, rows, columnCount(a), columns);
  if (a.kind() == Kind::RowVector)
    return b.kind() == Kind::Vector ? entries.as(Kind::Real, {}) : entries.as(Kind::RowVector);
  return b.kind() == Kind::Vector ? entries : entries.as(Kind::Matrix, {rows, columns});
}

Value dotProduct(const Value& a, const Value& b) {
  if (a.size() != b.size())
    throw ops::Misuse(fmt::format("sizes {} and {} do not match", a.size(), b.size()));
  return product(a, b, 1, a.size(), 1).as(Kind::Real, {});
}

Value timesOwnTranspose(const Value& matrix) {
  return fromLowerTriangle(multiply(matrix, transposed(matrix)));
}

Value fromLowerTriangle(const Value& matrix) {
  requireSquare(matrix, "the matrix");
  const std::size_t size = rowCount(matrix);
  return rearrange(matrix, Kind::Matrix, matrix.shape(),
                   [&](std::size_t i) { return std::max(i, i % size * size + i / size); });
}

Value identityMatrix(std::size_t size) {
  return diagonalMatrix(Value::filled(Kind::Vector, {size}, 1));
}

Value scaleRows(const Value& factors, const Value& matrix) {
  return matrix * repeatedFactors(factors, matrix, true);
}

Value scaleColumns(const Value& matrix, const Value& factors) {
  return matrix * repeatedFactors(factors, matrix, false);
}

bool isComputedFactor(const Value& matrix) {
  return matrix.size() > 0 && matrix.lanes() == 1 && areAdjacent(matrix.cells()) &&
         rowCount(matrix) == columnCount(matrix) &&
         matrix.recorder()->graph()[matrix.at(0).node()].op == &sized("cholesky", "size", rowCount(matrix));
}

Value lowerTriangle(const Value& matrix) {
  // A whole Cholesky factor has its zeros already, and a copy would cost a gather.
  if (isComputedFactor(matrix)) return matrix;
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
  if (matrix.size() == 0) return matrix;
  if (rowCount(matrix) > largestInLanes) requireOneLane(matrix);
  const bool byElements =
      matrix.lanes() > 1 || isSmallAndStaged(matrix, matrix, rowCount(matrix) * matrix.size());
  Value factor = byElements ? factorByElements(matrix) : factorWhole(matrix);
  // Where the kernel fails, it gives NaN throughout.
  if (!holds(byElements ? diagonalOf(factor) : elementAt(factor, 0), positive))
    throw ops::Rejection(fmt::format("{} is not positive definite", subject));
  return factor;
}

Value solveLower(const Value& factor, const Value& right) {
  return solveTriangle(factor, right, false);
}

Value solveLowerTransposed(const Value& factor, const Value& right) {
  return solveTriangle(factor, right, true);
}

Value solve(const Value& matrix, const Value& right) {
  requireSolvable(matrix, right);
  return applySolve(sized("solve", "size", rowCount(matrix)), matrix, right);
}

Value determinant(const Value& matrix) {
  return determinantOf(matrix, false);
}

Value logDeterminant(const Value& matrix) {
  return determinantOf(matrix, true);
}

void requireSquare(const Value& matrix, std::string_view subject) {
  if (rowCount(matrix) != columnCount(matrix))
    throw ops::Misuse(fmt::format("{} has size {}, but must be square", subject, matrix.shape().describe()));
}

}  // namespace credence::ir
