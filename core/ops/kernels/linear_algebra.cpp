// Dense matrix ops on Eigen. Matrices are stored row after row.

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/base/error.h"
#include "core/ops/kernels/families.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using In = Eigen::Map<const Matrix>;
using Out = Eigen::Map<Matrix>;
using Sizes = std::span<const std::size_t>;

Eigen::Index side(const Op& op) {
  return static_cast<Eigen::Index>(op.staticArgument(0));
}

/// Working memory that grows to the largest matrix seen, so that a gradient allocates nothing.
Out scratch(Eigen::Index rows, Eigen::Index columns) {
  thread_local std::vector<double> memory;
  memory.resize(std::max(memory.size(), static_cast<std::size_t>(rows * columns)));
  return {memory.data(), rows, columns};
}

void multiply(const Op& op, KernelArguments x, double* results) {
  const Eigen::Index inner = side(op);
  const Eigen::Index rows = x[0].size / inner;
  const Eigen::Index columns = x[1].size / inner;
  Out(results, rows, columns).noalias() = In(x[0].values, rows, inner) * In(x[1].values, inner, columns);
}

void multiplyAdjoint(const Op& op, KernelArguments x, const double* /*results*/, const double* adjoints) {
  const Eigen::Index inner = side(op);
  const Eigen::Index rows = x[0].size / inner;
  const Eigen::Index columns = x[1].size / inner;
  const In adjoint(adjoints, rows, columns);
  if (x[0].adjoints != nullptr)
    Out(x[0].adjoints, rows, inner).noalias() += adjoint * In(x[1].values, inner, columns).transpose();
  if (x[1].adjoints != nullptr)
    Out(x[1].adjoints, inner, columns).noalias() += In(x[0].values, rows, inner).transpose() * adjoint;
}

OpDefinition matrixProduct() {
  const auto size = [](const Op& op, Sizes sizes) {
    const std::size_t inner = op.staticArgument(0);
    CREDENCE_ASSERT(inner > 0 && sizes[0] % inner == 0 && sizes[1] % inner == 0);
    return sizes[0] / inner * (sizes[1] / inner);
  };
  return {.name = "matrix_product",
          .arity = 2,
          .statics = {{"inner", 1}},
          .block = {size, multiply, multiplyAdjoint},
          .examples = {{{{"inner", 2}}, {{1, 2, 3, 4, 5, 6}, {0.5, -2, 1, 3, 2, 7, -1, 4}}}}};
}

/// Reads the lower triangle. A matrix that is not positive definite gives NaN throughout.
void factorise(const Op& op, KernelArguments x, double* results) {
  const Eigen::Index n = side(op);
  Out factor(results, n, n);
  factor = In(x[0].values, n, n);
  const Eigen::LLT<Eigen::Ref<Matrix>> inPlace(factor);
  factor.triangularView<Eigen::StrictlyUpper>().setZero();
  if (inPlace.info() != Eigen::Success) factor.setConstant(simd::notANumber);
}

// Murray, "Differentiation of the Cholesky decomposition" (2016), with Phi taking the lower triangle and
// halving the diagonal: S = L^-T Phi(L' adjoint) L^-1, and the matrix's adjoint is Phi(S + S').
void factoriseAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const Eigen::Index n = side(op);
  const In factor(results, n, n);
  Out work = scratch(n, n);
  // The adjoint's upper triangle reaches only the product's, which Phi drops.
  work.noalias() = factor.transpose() * In(adjoints, n, n);
  work.triangularView<Eigen::StrictlyUpper>().setZero();
  work.diagonal() *= 0.5;
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(work);
  factor.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(work);
  Out adjoint(x[0].adjoints, n, n);
  for (Eigen::Index i = 0; i < n; ++i) {
    for (Eigen::Index j = 0; j < i; ++j) adjoint(i, j) += work(i, j) + work(j, i);
    adjoint(i, i) += work(i, i);
  }
}

OpDefinition cholesky() {
  const auto size = [](const Op& op, Sizes sizes) {
    CREDENCE_ASSERT(sizes[0] == op.staticArgument(0) * op.staticArgument(0));
    return sizes[0];
  };
  return {.name = "cholesky",
          .arity = 1,
          .statics = {{"size", 1}},
          .block = {size, factorise, factoriseAdjoint},
          .examples = {{{{"size", 3}}, {{4, 1, 0.5, 1, 3, -1, 0.5, -1, 5}}}}};
}

void solve(const Op& op, KernelArguments x, double* results) {
  const Eigen::Index n = side(op);
  const In factor(x[0].values, n, n);
  Out solution(results, n, x[1].size / n);
  solution = In(x[1].values, n, solution.cols());
  factor.triangularView<Eigen::Lower>().solveInPlace(solution);
}

void solveAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const Eigen::Index n = side(op);
  const Eigen::Index columns = x[1].size / n;
  const In factor(x[0].values, n, n);
  Out work = scratch(n, columns);
  work = In(adjoints, n, columns);
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(work);
  if (x[1].adjoints != nullptr) Out(x[1].adjoints, n, columns) += work;
  if (x[0].adjoints == nullptr) return;
  const In solution(results, n, columns);
  Out adjoint(x[0].adjoints, n, n);
  for (Eigen::Index i = 0; i < n; ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) adjoint(i, j) -= work.row(i).dot(solution.row(j));
  }
}

OpDefinition lowerSolve() {
  const auto size = [](const Op& op, Sizes sizes) {
    const std::size_t n = op.staticArgument(0);
    CREDENCE_ASSERT(n > 0 && sizes[0] == n * n && sizes[1] % n == 0);
    return sizes[1];
  };
  return {.name = "lower_solve",
          .arity = 2,
          .statics = {{"size", 1}},
          .block = {size, solve, solveAdjoint},
          .examples = {{{{"size", 2}}, {{2, 9, -1, 3}, {1, 2, 3, 4, 5, 6}}}}};
}

}  // namespace

void addLinearAlgebraOps(std::vector<OpDefinition>& all) {
  all.insert(all.end(), {matrixProduct(), cholesky(), lowerSolve()});
}

}  // namespace credence::ops
