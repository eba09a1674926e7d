// The ops that factorise a symmetric matrix. They take it packed: each row from its diagonal on.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/ops/kernels/dense_triangles.h"
#include "core/ops/kernels/families.h"
#include "core/ops/kernels/tiny.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

using dense::Output;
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
  if (n <= tiny::largest) return tiny::kernelsFor(n).cholesky.forward(op, x, results);
  const Output upper = scratchMatrix(n);
  if (!factorise(x[0], n, upper)) return void(std::fill_n(results, n * n, simd::notANumber));
  dense::triangleKernels().transposeUpper(upper.read(), n, {results, n});
}

void lowerFactorAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t n = op.staticArgument(0);
  if (n <= tiny::largest) return tiny::kernelsFor(n).cholesky.backward(op, x, results, adjoints);
  const Output work = scratchMatrix(n);
  for (std::size_t i = 0; i < n; i += 8)
    dense::transpose({adjoints + i * n, n}, std::min<std::size_t>(8, n - i), std::min(i + 8, n),
                     work.from(0, i));
  addAdjoint({results, 1, n}, work, n, x[0]);
}

/// An op whose factor never leaves it, in either direction.
class Factored : public BlockState {
public:
  explicit Factored(const Op& op) : n_(op.staticArgument(0)) {}

protected:
  void reserve(std::size_t size) {
    upper_ = {memory_.atLeast(size * dense::strideFor(size)), dense::strideFor(size)};
  }

  std::size_t n_;
  Output upper_{};

private:
  dense::Memory memory_;
};

/// The factor L times a vector, and then the first entry of L, which shows whether there is one.
class FactorTimes : public Factored {
public:
  using Factored::Factored;

  void forward(KernelArguments x, double* results) override {
    reserve(n_);
    if (!factorise(x[0], n_, upper_)) return void(std::fill_n(results, n_ + 1, simd::notANumber));
    dense::triangleKernels().clearLower(upper_, n_);
    dense::multiply(results, {x[1].values, n_}, upper_.read(), {1, n_, n_});
    results[n_] = upper_(0, 0);
  }

  void backward(KernelArguments x, const double* adjoints) override {
    if (x[1].adjoints != nullptr)
      dense::addProduct({x[1].adjoints, 1}, 1, upper_.read(), {adjoints, 1}, {n_, n_, 1});
    if (x[0].adjoints == nullptr) return;
    const Output work = scratchMatrix(n_);
    dense::runUpper({work, 1, {x[1].values, 1}, {adjoints, n_}, {n_, 1, n_}, false});
    if (adjoints[n_] != 0) work(0, 0) += adjoints[n_];
    addAdjoint(upper_.read(), work, n_, x[0]);
  }
};

/// What a normal density needs of a covariance K and the few columns r of a matrix: the log determinant of
/// K's factor, and then each r' K^-1 r. They border K, so that factorising also whitens them.
class NormalForms : public Factored {
public:
  using Factored::Factored;

  void forward(KernelArguments x, double* results) override {
    const std::size_t columns = x[1].size / n_;
    reserve(n_ + columns);
    dense::triangleKernels().unpack(x[0].values, n_, upper_);
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < n_; ++i) upper_(i, n_ + j) = x[1].values[i * columns + j];
      for (std::size_t i = 0; i <= j; ++i) upper_(n_ + i, n_ + j) = i == j ? simd::infinity : 0;
    }
    if (!dense::factorise(upper_, n_ + columns))
      return void(std::fill_n(results, 1 + columns, simd::notANumber));
    results[0] = logOfDiagonal();
    for (std::size_t j = 0; j < columns; ++j) {
      double total = 0;
      for (std::size_t i = 0; i < n_; ++i) total += upper_(i, n_ + j) * upper_(i, n_ + j);
      results[1 + j] = total;
    }
  }

  void backward(KernelArguments x, const double* adjoints) override {
    const std::size_t columns = x[1].size / n_;
    const Output work = scratchMatrix(n_ + columns);
    std::fill_n(work.data, (n_ + columns) * work.rowStride, 0.0);
    for (std::size_t i = 0; i < n_; ++i) {
      work(i, i) = adjoints[0] / upper_(i, i);
      for (std::size_t j = 0; j < columns; ++j) work(i, n_ + j) = 2 * adjoints[1 + j] * upper_(i, n_ + j);
    }
    dense::factoriseAdjoint(upper_.read(), work, n_ + columns);
    if (x[0].adjoints != nullptr) dense::triangleKernels().addPacked(work.read(), n_, x[0].adjoints);
    for (std::size_t i = 0; x[1].adjoints != nullptr && i < n_; ++i) {
      for (std::size_t j = 0; j < columns; ++j) x[1].adjoints[i * columns + j] += work(i, n_ + j);
    }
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
};

template <class State>
BlockKernels kernelsOf(decltype(BlockKernels::size) size) {
  return {.size = size,
          .forward = [](const Op& op, KernelArguments x, double* results) { State(op).forward(x, results); },
          .backward =
              [](const Op& op, KernelArguments x, const double*, const double* adjoints) {
                State state(op);
                state.forward(x, std::vector<double>(1 + x[1].size).data());
                state.backward(x, adjoints);
              },
          .makeState = [](const Op& op, bool) -> std::unique_ptr<BlockState> {
            return std::make_unique<State>(op);
          }};
}

}  // namespace

void addCholeskyOps(std::vector<OpDefinition>& all) {
  const std::vector<double> packed{4, 1, 0.5, 3, -1, 5};
  all.push_back({.name = "cholesky",
                 .arity = 1,
                 .statics = {{"size", 1}},
                 .block = {[](const Op& op, Sizes sizes) { return sideOf(op, sizes) * op.staticArgument(0); },
                           lowerFactor, lowerFactorAdjoint},
                 .examples = {{{{"size", 3}}, {packed}}}});
  all.push_back(
      {.name = "factor_times",
       .arity = 2,
       .statics = {{"size", 1}},
       .block = kernelsOf<FactorTimes>([](const Op& op, Sizes sizes) { return sideOf(op, sizes) + 1; }),
       .examples = {{{{"size", 3}}, {packed, {1, -2, 3}}}}});
  all.push_back(
      {.name = "normal_forms",
       .arity = 2,
       .statics = {{"size", 1}},
       .block =
           kernelsOf<NormalForms>([](const Op& op, Sizes sizes) { return 1 + sizes[1] / sideOf(op, sizes); }),
       .examples = {{{{"size", 3}}, {packed, {1, -2, 3}}}, {{{"size", 3}}, {packed, {1, 2, 3, -4, 5, 6}}}}});
}

}  // namespace credence::ops
