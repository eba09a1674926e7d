// Solves and factorisations. Each halves its matrix until it is small, so that the work falls to products.

#include "core/ops/kernels/dense.h"

#include <algorithm>
#include <cmath>

#include "core/ops/kernels/dense_triangles.h"

namespace credence::ops::dense {
namespace {

/// A matrix of this size stays in the L2 cache.
constexpr std::size_t cachedSize = 224;
/// Up to this size, plain loops solve for a vector faster than calls of the product.
constexpr std::size_t shortVector = 16;

/// Near the middle, and on a whole pack.
std::size_t splitOf(std::size_t n) {
  return (n + 8) / 16 * 8;
}

/// Each sum takes the newest unknown last and from a register, since it waits for that one.
template <bool IsLower>
void solveShort(Input matrix, bool isUnit, std::size_t n, Output right) {
  const auto rowAt = [n](std::size_t step) { return IsLower ? step : n - 1 - step; };
  double newest = 0;
  for (std::size_t step = 0; step < n; ++step) {
    const std::size_t i = rowAt(step);
    const double inverse = isUnit ? 1 : 1 / matrix(i, i);
    double rest = right(i, 0);
    for (std::size_t k = 0; k + 1 < step; ++k) rest -= matrix(i, rowAt(k)) * right(rowAt(k), 0);
    if (step > 0) rest -= matrix(i, rowAt(step - 1)) * newest;
    right(i, 0) = newest = rest * inverse;
  }
}

}  // namespace

void runUpper(const Product& product) {
  const auto& [result, factor, a, b, sizes, adds] = product;
  if (sizes.rows <= 48) return run(product);
  const std::size_t top = splitOf(sizes.rows);
  const std::size_t bottom = sizes.rows - top;
  runUpper({result, factor, a, b, {top, sizes.inner, top}, adds});
  run({result.from(0, top), factor, a, b.from(0, top), {top, sizes.inner, bottom}, adds});
  runUpper(
      {result.from(top, top), factor, a.from(top, 0), b.from(0, top), {bottom, sizes.inner, bottom}, adds});
}

void solveTriangular(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns) {
  if (columns == 1 && n <= shortVector)
    return (isLower(triangle) ? solveShort<true> : solveShort<false>)(matrix, isUnit(triangle), n, right);
  if (columns != 1 && n <= cachedSize) {
    constexpr std::size_t width = 96;
    return share((columns + width - 1) / width, {n, n / 2, columns}, [&](std::size_t i) {
      triangleKernels().solve(matrix, triangle, n, right.from(0, i * width),
                              std::min(width, columns - i * width));
    });
  }
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  const Output lower = right.from(top, 0);
  if (isLower(triangle)) {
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
  if (n <= cachedSize) return triangleKernels().factorise(matrix, n);
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  if (!factorise(matrix, top)) return false;
  const Output corner = matrix.from(0, top);
  solveTriangular(matrix.read().transposed(), Triangle::Lower, top, corner, bottom);
  runUpper(
      {matrix.from(top, top), -1, corner.read().transposed(), corner.read(), {bottom, top, bottom}, true});
  return factorise(matrix.from(top, top), bottom);
}

// Back substitution, in which symmetry gives the part of each row that the equation does not. Compare Murray,
// "Differentiation of the Cholesky decomposition" (2016).
void factoriseAdjoint(Input upper, Output work, std::size_t n) {
  if (n <= cachedSize) return triangleKernels().factoriseAdjoint(upper, work, n);
  const std::size_t top = splitOf(n);
  const std::size_t bottom = n - top;
  const Output corner = work.from(0, top);
  factoriseAdjoint(upper.from(top, top), work.from(top, top), bottom);
  addProduct(corner, -1, upper.from(0, top), work.from(top, top).read(), {top, bottom, bottom});
  solveTriangular(upper, Triangle::Upper, top, corner, bottom);
  transpose(corner.read(), top, bottom, work.from(top, 0));
  runUpper({work, -1, upper.from(0, top), work.from(top, 0).read(), {top, bottom, top}, true});
  factoriseAdjoint(upper, work, top);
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
  thread_local Memory memory;
  return memory.atLeast(count);
}

}  // namespace credence::ops::dense
