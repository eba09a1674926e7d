// Products, solves and the matrix exponential. Matrices are stored row after row.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/ops/kernels/dense.h"
#include "core/ops/kernels/families.h"
#include "core/ops/kernels/lu.h"
#include "core/ops/kernels/spectral.h"
#include "core/simd/rows.h"

namespace credence::ops {
namespace {

using dense::Factors;
using dense::Input;
using dense::Output;
using dense::Triangle;
using Sizes = std::span<const std::size_t>;

std::size_t side(const Op& op) {
  return op.staticArgument(0);
}

std::size_t squareSize(const Op& op, Sizes sizes) {
  CREDENCE_ASSERT(sizes[0] > 0 && sizes[0] == side(op) * side(op));
  return sizes[0];
}

std::size_t solutionSize(const Op& op, Sizes sizes) {
  CREDENCE_ASSERT(squareSize(op, sizes) > 0 && sizes[1] % side(op) == 0);
  return sizes[1];
}

void add(const double* from, std::size_t count, double* to) {
  if (to != nullptr) simd::rowKernels().add(from, count, to);
}

void multiply(const Op& op, KernelArguments x, double* results) {
  const std::size_t inner = side(op);
  const std::size_t columns = x[1].size / inner;
  dense::multiply(results, {x[0].values, inner}, {x[1].values, columns}, {x[0].size / inner, inner, columns});
}

void multiplyAdjoint(const Op& op, KernelArguments x, const double* /*results*/, const double* adjoints) {
  const std::size_t inner = side(op);
  const std::size_t rows = x[0].size / inner;
  const std::size_t columns = x[1].size / inner;
  const Input adjoint{adjoints, columns};
  if (x[0].adjoints != nullptr)
    dense::addProduct({x[0].adjoints, inner}, 1, adjoint, {x[1].values, 1, columns}, {rows, columns, inner});
  if (x[1].adjoints != nullptr)
    dense::addProduct({x[1].adjoints, columns}, 1, {x[0].values, 1, inner}, adjoint, {inner, rows, columns});
}

OpDefinition matrixProduct() {
  const auto size = [](const Op& op, Sizes sizes) {
    const std::size_t inner = side(op);
    CREDENCE_ASSERT(inner > 0 && sizes[0] % inner == 0 && sizes[1] % inner == 0);
    return sizes[0] / inner * (sizes[1] / inner);
  };
  return {.name = "matrix_product",
          .arity = 2,
          .statics = {{"inner", 1}},
          .block = {size, multiply, multiplyAdjoint},
          .examples = {{{{"inner", 2}}, {{1, 2, 3, 4, 5, 6}, {0.5, -2, 1, 3, 2, 7, -1, 4}}},
                       {{{"inner", 3}}, {{1, 2, 3, 4, 5, 6}, {0.5, -2, 1}}}}};
}

/// With `transposed`, solves by the transpose of the lower triangle.
void solveTriangle(const double* lower, bool transposed, std::size_t n, double* right, std::size_t columns) {
  const Input matrix{lower, n};
  dense::solveTriangular(transposed ? matrix.transposed() : matrix,
                         transposed ? Triangle::Upper : Triangle::Lower, n, {right, columns}, columns);
}

void solveLower(const Op& op, KernelArguments x, double* results) {
  std::copy_n(x[1].values, x[1].size, results);
  solveTriangle(x[0].values, op.staticArgument(1) != 0, side(op), results, x[1].size / side(op));
}

void solveLowerAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t n = side(op);
  const bool transposed = op.staticArgument(1) != 0;
  const std::size_t columns = x[1].size / n;
  double* work = dense::scratch(x[1].size + n * n);
  std::copy_n(adjoints, x[1].size, work);
  solveTriangle(x[0].values, !transposed, n, work, columns);
  add(work, x[1].size, x[1].adjoints);
  if (x[0].adjoints == nullptr) return;
  const double* left = transposed ? results : work;
  const double* right = transposed ? work : results;
  double* product = work + x[1].size;
  if (columns > 1) dense::multiply(product, {left, columns}, {right, 1, columns}, {n, columns, n});
  const simd::RowKernels& rows = simd::rowKernels();
  for (std::size_t i = 0; i < n; ++i)
    rows.addMultiple(columns > 1 ? -1 : -left[i], columns > 1 ? product + i * n : right, i + 1,
                     x[0].adjoints + i * n);
}

void solve(const Op& op, KernelArguments x, double* results) {
  std::copy_n(x[1].values, x[1].size, results);
  Factors(x[0].values, side(op), 0).solve({results, x[1].size / side(op)});
}

void solveAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t n = side(op);
  const std::size_t columns = x[1].size / n;
  const Factors factors(x[0].values, n, x[1].size);
  const Output work{factors.spare(), columns};
  std::copy_n(adjoints, x[1].size, work.data);
  factors.solveTransposed(work);
  add(work.data, x[1].size, x[1].adjoints);
  if (x[0].adjoints != nullptr)
    dense::addProduct({x[0].adjoints, n}, -1, work.read(), {results, 1, columns}, {n, columns, n});
}

void determinant(const Op& op, KernelArguments x, double* result) {
  *result = Factors(x[0].values, side(op), 0).determinant(op.staticArgument(1) != 0);
}

void determinantAdjoint(const Op& op, KernelArguments x, const double* result, const double* adjoint) {
  if (*adjoint == 0) return;
  const std::size_t n = side(op);
  const Factors factors(x[0].values, n, n * n);
  const Output work{factors.spare(), n};
  std::fill_n(work.data, n * n, 0.0);
  for (std::size_t i = 0; i < n; ++i) work(i, i) = op.staticArgument(1) != 0 ? *adjoint : *adjoint * *result;
  factors.solveTransposed(work);
  add(work.data, n * n, x[0].adjoints);
}

/// exp(A), and perhaps its derivative in one direction, by scaling and squaring a Taylor polynomial. Each of
/// its matrices is followed by that matrix's derivative. `Size` is zero unless the compiler is to know it.
template <std::size_t Size, bool HasDirection>
class Exponential {
public:
  Exponential(Input matrix, std::size_t size, const double* direction)
      : n_(size), memory_(dense::scratch(6 * count())) {
    double norm = 0;
    for (std::size_t i = 0; i < n(); ++i) {
      double total = 0;
      for (std::size_t j = 0; j < n(); ++j) total += std::abs(power(1)[i * n() + j] = matrix(i, j));
      if (total > norm || std::isnan(total)) norm = total;
    }
    // At a norm under 1/2, the terms past degree 15 are below 1e-18.
    squarings_ = std::isfinite(norm) && norm > 0.5 ? std::ilogb(norm) + 2 : 0;
    if (HasDirection) std::copy_n(direction, n() * n(), power(1) + n() * n());
    const double scale = std::ldexp(1.0, -squarings_);
    for (std::size_t i = 0; i < count(); ++i) power(1)[i] *= scale;
  }

  // Horner's rule in the fourth power (Paterson and Stockmeyer, 1973).
  [[nodiscard]] const double* result() const {
    for (std::size_t k = 2; k <= 4; ++k) multiply(power(k), power((k + 1) / 2), power(k / 2), false);
    double* total = power(5);
    double* next = power(6);
    for (int degree = 12; degree >= 0; degree -= 4) {
      fillCubic(next, degree);
      if (degree < 12) multiply(next, total, power(4), true);
      std::swap(total, next);
    }
    for (int i = 0; i < squarings_; ++i) {
      multiply(next, total, total, false);
      std::swap(total, next);
    }
    return total;
  }

private:
  [[nodiscard]] std::size_t n() const { return Size != 0 ? Size : n_; }
  [[nodiscard]] std::size_t count() const { return n() * n() * (HasDirection ? 2 : 1); }
  [[nodiscard]] double* power(std::size_t k) const { return memory_ + (k - 1) * count(); }

  void multiplyOnce(double* __restrict to, const double* a, const double* b, bool adds) const {
    if constexpr (Size == 0) {
      dense::run({{to, n_}, 1, {a, n_}, {b, n_}, {n_, n_, n_}, adds});
    } else {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < Size * Size; ++i) {
        double total = a[i / Size * Size] * b[i % Size];
#pragma GCC unroll 4
        for (std::size_t k = 1; k < Size; ++k) total += a[i / Size * Size + k] * b[k * Size + i % Size];
        to[i] = adds ? to[i] + total : total;
      }
    }
  }

  [[gnu::flatten]] void multiply(double* to, const double* a, const double* b, bool adds) const {
    const std::size_t size = n() * n();
    multiplyOnce(to, a, b, adds);
    if (!HasDirection) return;
    multiplyOnce(to + size, a + size, b, adds);
    multiplyOnce(to + size, a, b + size, true);
  }

  /// The four terms from `degree` on, over the power of that degree.
  void fillCubic(double* __restrict to, int degree) const {
    static constexpr auto coefficients = [] {
      std::array<double, 16> all{1};
      double factorial = 1;
      for (std::size_t k = 1; k < all.size(); ++k) all[k] = 1 / (factorial *= static_cast<double>(k));
      return all;
    }();
    const double* of = &coefficients[degree];
    for (std::size_t i = 0; i < count(); ++i)
      to[i] = of[3] * power(3)[i] + of[2] * power(2)[i] + of[1] * power(1)[i];
    for (std::size_t i = 0; i < n(); ++i) to[i * (n() + 1)] += of[0];
  }

  std::size_t n_;
  double* memory_;
  int squarings_;
};

template <bool HasDirection>
const double* exponentialOf(Input matrix, std::size_t n, const double* direction) {
  if (n == 2) return Exponential<2, HasDirection>(matrix, n, direction).result();
  if (n == 3) return Exponential<3, HasDirection>(matrix, n, direction).result();
  if (n == 4) return Exponential<4, HasDirection>(matrix, n, direction).result();
  return Exponential<0, HasDirection>(matrix, n, direction).result();
}

void exponential(const Op& op, KernelArguments x, double* results) {
  std::copy_n(exponentialOf<false>({x[0].values, side(op)}, side(op), nullptr), x[0].size, results);
}

/// The adjoint of the derivative at A is the derivative at A'.
void exponentialAdjoint(const Op& op, KernelArguments x, const double* /*results*/, const double* adjoints) {
  add(exponentialOf<true>({x[0].values, 1, side(op)}, side(op), adjoints) + x[0].size, x[0].size,
      x[0].adjoints);
}

}  // namespace

void addLinearAlgebraOps(std::vector<OpDefinition>& all) {
  const std::vector<double> symmetric{4, 1, 0.5, 1, 3, -1, 0.5, -1, 5};
  const std::vector<double> general{0.1, 1, 0.5, 2, -0.3, -1, 0.5, -1.5, 0.7};
  const std::vector<double> right{1, 2, 3, 4, 5, 6};
  all.push_back(matrixProduct());
  all.push_back({.name = "lower_solve",
                 .arity = 2,
                 .statics = {{"size", 1}, {"transposed", 0}},
                 .block = {solutionSize, solveLower, solveLowerAdjoint},
                 .examples = {{{{"size", 2}}, {{2, 9, -1, 3}, right}},
                              {{{"size", 3}}, {symmetric, {1, 2, 3}}},
                              {{{"size", 3}, {"transposed", 1}}, {symmetric, right}}}});
  all.push_back({.name = "solve",
                 .arity = 2,
                 .statics = {{"size", 1}},
                 .block = {solutionSize, solve, solveAdjoint},
                 .examples = {{{{"size", 3}}, {general, right}}}});
  all.push_back({.name = "determinant",
                 .arity = 1,
                 .statics = {{"size", 1}, {"logarithm", 0}},
                 .block = {[](const Op& op, Sizes sizes) { return squareSize(op, sizes) / sizes[0]; },
                           determinant, determinantAdjoint},
                 .examples = {{{{"size", 3}}, {general}}, {{{"size", 3}, {"logarithm", 1}}, {general}}}});
  all.push_back({.name = "matrix_exponential",
                 .arity = 1,
                 .statics = {{"size", 1}},
                 .block = {squareSize, exponential, exponentialAdjoint},
                 .examples = {{{{"size", 3}}, {general}}}});
  addCholeskyOps(all);
  addSpectralOps(all);
}

}  // namespace credence::ops
