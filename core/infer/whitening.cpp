#include "core/infer/whitening.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numeric>

#include "core/simd/lanes.h"
#include "core/simd/rows.h"

namespace credence::infer {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Added to both sums of squares, so that directions that neither shows stay as they are. It is nuts-rs's.
constexpr double ridge = 1e-5;

/// One column for each draw, less their mean.
MatrixXd centred(std::span<const double> values, std::size_t dimension) {
  const auto rows = static_cast<Index>(dimension);
  MatrixXd columns = Eigen::Map<const MatrixXd>(values.data(), rows, std::ssize(values) / rows);
  const VectorXd mean = columns.rowwise().mean();
  columns.colwise() -= mean;
  return columns;
}

/// Every product goes through here, since each form of one takes seconds to compile.
MatrixXd product(const MatrixXd& a, const MatrixXd& b) {
  return a * b;
}

/// Of the space that the columns span, by Gram and Schmidt's method, applied twice.
MatrixXd orthonormalBasis(const MatrixXd& columns) {
  const simd::RowKernels& kernels = simd::rowKernels();
  const auto rows = static_cast<std::size_t>(columns.rows());
  // The spare column lets the kernels read whole packs.
  MatrixXd basis = MatrixXd::Zero(columns.rows(), columns.cols() + 1);
  std::vector<double> shares(columns.cols());
  std::size_t found = 0;
  for (Index j = 0; j < columns.cols(); ++j) {
    auto next = basis.col(static_cast<Index>(found));
    next = columns.col(j);
    for (int pass = 0; pass < 2; ++pass) {
      std::ranges::fill(shares, 0.0);
      kernels.addTransposed(basis.data(), rows, rows, found, next.data(), shares.data());
      for (std::size_t k = 0; k < found; ++k)
        kernels.addMultiple(-shares[k], basis.data() + k * rows, rows, next.data());
    }
    if (next.norm() <= 1e-8 * columns.col(j).norm()) continue;
    next /= next.norm();
    ++found;
  }
  return basis.leftCols(static_cast<Index>(found));
}

MatrixXd sumOfSquares(const MatrixXd& columns) {
  MatrixXd squares = product(columns, columns.transpose());
  squares.diagonal().array() += ridge;
  return squares;
}

/// The symmetric S with S G S = X. With G = L L' it is inverse(L') sqrt(L' X L) inverse(L).
MatrixXd geometricMean(const MatrixXd& ofDraws, const MatrixXd& ofGradients) {
  const MatrixXd factor = Eigen::LLT<MatrixXd>(ofGradients).matrixL();
  const MatrixXd upper = factor.transpose();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> inner(product(upper, product(ofDraws, factor)));
  MatrixXd root = inner.eigenvectors();
  for (Index k = 0; k < root.cols(); ++k)
    root.col(k) *= std::pow(std::max(inner.eigenvalues()[k], ridge * ridge), 0.25);
  upper.triangularView<Eigen::Upper>().solveInPlace(root);
  return product(root, root.transpose());
}

/// By power iteration, from the longest column.
double largestSingularValue(const MatrixXd& columns) {
  constexpr int iterations = 12;
  Index longest = 0;
  columns.colwise().squaredNorm().maxCoeff(&longest);
  const MatrixXd rows = columns.transpose();
  MatrixXd vector = columns.col(longest);
  const MatrixXd squares = columns.rows() < 3 * iterations ? product(columns, rows) : MatrixXd();
  for (int i = 0; i < iterations; ++i) {
    vector /= vector.norm();
    vector = squares.size() > 0 ? product(squares, vector) : product(columns, product(rows, vector));
  }
  return std::sqrt(vector.norm());
}

}  // namespace

std::optional<Whitening> fitWhitening(const DrawSet& draws) {
  MatrixXd positions = centred(draws.positions, draws.dimension);
  MatrixXd gradients = centred(draws.gradients, draws.dimension);
  Whitening whitening;
  for (Index i = 0; i < positions.rows(); ++i) {
    const double scale = std::sqrt(positions.row(i).norm() / gradients.row(i).norm());
    if (!std::isnormal(scale)) return std::nullopt;
    positions.row(i) /= scale;
    gradients.row(i) *= scale;
    whitening.scales.push_back(scale);
  }

  const bool fillsSpace = 2 * draws.count() >= draws.dimension;
  MatrixXd basis;
  if (!fillsSpace) {
    MatrixXd both(positions.rows(), 2 * positions.cols());
    both.leftCols(positions.cols()) = positions;
    both.rightCols(positions.cols()) = gradients;
    basis = orthonormalBasis(both);
    positions = product(basis.transpose(), positions);
    gradients = product(basis.transpose(), gradients);
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> spectrum(
      geometricMean(sumOfSquares(positions), sumOfSquares(gradients)));
  if (spectrum.info() != Eigen::Success) return std::nullopt;
  for (const double variance : spectrum.eigenvalues()) {
    if (!(variance > 0) || !std::isfinite(variance)) return std::nullopt;
    whitening.stretches.push_back(std::sqrt(variance));
  }
  // Measured against the typical direction, few are left to keep, and those that no draw shows are scaled
  // right.
  const double typical = whitening.stretches[whitening.stretches.size() / 2];
  for (double& stretch : whitening.stretches) stretch /= typical;
  for (double& scale : whitening.scales) scale *= typical;
  const MatrixXd directions = fillsSpace ? spectrum.eigenvectors() : product(basis, spectrum.eigenvectors());
  whitening.directions.assign(directions.data(), directions.data() + directions.size());
  return whitening;
}

Whitening truncated(const Whitening& whitening, double cutoff) {
  const std::size_t dimension = whitening.scales.size();
  Whitening kept{whitening.scales, {}, {}};
  for (std::size_t k = 0; k < whitening.stretches.size(); ++k) {
    const double variance = whitening.stretches[k] * whitening.stretches[k];
    if (variance <= cutoff && variance * cutoff >= 1) continue;
    kept.stretches.push_back(whitening.stretches[k]);
    const auto direction = std::span(whitening.directions).subspan(k * dimension, dimension);
    kept.directions.insert(kept.directions.end(), direction.begin(), direction.end());
  }
  return kept;
}

double stepRatio(const Whitening& whitening, const DrawSet& draws) {
  const auto dimension = static_cast<Index>(draws.dimension);
  const MatrixXd directions =
      Eigen::Map<const MatrixXd>(whitening.directions.data(), dimension, std::ssize(whitening.stretches));
  const auto width = [&](std::span<const double> values, double power) {
    MatrixXd columns = centred(values, draws.dimension);
    for (Index i = 0; i < dimension; ++i) columns.row(i) *= std::pow(whitening.scales[i], power);
    if (directions.cols() > 0) {
      MatrixXd shares = product(directions.transpose(), columns);
      for (Index k = 0; k < shares.rows(); ++k) shares.row(k) *= std::pow(whitening.stretches[k], power) - 1;
      columns += product(directions, shares);
    }
    return largestSingularValue(columns);
  };
  return width(draws.positions, -1) * width(draws.gradients, 1) / static_cast<double>(draws.count() - 1);
}

}  // namespace credence::infer
