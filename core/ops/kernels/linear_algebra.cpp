// Products, solves and determinants. Matrices are stored row after row.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/ops/kernels/dense.h"
#include "core/ops/kernels/families.h"
#include "core/ops/kernels/lu.h"
#include "core/ops/kernels/matrix_exponential.h"
#include "core/ops/kernels/row_pairs.h"
#include "core/ops/kernels/spectral.h"
#include "core/ops/kernels/tiny.h"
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

/// For an op whose operands have `side` rows or columns each.
bool isTiny(const Op& op, KernelArguments x) {
  return side(op) <= tiny::largest && x[1].size > 0 &&
         std::max(x[0].size, x[1].size) <= side(op) * tiny::largest;
}

void add(const double* from, std::size_t count, double* to) {
  if (to != nullptr) simd::rowKernels().add(from, count, to);
}

void multiply(const Op& op, KernelArguments x, double* results) {
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).matrixProduct.forward(op, x, results);
  const std::size_t inner = side(op);
  const std::size_t columns = x[1].size / inner;
  dense::multiply(results, {x[0].values, inner}, {x[1].values, columns}, {x[0].size / inner, inner, columns});
}

void multiplyAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).matrixProduct.backward(op, x, results, adjoints);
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
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).lowerSolve.forward(op, x, results);
  std::copy_n(x[1].values, x[1].size, results);
  solveTriangle(x[0].values, op.staticArgument(1) != 0, side(op), results, x[1].size / side(op));
}

void solveLowerAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).lowerSolve.backward(op, x, results, adjoints);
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
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).solve.forward(op, x, results);
  std::copy_n(x[1].values, x[1].size, results);
  Factors(x[0].values, side(op), 0).solve({results, x[1].size / side(op)});
}

void solveAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  if (isTiny(op, x)) return tiny::kernelsFor(side(op)).solve.backward(op, x, results, adjoints);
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

}  // namespace

void addLinearAlgebraOps(std::vector<OpDefinition>& all) {
  const std::vector<double> symmetric{4, 1, 0.5, 1, 3, -1, 0.5, -1, 5};
  const std::vector<double> general{0.1, 1, 0.5, 2, -0.3, -1, 0.5, -1.5, 0.7};
  const std::vector<double> right{1, 2, 3, 4, 5, 6};
  all.push_back(matrixProduct());
  all.push_back({.name = "short_dot",
                 .arity = 2,
                 .block = {.size = [](const Op&, Sizes) { return std::size_t{1}; },
                           .forward = dotKernels().forward,
                           .backward = dotKernels().backward,
                           .scalarForm = {ScalarForm::Kind::Product}},
                 .examples = {{{}, {{0.5, -1, 2}, {7, -4, 1}}}}});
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
                 .block = {squareSize, exponentialKernels().forward, exponentialKernels().backward},
                 .examples = {{{{"size", 3}}, {general}}}});
  addCholeskyOps(all);
  addSpectralOps(all);
}

}  // namespace credence::ops
