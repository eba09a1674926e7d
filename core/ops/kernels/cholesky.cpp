// The ops that factorise a symmetric matrix. They take it packed: each row from its diagonal on.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/ops/kernels/dense_triangles.h"
#include "core/ops/kernels/families.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

using dense::Output;
using dense::Triangle;
using Sizes = std::span<const std::size_t>;

std::size_t sideOf(const Op& op, Sizes sizes) {
  const std::size_t n = op.staticArgument(0);
  CREDENCE_ASSERT(n > 0 && sizes[0] == n * (n + 1) / 2);
  return n;
}

bool factorise(const KernelArgument& packed, std::size_t n, Output upper) {
  dense::triangleKernels().unpack(packed.values, n, upper);
  return dense::factorise(upper, n);
}

/// Takes the adjoint of U in the upper triangle of `work`.
void addAdjoint(dense::Input upper, Output work, std::size_t n, const KernelArgument& packed) {
  dense::factoriseAdjoint(upper, work, n);
  dense::triangleKernels().addPacked(work.read(), n, packed.adjoints);
}

Output scratchMatrix(std::size_t n) {
  return {dense::scratch(n * dense::strideFor(n)), dense::strideFor(n)};
}

/// A matrix that is not positive definite gives NaN throughout.
void lowerFactor(const Op& op, KernelArguments x, double* results) {
  const std::size_t n = op.staticArgument(0);
  const Output upper = scratchMatrix(n);
  if (!factorise(x[0], n, upper)) return void(std::fill_n(results, n * n, simd::notANumber));
  dense::triangleKernels().transposeUpper(upper.read(), n, {results, n});
}

void lowerFactorAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t n = op.staticArgument(0);
  const Output work = scratchMatrix(n);
  for (std::size_t i = 0; i < n; i += 8)
    dense::transpose({adjoints + i * n, n}, std::min<std::size_t>(8, n - i), std::min(i + 8, n),
                     work.from(0, i));
  addAdjoint({results, 1, n}, work, n, x[0]);
}

/// What a normal density needs of a covariance K and the columns r of a matrix: the log determinant of K's
/// factor, and then each r' K^-1 r. The factor never leaves it, in either direction.
class NormalForms : public BlockState {
public:
  explicit NormalForms(const Op& op) : n_(op.staticArgument(0)) {}

  void forward(KernelArguments x, double* results) override {
    const std::size_t columns = x[1].size / n_;
    const std::size_t stride = dense::strideFor(n_);
    upper_ = {memory_.atLeast(n_ * stride + 2 * x[1].size), stride};
    const Output whitened{upper_.data + n_ * stride, columns};
    if (!factorise(x[0], n_, upper_)) return void(std::fill_n(results, 1 + columns, simd::notANumber));
    std::copy_n(x[1].values, x[1].size, whitened.data);
    dense::solveTriangular(upper_.read().transposed(), Triangle::Lower, n_, whitened, columns);
    results[0] = logOfDiagonal();
    for (std::size_t j = 0; j < columns; ++j) {
      double total = 0;
      for (std::size_t i = 0; i < n_; ++i) total += whitened(i, j) * whitened(i, j);
      results[1 + j] = total;
    }
  }

  /// With z = U'^-1 r and a = U^-1 z, the slope of z' z is 2 a in r, and -2 z a' in U.
  void backward(KernelArguments x, const double* adjoints) override {
    const std::size_t columns = x[1].size / n_;
    const Output whitened{upper_.data + n_ * upper_.rowStride, columns};
    const Output pull = whitened.from(n_, 0);
    for (std::size_t i = 0; i < n_; ++i) {
      for (std::size_t j = 0; j < columns; ++j) pull(i, j) = 2 * adjoints[1 + j] * whitened(i, j);
    }
    dense::solveTriangular(upper_.read(), Triangle::Upper, n_, pull, columns);
    for (std::size_t i = 0; x[1].adjoints != nullptr && i < x[1].size; ++i) x[1].adjoints[i] += pull.data[i];
    if (x[0].adjoints == nullptr) return;
    const Output work = scratchMatrix(n_);
    dense::runUpper({work, -1, whitened.read(), pull.read().transposed(), {n_, columns, n_}, false});
    for (std::size_t i = 0; i < n_; ++i) work(i, i) += adjoints[0] / upper_(i, i);
    addAdjoint(upper_.read(), work, n_, x[0]);
  }

private:
  /// One logarithm serves as many factors as cannot overflow.
  [[nodiscard]] double logOfDiagonal() const {
    double total = 0;
    double product = 1;
    for (std::size_t i = 0; i < n_; ++i) {
      product *= upper_(i, i);
      if (product < 1e-100 || product > 1e100) total += std::log(std::exchange(product, 1));
    }
    return total + std::log(product);
  }

  std::size_t n_;
  dense::Memory memory_;
  Output upper_{};
};

}  // namespace

void addCholeskyOps(std::vector<OpDefinition>& all) {
  const std::vector<double> packed{4, 1, 0.5, 3, -1, 5};
  all.push_back({.name = "cholesky",
                 .arity = 1,
                 .statics = {{"size", 1}},
                 .block = {[](const Op& op, Sizes sizes) { return sideOf(op, sizes) * op.staticArgument(0); },
                           lowerFactor, lowerFactorAdjoint},
                 .examples = {{{{"size", 3}}, {packed}}}});
  const auto backward = [](const Op& op, KernelArguments x, const double*, const double* adjoints) {
    NormalForms forms(op);
    forms.forward(x, std::vector<double>(1 + x[1].size).data());
    forms.backward(x, adjoints);
  };
  all.push_back(
      {.name = "normal_forms",
       .arity = 2,
       .statics = {{"size", 1}},
       .block = {.size = [](const Op& op, Sizes sizes) { return 1 + sizes[1] / sideOf(op, sizes); },
                 .forward = [](const Op& op, KernelArguments x,
                               double* results) { NormalForms(op).forward(x, results); },
                 .backward = backward,
                 .makeState = [](const Op& op, bool) -> std::unique_ptr<BlockState> {
                   return std::make_unique<NormalForms>(op);
                 }},
       .examples = {{{{"size", 3}}, {packed, {1, -2, 3}}}, {{{"size", 3}}, {packed, {1, 2, 3, -4, 5, 6}}}}});
}

}  // namespace credence::ops
