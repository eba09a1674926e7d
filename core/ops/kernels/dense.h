#pragma once

// Dense linear algebra on the chosen instruction set. Eigen is compiled for the baseline only, and on the
// small matrices of most models it spends longer on setting up than on arithmetic. Buffers are padded (see
// lanes.h). Large matrices are shared among the thread's Team, with the same bits for any number of threads.

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/team.h"
#include "core/simd/aligned.h"
#include "core/simd/lanes.h"

namespace credence::ops::dense {

/// A matrix that is only read. Its rows or its columns are contiguous.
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

/// result = factor a b, plus what it held if the product `adds`.
struct Product {
  Output result;
  double factor;
  Input a;
  Input b;
  Sizes sizes;
  bool adds;
};

void run(const Product& product);
/// For a square result, of which it leaves out most that lies below the diagonal.
void runUpper(const Product& product);

inline void addProduct(Output result, double factor, Input a, Input b, Sizes sizes) {
  run({result, factor, a, b, sizes, true});
}
/// result = a b, where the result's rows follow one another.
inline void multiply(double* result, Input a, Input b, Sizes sizes) {
  run({{result, sizes.columns}, 1, a, b, sizes, false});
}

/// Of a matrix whose rows are contiguous.
void transpose(Input from, std::size_t rows, std::size_t columns, Output to);

enum class Triangle : unsigned char { Lower, Upper, UnitLower, UnitUpper };

constexpr bool isLower(Triangle triangle) {
  return triangle == Triangle::Lower || triangle == Triangle::UnitLower;
}
constexpr bool isUnit(Triangle triangle) {
  return triangle == Triangle::UnitLower || triangle == Triangle::UnitUpper;
}

/// Overwrites `right`, of n rows, with the solution. Reads only that triangle of the matrix.
void solveTriangular(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns);

/// Overwrites the upper triangle of a symmetric matrix with U, where U' U is the matrix. False unless it is
/// positive definite. The rest is spoilt.
bool factorise(Output matrix, std::size_t n);
/// Takes the adjoint of that factor in the upper triangle of `work`, and leaves the symmetric S for which U S
/// has the same upper triangle. Half of S is the adjoint of the matrix.
void factoriseAdjoint(Input upper, Output work, std::size_t n);

/// Overwrites a matrix with its LU factors. Step i swapped row i with row `pivots[i]`.
void factoriseWithPivots(Output matrix, std::size_t n, std::vector<std::size_t>& pivots);

/// Calls `part` for each index below `count`, on the thread's Team if a product of these sizes repays waking
/// it.
template <class Part>
void share(std::size_t count, Sizes sizes, const Part& part) {
  if (count > 1 && sizes.rows * sizes.inner * sizes.columns > 4'000'000)
    return Team::forEach(count, std::cref(part));
  for (std::size_t i = 0; i < count; ++i) part(i);
}

/// A stride at which rows start on cache lines, and do not evict each other.
constexpr std::size_t strideFor(std::size_t columns) {
  return columns <= 32 ? (columns + 7) / 8 * 8 : (columns + 7) / 16 * 16 + 8;
}

/// Padded values that start on a cache line, and grow to the most that was asked for.
class Memory {
public:
  double* atLeast(std::size_t count) {
    if (values_.size() < count + simd::maxLanes) values_.resize(count + simd::maxLanes);
    return values_.data();
  }

private:
  simd::AlignedVector values_;
};

/// This thread's working memory. A later call reuses it.
double* scratch(std::size_t count);

}  // namespace credence::ops::dense
