#pragma once

// Dense linear algebra on the chosen instruction set. Eigen is compiled for the baseline only, and on the
// small matrices of most models it spends longer on setting up than on arithmetic. Buffers are padded (see
// lanes.h).

#include <cstddef>
#include <vector>

namespace credence::ops::dense {

/// A matrix that is only read, with any strides.
struct Input {
  const double* data;
  std::size_t rowStride;
  std::size_t columnStride = 1;

  double operator()(std::size_t row, std::size_t column) const { return *from(row, column).data; }
  [[nodiscard]] Input from(std::size_t row, std::size_t column) const {
    return {data + row * rowStride + column * columnStride, rowStride, columnStride};
  }
  [[nodiscard]] Input transposed() const { return {data, columnStride, rowStride}; }
};

/// A matrix whose rows are contiguous.
struct Output {
  double* data;
  std::size_t rowStride;

  double& operator()(std::size_t row, std::size_t column) const { return data[row * rowStride + column]; }
  [[nodiscard]] Output from(std::size_t row, std::size_t column) const {
    return {&(*this)(row, column), rowStride};
  }
  [[nodiscard]] Input read() const { return {data, rowStride}; }
};

struct Sizes {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// result += factor a b.
void addProduct(Output result, double factor, Input a, Input b, Sizes sizes);
/// result = a b, where the result's rows follow one another.
void multiply(double* result, Input a, Input b, Sizes sizes);

enum class Triangle : unsigned char { Lower, Upper, UnitLower, UnitUpper };
/// Overwrites `right`, of n rows, with the solution. Reads only that triangle of the matrix.
void solveTriangular(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns);

/// Overwrites the upper triangle of a symmetric matrix with U, where U' U is the matrix. False unless it is
/// positive definite.
bool factorise(Output matrix, std::size_t n);
/// Takes the transposed adjoint of the Cholesky factor `lower` in the upper triangle of `work`. Leaves the
/// symmetric matrix whose inner product with a symmetric change of the factorised one is the target's change.
void factoriseAdjoint(Input lower, Output work, std::size_t n);

/// Overwrites a matrix with its LU factors. Step i swapped row i with row `pivots[i]`.
void factoriseWithPivots(Output matrix, std::size_t n, std::vector<std::size_t>& pivots);

/// This thread's working memory, which grows to the most that was asked for. A later call reuses it.
double* scratch(std::size_t count);

}  // namespace credence::ops::dense
