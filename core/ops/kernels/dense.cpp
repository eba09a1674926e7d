// Solves and factorisations. Each halves its matrix until it is small, so that the work falls to products.

#include "core/ops/kernels/dense.h"

#include <algorithm>
#include <cmath>

#include "core/simd/lanes.h"

namespace credence::ops::dense {
namespace {

/// Up to this size, plain loops beat calls of the product.
constexpr std::size_t smallSize = 12;

/// Near the middle, and on a whole pack.
std::size_t splitOf(std::size_t n) {
  return (n + 4) / 8 * 4;
}

void solveSmall(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns) {
  const bool isLower = triangle == Triangle::Lower || triangle == Triangle::UnitLower;
  const bool isUnit = triangle == Triangle::UnitLower || triangle == Triangle::UnitUpper;
  for (std::size_t step = 0; step < n; ++step) {
    const std::size_t i = isLower ? step : n - 1 - step;
    const std::size_t first = isLower ? 0 : i + 1;
    const double inverse = isUnit ? 1 : 1 / matrix(i, i);
    const bool isWide = columns >= 4;
    if (isWide && step > 0)
      addProduct(right.from(i, 0), -1, matrix.from(i, first), right.from(first, 0).read(),
                 {1, step, columns});
    for (std::size_t j = 0; j < columns; ++j) {
      double rest = right(i, j);
      for (std::size_t k = first; !isWide && k < first + step; ++k) rest -= matrix(i, k) * right(k, j);
      right(i, j) = rest * inverse;
    }
  }
}

bool factoriseSmall(Output matrix, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    double inverse = 0;
    for (std::size_t j = i; j < n; ++j) {
      double rest = matrix(i, j);
      for (std::size_t k = 0; k < i; ++k) rest -= matrix(k, i) * matrix(k, j);
      if (j > i) {
        matrix(i, j) = rest * inverse;
        continue;
      }
      if (!(rest > 0)) return false;
      inverse = 1 / (matrix(i, i) = std::sqrt(rest));
    }
  }
  return true;
}

/// factoriseAdjoint's rule, with a first block of one row.
void factoriseSmallAdjoint(Input lower, Output work, std::size_t n) {
  for (std::size_t j = n; j-- > 0;) {
    const double half = 0.5 / lower(j, j);
    double diagonal = work(j, j);
    for (std::size_t i = j + 1; i < n; ++i) {
      double total = 0;
      for (std::size_t k = j + 1; k < n; ++k) total += work(i, k) * lower(k, j);
      work(i, j) = work(j, i) = (work(j, i) - 2 * total) * half;
      diagonal -= 2 * work(j, i) * lower(i, j);
    }
    work(j, j) = diagonal * half;
  }
}

}  // namespace

void multiply(double* result, Input a, Input b, Sizes sizes) {
  std::fill_n(result, sizes.rows * sizes.columns, 0.0);
  addProduct({result, sizes.columns}, 1, a, b, sizes);
}

void solveTriangular(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns) {
  if (n <= (columns < 4 ? smallSize : 7)) return solveSmall(matrix, triangle, n, right, columns);
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  const Output lower = right.from(top, 0);
  if (triangle == Triangle::Lower || triangle == Triangle::UnitLower) {
    solveTriangular(matrix, triangle, top, right, columns);
    addProduct(lower, -1, matrix.from(top, 0), right.read(), {bottom, top, columns});
    solveTriangular(matrix.from(top, top), triangle, bottom, lower, columns);
  } else {
    solveTriangular(matrix.from(top, top), triangle, bottom, lower, columns);
    addProduct(right, -1, matrix.from(0, top), lower.read(), {top, bottom, columns});
    solveTriangular(matrix, triangle, top, right, columns);
  }
}

bool factorise(Output matrix, std::size_t n) {
  if (n <= smallSize) return factoriseSmall(matrix, n);
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  if (!factorise(matrix, top)) return false;
  const Output corner = matrix.from(0, top);
  solveTriangular(matrix.read().transposed(), Triangle::Lower, top, corner, bottom);
  // In bands, to leave out most of the lower triangle.
  constexpr std::size_t band = 48;
  for (std::size_t row = 0; row < bottom; row += band) {
    const Input part = corner.from(0, row).read();
    addProduct(matrix.from(top + row, top + row), -1, part.transposed(), part,
               {std::min(band, bottom - row), top, bottom - row});
  }
  return factorise(matrix.from(top, top), bottom);
}

// Reverses L11 = chol(A11), L21 = A21 L11^-T and L22 = chol(A22 - L21 L21'), as in Murray, "Differentiation
// of the Cholesky decomposition" (2016).
void factoriseAdjoint(Input lower, Output work, std::size_t n) {
  if (n <= smallSize) return factoriseSmallAdjoint(lower, work, n);
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  const Output corner = work.from(0, top);
  const Input side = lower.from(top, 0).transposed();
  factoriseAdjoint(lower.from(top, top), work.from(top, top), bottom);
  addProduct(corner, -2, side, work.from(top, top).read(), {top, bottom, bottom});
  solveTriangular(lower.transposed(), Triangle::Upper, top, corner, bottom);
  for (std::size_t i = 0; i < top; ++i) {
    for (std::size_t j = 0; j < bottom; ++j) work(top + j, i) = corner(i, j) *= 0.5;
  }
  addProduct(work, -2, side, work.from(top, 0).read(), {top, bottom, top});
  factoriseAdjoint(lower, work, top);
}

void factoriseWithPivots(Output matrix, std::size_t n, std::vector<std::size_t>& pivots) {
  constexpr std::size_t panel = 16;
  pivots.resize(n);
  for (std::size_t first = 0; first < n; first += panel) {
    const std::size_t last = std::min(n, first + panel);
    for (std::size_t k = first; k < last; ++k) {
      pivots[k] = k;
      for (std::size_t i = k + 1; i < n; ++i) {
        if (std::abs(matrix(i, k)) > std::abs(matrix(pivots[k], k))) pivots[k] = i;
      }
      if (pivots[k] != k) std::swap_ranges(&matrix(k, 0), &matrix(k, n), &matrix(pivots[k], 0));
      for (std::size_t i = k + 1; i < n && matrix(k, k) != 0; ++i) {
        const double factor = matrix(i, k) /= matrix(k, k);
        for (std::size_t j = k + 1; j < last; ++j) matrix(i, j) -= factor * matrix(k, j);
      }
    }
    if (last == n) return;
    const Output corner = matrix.from(first, last);
    solveTriangular(matrix.from(first, first).read(), Triangle::UnitLower, panel, corner, n - last);
    addProduct(matrix.from(last, last), -1, matrix.from(last, first).read(), corner.read(),
               {n - last, panel, n - last});
  }
}

double* scratch(std::size_t count) {
  thread_local std::vector<double> memory;
  if (memory.size() < count + simd::maxLanes) memory.resize(count + simd::maxLanes);
  return memory.data();
}

}  // namespace credence::ops::dense
