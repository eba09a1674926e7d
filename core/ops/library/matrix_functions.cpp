// Products, solves and covariance functions.

#include <fmt/core.h>

#include "core/ops/arrange.h"
#include "core/ops/domain.h"
#include "core/ops/failure.h"
#include "core/ops/indexing.h"
#include "core/ops/library/library.h"
#include "core/ops/matrix.h"
#include "core/ops/reduce.h"

namespace credence::ops {
namespace {

Value timesOwnTranspose(const Value& x) {
  return multiply(x, transposed(x));
}

Value quadraticForm(Values x) {
  requireSquare(x[0], "the first matrix");
  return multiply(transposed(x[1]), multiply(x[0], x[1]));
}

Value addToDiagonal(Values x) {
  const Value diagonal = diagonalOf(x[0]);
  Selection selection{.kind = Kind::Vector, .shape = diagonal.shape(), .elements = {}};
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    selection.elements.push_back(static_cast<std::uint32_t>(i * (columnCount(x[0]) + 1)));
  Value result = x[0];
  write(result, selection, diagonal + x[1]);
  return result;
}

void addProducts(Library& library) {
  const Library::Signatures ofMatrix{"(matrix) => matrix"};
  library.add("tcrossprod", ofMatrix, [](Values x) { return timesOwnTranspose(x[0]); });
  library.add("crossprod", ofMatrix, [](Values x) { return timesOwnTranspose(transposed(x[0])); });
  library.add("multiply_lower_tri_self_transpose", ofMatrix,
              [](Values x) { return timesOwnTranspose(lowerTriangle(x[0])); });
  library.add("diag_pre_multiply", {"(W, matrix) => matrix"}, [](Values x) { return scaleRows(x[0], x[1]); });
  library.add("diag_post_multiply", {"(matrix, W) => matrix"},
              [](Values x) { return scaleColumns(x[0], x[1]); });
  library.add("quad_form", {"(matrix, matrix) => matrix", "(matrix, vector) => real"}, quadraticForm);
  library.add("quad_form_diag", {"(matrix, W) => matrix"}, [](Values x) {
    requireSquare(x[0], "the matrix");
    // Multiplying the two scales first keeps a symmetric matrix exactly symmetric.
    return x[0] * scaleRows(x[1], scaleColumns(Value::filled(Kind::Matrix, x[0].shape(), 1), x[1]));
  });
  library.add("add_diag", {"(matrix, real) => matrix", "(matrix, W) => matrix"}, addToDiagonal);
  library.add("trace", {"(matrix) => real"}, [](Values x) { return sum(diagonalOf(x[0])); });
}

Value inverseOfLower(const Value& factor) {
  return solveLower(factor, diagonalMatrix(Value::filled(Kind::Vector, {rowCount(factor)}, 1)));
}

void addSolvers(Library& library) {
  const Library::Signatures ofMatrix{"(matrix) => matrix"};
  const Library::Signatures leftDivision{"(matrix, vector) => vector", "(matrix, matrix) => matrix"};
  library.add("cholesky_decompose", ofMatrix, [](Values x) { return choleskyFactor(x[0], "the matrix"); });
  library.add("mdivide_left_tri_low", leftDivision, [](Values x) { return solveLower(x[0], x[1]); });
  library.add("chol2inv", ofMatrix,
              [](Values x) { return timesOwnTranspose(transposed(inverseOfLower(x[0]))); });
  library.add("inverse_spd", ofMatrix, [](Values x) {
    return timesOwnTranspose(transposed(inverseOfLower(choleskyFactor(x[0], "the matrix"))));
  });
  library.add("mdivide_left_spd", leftDivision, [](Values x) {
    const Value factor = choleskyFactor(x[0], "the matrix");
    return multiply(transposed(inverseOfLower(factor)), solveLower(factor, x[1]));
  });
  library.add("log_determinant_spd", {"(matrix) => real"},
              [](Values x) { return 2.0 * sum(log(diagonalOf(choleskyFactor(x[0], "the matrix")))); });
}

/// Takes one or two arrays of points, the magnitude and the length scale. With one array, only the lower
/// triangle is computed.
Value exponentiatedQuadratic(Values x) {
  const bool isSymmetric = x.size() == 3;
  const Value& first = x[0];
  const Value& second = x[isSymmetric ? 0 : 1];
  const Value& magnitude = x[x.size() - 2];
  const Value& lengthScale = x[x.size() - 1];
  require(magnitude, positive, "the magnitude");
  require(lengthScale, positive, "the length scale");
  require(first, anyNumber, "the points");
  require(second, anyNumber, "the points");
  const Shape shape{first.shape()[0], second.shape()[0]};
  if (shape.elementCount() == 0) return {Kind::Matrix, shape};
  const std::size_t width = first.size() / shape[0];
  if (second.size() / shape[1] != width)
    throw Misuse(fmt::format("the points have sizes {} and {}", width, second.size() / shape[1]));

  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < shape[0]; ++i) {
    for (std::size_t j = 0; j < (isSymmetric ? i + 1 : shape[1]); ++j) pairs.emplace_back(i, j);
  }
  const Shape coordinates{pairs.size(), width};
  const Value from = rearrange(first, Kind::Matrix, coordinates,
                               [&](std::size_t i) { return pairs[i / width].first * width + i % width; });
  const Value to = rearrange(second, Kind::Matrix, coordinates,
                             [&](std::size_t i) { return pairs[i / width].second * width + i % width; });
  const Value distances = reduceGroups(op<"add">(), square(from - to), pairs.size());
  const Value covariances = square(magnitude) * exp(distances * (-0.5 / square(lengthScale)));
  if (!isSymmetric) return covariances.as(Kind::Matrix, shape);
  return rearrange(covariances, Kind::Matrix, shape, [&](std::size_t i) {
    const std::size_t row = std::max(i / shape[1], i % shape[1]);
    return row * (row + 1) / 2 + std::min(i / shape[1], i % shape[1]);
  });
}

}  // namespace

void addMatrixFunctions(Library& library) {
  addProducts(library);
  addSolvers(library);
  library.add("gp_exp_quad_cov",
              {"(array[] real, real, real) => matrix", "(array[] vector, real, real) => matrix",
               "(array[] real, array[] real, real, real) => matrix",
               "(array[] vector, array[] vector, real, real) => matrix"},
              exponentiatedQuadratic);
}

}  // namespace credence::ops
