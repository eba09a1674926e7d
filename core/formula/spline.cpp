#include "core/formula/spline.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace credence::formula {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Spectrum = Eigen::SelfAdjointEigenSolver<MatrixXd>;

/// The first fifty eigenfunctions hardly change with more, and each costs every row a product.
constexpr std::size_t mostKnots = 200;

std::vector<double> knotsOf(std::span<const double> x) {
  std::vector<double> all(x.begin(), x.end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  if (all.size() <= mostKnots) return all;
  std::vector<double> knots;
  for (std::size_t i = 0; i < mostKnots; ++i) {
    const std::size_t first = i * all.size() / mostKnots;
    const std::span stretch = std::span(all).subspan(first, (i + 1) * all.size() / mostKnots - first);
    knots.push_back(std::reduce(stretch.begin(), stretch.end()) / static_cast<double>(stretch.size()));
  }
  return knots;
}

double cubed(double distance) {
  return std::abs(distance) * distance * distance;
}

}  // namespace

Spline splineOf(std::span<const double> x, std::size_t size) {
  Spline spline{knotsOf(x)};
  if (spline.knots.size() < size) return spline;
  const auto count = static_cast<Index>(spline.knots.size());
  const auto rank = static_cast<Index>(size);
  const double range = spline.knots.back() - spline.knots.front();
  MatrixXd unpenalised = MatrixXd::Ones(count, 2);
  MatrixXd kernel(count, count);
  VectorXd means = VectorXd::Zero(count);
  for (Index i = 0; i < count; ++i) {
    const double knot = spline.knots[static_cast<std::size_t>(i)];
    unpenalised(i, 1) = (knot - spline.knots.front()) / range - 0.5;
    for (Index j = 0; j < count; ++j)
      kernel(i, j) = cubed((knot - spline.knots[static_cast<std::size_t>(j)]) / range);
    double sum = 0;
    for (const double value : x) sum += cubed(value - knot);
    means(i) = sum / static_cast<double>(x.size()) / cubed(range);
  }

  // The kernel has two negative eigenvalues, which are among the largest in size.
  const Spectrum whole(kernel);
  MatrixXd leading(count, rank);
  leading << whole.eigenvectors().leftCols(2), whole.eigenvectors().rightCols(rank - 2);
  // Weights must be orthogonal to constants and lines, or the curve would not be straight outside its knots.
  const MatrixXd overlap = leading.transpose() * unpenalised;
  const MatrixXd allowed =
      leading * MatrixXd(Spectrum(MatrixXd(overlap * overlap.transpose())).eigenvectors().leftCols(rank - 2));
  const MatrixXd curves = kernel * allowed;
  const Spectrum penalty(MatrixXd(allowed.transpose() * curves));
  MatrixXd weights = allowed * penalty.eigenvectors();
  for (Index j = 0; j < weights.cols(); ++j)
    weights.col(j) /= std::copysign(std::sqrt(penalty.eigenvalues()(j)), weights(0, j));
  for (Index i = 0; i < count; ++i) kernel.row(i) -= means.transpose();
  weights /= MatrixXd(kernel * weights).norm() / std::sqrt(static_cast<double>(count));

  for (Index j = 0; j < weights.cols(); ++j) spline.centres.push_back(means.dot(weights.col(j)));
  for (Index i = 0; i < count; ++i) {
    std::vector<double>& row = spline.weights.emplace_back();
    for (Index j = 0; j < weights.cols(); ++j) row.push_back(weights(i, j) / cubed(range));
  }
  return spline;
}

}  // namespace credence::formula
