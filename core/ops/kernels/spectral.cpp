// These use the solvers of Eigen that Stan uses, so that the vectors, whose signs are arbitrary, have its
// signs. The adjoints follow Giles, "An extended collection of matrix derivative results" (2008).

#include "core/ops/kernels/spectral.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "core/base/error.h"
#include "core/ops/kernels/dense.h"
#include "core/ops/kernels/orthogonal.h"
#include "core/simd/special.h"

namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
thread_local std::vector<credence::ops::dense::Rotation> rotations;

}  // namespace

// Eigen's solver spends most of its time on rotating its vectors, in the baseline's lanes. One that is laid
// out by rows, as only this file's is, takes the rotations down here for wider ones.
template <>
template <>
inline void Eigen::MatrixBase<Eigen::Map<RowMajor>>::applyOnTheRight(Eigen::Index p, Eigen::Index /*q*/,
                                                                     const JacobiRotation<double>& j) {
  rotations.push_back({static_cast<std::size_t>(p), j.c(), j.s()});
}

namespace credence::ops {
namespace {

using Sizes = std::span<const std::size_t>;

Eigen::Map<const RowMajor> matrixOf(const KernelArgument& x, std::size_t rows) {
  return {x.values, static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(x.size / rows)};
}

template <class Matrix>
double* write(const Matrix& matrix, double* to) {
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) *to++ = matrix(i, j);
  }
  return to;
}

/// Zero where the numerator is, so that equal values do no harm if their vectors are not used.
double ratio(double numerator, double denominator) {
  return numerator == 0 ? 0 : numerator / denominator;
}

/// Reads the lower triangle. Gives the vectors as columns, then the values in increasing order.
void eigen(const Op& op, KernelArguments x, double* results) {
  thread_local Eigen::MatrixXd matrix;
  thread_local Eigen::Tridiagonalization<Eigen::MatrixXd> reduction;
  thread_local RowMajor sorting;
  thread_local std::array<Eigen::VectorXd, 3> vectors;
  thread_local std::vector<std::size_t> order;
  auto& [diagonal, subdiagonal, weights] = vectors;
  const std::size_t n = op.staticArgument(0);
  const auto fail = [&] { std::fill_n(results, n * n + n, simd::notANumber); };
  if (!matrixOf(x[0], n).allFinite()) return fail();
  matrix = matrixOf(x[0], n).triangularView<Eigen::Lower>();
  const double largest = matrix.cwiseAbs().maxCoeff();
  const double scale = largest > 0 ? largest : 1;
  reduction.compute(matrix /= scale);
  diagonal = reduction.diagonal();
  subdiagonal = reduction.subDiagonal();
  weights = reduction.householderCoefficients();
  rotations.clear();
  sorting.setIdentity(matrix.rows(), matrix.cols());
  // The body of SelfAdjointEigenSolver, whose own vectors are always laid out by columns.
  constexpr int mostSteps = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>::m_maxIterations;
  if (Eigen::internal::computeFromTridiagonal_impl(diagonal, subdiagonal, mostSteps, true, sorting) !=
      Eigen::Success)
    return fail();
  // Unrotated, its vectors show how it sorted them.
  order.resize(n);
  const double* sorted = sorting.data();
  for (std::size_t i = 0; i < n; ++i, sorted += n) order.at(std::find(sorted, sorted + n, 1.0) - sorted) = i;
  dense::multiplyOut({n, reduction.packedMatrix().data(), weights.data(), rotations, order.data()}, results);
  write(diagonal * scale, results + n * n);
}

void eigenAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t n = op.staticArgument(0);
  const dense::Input vectors{results, n};
  const double* values = results + n * n;
  const dense::Output inner{dense::scratch(2 * n * n), n};
  double* half = inner.data + n * n;
  dense::multiply(inner.data, vectors.transposed(), {adjoints, n}, {n, n, n});
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      inner(i, j) = inner(j, i) = ratio(inner(i, j) - inner(j, i), 2 * (values[j] - values[i]));
    inner(i, i) = adjoints[n * n + i];
  }
  dense::multiply(half, vectors, inner.read(), {n, n, n});
  dense::multiply(inner.data, {half, n}, vectors.transposed(), {n, n, n});
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) x[0].adjoints[i * n + j] += (i == j ? 1 : 2) * inner(i, j);
  }
}

std::size_t singularSize(const Op& op, Sizes sizes) {
  const std::size_t rows = op.staticArgument(0);
  CREDENCE_ASSERT(rows > 0 && sizes[0] % rows == 0);
  return std::min(rows, sizes[0] / rows) * (rows + 1 + sizes[0] / rows);
}

/// Gives the thin U, the values in decreasing order, and the thin V.
void singular(const Op& op, KernelArguments x, double* results) {
  thread_local Eigen::MatrixXd matrix;
  thread_local Eigen::JacobiSVD<Eigen::MatrixXd> solver;
  matrix = matrixOf(x[0], op.staticArgument(0));
  const std::size_t size = x[0].size;
  if (!matrix.allFinite()) return void(std::fill_n(results, singularSize(op, {&size, 1}), simd::notANumber));
  solver.compute(matrix, Eigen::ComputeThinU | Eigen::ComputeThinV);
  write(solver.matrixV(), write(solver.singularValues(), write(solver.matrixU(), results)));
}

void singularAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t rows = op.staticArgument(0);
  const std::size_t columns = x[0].size / rows;
  const std::size_t k = std::min(rows, columns);
  const std::size_t secondOffset = (rows + 1) * k;
  const dense::Input u{results, k};
  const dense::Input v{results + secondOffset, k};
  const double* values = results + rows * k;
  const dense::Output left{dense::scratch(k * (3 * k + std::max(rows, columns))), k};
  const dense::Output right = left.from(k, 0);
  const dense::Output inner = left.from(2 * k, 0);
  const dense::Output work = left.from(3 * k, 0);
  dense::multiply(left.data, u.transposed(), {adjoints, k}, {k, rows, k});
  dense::multiply(right.data, v.transposed(), {adjoints + secondOffset, k}, {k, columns, k});
  for (std::size_t i = 0; i < k; ++i) {
    for (std::size_t j = 0; j < k; ++j) {
      inner(i, j) =
          i == j ? adjoints[rows * k + i]
                 : ratio((left(i, j) - left(j, i)) * values[j] + values[i] * (right(i, j) - right(j, i)),
                         values[j] * values[j] - values[i] * values[i]);
    }
  }
  const dense::Output result{x[0].adjoints, columns};
  dense::multiply(work.data, u, inner.read(), {rows, k, k});
  dense::addProduct(result, 1, work.read(), v.transposed(), {rows, k, columns});
  if (rows == columns) return;

  // The longer vectors can also turn out of the space that they span.
  const bool isTall = rows > columns;
  const std::size_t length = std::max(rows, columns);
  std::copy_n(isTall ? adjoints : adjoints + secondOffset, length * k, work.data);
  dense::addProduct(work, -1, isTall ? u : v, (isTall ? left : right).read(), {length, k, k});
  for (std::size_t i = 0; i < length * k; ++i) work.data[i] = ratio(work.data[i], values[i % k]);
  dense::addProduct(result, 1, isTall ? work.read() : u, (isTall ? v : work.read()).transposed(),
                    {rows, k, columns});
}

}  // namespace

void addSpectralOps(std::vector<OpDefinition>& all) {
  const auto eigenSize = [](const Op& op, Sizes sizes) {
    CREDENCE_ASSERT(sizes[0] == op.staticArgument(0) * op.staticArgument(0));
    return sizes[0] + op.staticArgument(0);
  };
  all.push_back({.name = "symmetric_eigen",
                 .arity = 1,
                 .statics = {{"size", 1}},
                 .block = {eigenSize, eigen, eigenAdjoint},
                 .examples = {{{{"size", 3}}, {{4, 1, 0.5, 1, 3, -1, 0.5, -1, 7}}}}});
  const std::vector<double> six{0.3, 1, 0.5, 2, -0.4, -1.2};
  all.push_back({.name = "singular_decomposition",
                 .arity = 1,
                 .statics = {{"rows", 1}},
                 .block = {singularSize, singular, singularAdjoint},
                 .examples = {{{{"rows", 3}}, {six}}, {{{"rows", 2}}, {six}}}});
}

}  // namespace credence::ops
