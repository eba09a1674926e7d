#include "core/infer/normal.h"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/ops/kernels/dense.h"

namespace credence::infer {
namespace {

using Eigen::Lower;
using Eigen::MatrixXd;
using Eigen::Upper;
using Eigen::VectorXd;
using Square = Eigen::Map<const MatrixXd>;
using Part = Eigen::Map<VectorXd>;
/// On the stack, since each draw needs several.
using Few = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 2 * Normal::mostSteps>;

Eigen::Map<const VectorXd> read(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

Eigen::Map<VectorXd> write(std::span<double> values) {
  return {values.data(), std::ssize(values)};
}

/// Over the rows below the diagonal. Most are a few, for which Eigen's setting up would be all of the time.
inline double dotBelow(const Square& lower, const Part& part, Eigen::Index column) {
  const Eigen::Index count = part.size() - column - 1;
  if (count > 12) return lower.col(column).tail(count).dot(part.tail(count));
  return std::inner_product(part.end() - count, part.end(), lower.data() + column * (lower.rows() + 1) + 1,
                            0.0);
}

}  // namespace

void Normal::inBasis(std::span<double> vector, const auto& change) const {
  if (rank_ == 0) return;
  const Eigen::Map<const MatrixXd> basis(basis_.data(), std::ssize(basis_) / rank_, rank_);
  const Square lower(factor_.data(), rank_, rank_);
  if (basis_.empty()) return change(lower, write(vector));
  const Few before = basis.transpose().lazyProduct(read(vector));
  Few after = before;
  change(lower, Part(after.data(), rank_));
  after -= before;
  write(vector).noalias() += basis * after;
}

bool Normal::complete(const Point& point, double leastPivot) {
  Eigen::Map<MatrixXd> factor(factor_.data(), rank_, rank_);
  if (Eigen::LLT<Eigen::Ref<MatrixXd>>(factor).info() != Eigen::Success ||
      !(factor.diagonal().array().square() > leastPivot).all())
    return false;
  logHeight_ = factor.diagonal().array().log().sum() - read(scales_).array().log().sum() -
               static_cast<double>(scales_.size()) * std::log(2 * std::numbers::pi) / 2;
  mean_.resize(scales_.size());
  write(mean_) = read(scales_).cwiseProduct(read(point.gradient.values()));
  inBasis(mean_, [](const Square& lower, Part part) {
    lower.triangularView<Lower>().solveInPlace(part);
    lower.transpose().triangularView<Upper>().solveInPlace(part);
  });
  write(mean_) = read(point.position.values()) + read(scales_).cwiseProduct(read(mean_));
  factor_.resize(factor_.size() + simd::maxLanes);
  return std::isfinite(logHeight_) && read(mean_).allFinite();
}

std::optional<Normal> Normal::ofCurvature(const Point& point, std::vector<double> precision) {
  // With a unit diagonal, a smaller pivot is within the error of differences.
  constexpr double leastPivot = 1e-9;
  Normal normal;
  normal.rank_ = std::ssize(point.position.values());
  normal.factor_ = std::move(precision);
  normal.scales_.resize(point.position.size());
  Eigen::Map<MatrixXd> matrix(normal.factor_.data(), normal.rank_, normal.rank_);
  auto scales = write(normal.scales_);
  scales = matrix.diagonal().cwiseSqrt().cwiseInverse();
  for (Eigen::Index j = 0; j < normal.rank_; ++j) {
    for (Eigen::Index i = j; i < normal.rank_; ++i)
      matrix(i, j) = (matrix(i, j) + matrix(j, i)) / 2 * scales[i] * scales[j];
  }
  return normal.complete(point, leastPivot) ? std::optional(std::move(normal)) : std::nullopt;
}

std::optional<Normal> Normal::ofSteps(const Point& point, std::span<const double> variances,
                                      std::span<const Step> steps) {
  const Eigen::Index size = std::ssize(variances);
  const Eigen::Index count = std::ssize(steps);
  Normal normal;
  const Eigen::Index rank = normal.rank_ = std::min(size, 2 * count);
  normal.scales_.resize(variances.size());
  auto scales = write(normal.scales_);
  scales = read(variances).cwiseSqrt();
  MatrixXd scaled(size, 2 * count);
  for (Eigen::Index i = 0; const Step& step : steps) {
    scaled.col(i++) = read(step.move).cwiseQuotient(scales);
    scaled.col(i++) = read(step.bend).cwiseProduct(scales);
  }
  if (rank < size && rank > 0) {
    const Eigen::HouseholderQR<MatrixXd> parts(scaled);
    const MatrixXd basis = parts.householderQ() * MatrixXd::Identity(size, rank);
    normal.basis_.assign(basis.data(), basis.data() + basis.size());
    scaled = parts.matrixQR().topRows(rank).triangularView<Upper>();
  }
  MatrixXd precision = MatrixXd::Identity(rank, rank);
  for (Eigen::Index i = 0; i < 2 * count; i += 2) {
    const VectorXd move = scaled.col(i);
    const VectorXd bend = scaled.col(i + 1);
    const VectorXd expected = precision * move;
    precision +=
        bend * bend.transpose() / bend.dot(move) - expected * expected.transpose() / expected.dot(move);
  }
  normal.factor_.assign(precision.data(), precision.data() + precision.size());
  return normal.complete(point, 0) ? std::optional(std::move(normal)) : std::nullopt;
}

double Normal::draw(simd::Random& random, std::span<double> position) const {
  for (double& coordinate : position) coordinate = random.normal();
  const double result = logHeight_ - read(position).squaredNorm() / 2;
  inBasis(position, [](const Square& lower, Part part) {
    for (Eigen::Index i = part.size(); i-- > 0;) part[i] = (part[i] - dotBelow(lower, part, i)) / lower(i, i);
  });
  write(position) = read(mean_) + read(scales_).cwiseProduct(read(position));
  return result;
}

std::vector<double> Normal::drawEach(std::span<simd::Random> streams, std::span<double> positions) const {
  const std::size_t size = mean_.size();
  std::vector<double> densities(streams.size(), logHeight_);
  if (rank_ < 16 || !basis_.empty()) {
    for (std::size_t j = 0; j < streams.size(); ++j)
      densities[j] = draw(streams[j], positions.subspan(j * size, size));
    return densities;
  }
  namespace dense = ops::dense;
  dense::Memory memory;
  const std::size_t stride = dense::strideFor(streams.size());
  const dense::Output white{memory.atLeast(size * stride), stride};
  for (std::size_t j = 0; j < streams.size(); ++j) {
    for (std::size_t i = 0; i < size; ++i) {
      white(i, j) = streams[j].normal();
      densities[j] -= white(i, j) * white(i, j) / 2;
    }
  }
  dense::solveTriangular({factor_.data(), size}, dense::Triangle::Upper, size, white, streams.size());
  for (std::size_t j = 0; j < streams.size(); ++j) {
    for (std::size_t i = 0; i < size; ++i) positions[j * size + i] = mean_[i] + scales_[i] * white(i, j);
  }
  return densities;
}

double Normal::logDensity(std::span<const double> position) const {
  thread_local std::vector<double> white;
  white.resize(position.size());
  write(white) = (read(position) - read(mean_)).cwiseQuotient(read(scales_));
  inBasis(white, [](const Square& lower, Part part) {
    for (Eigen::Index i = 0; i < part.size(); ++i) part[i] = lower(i, i) * part[i] + dotBelow(lower, part, i);
  });
  return logHeight_ - read(white).squaredNorm() / 2;
}

}  // namespace credence::infer
