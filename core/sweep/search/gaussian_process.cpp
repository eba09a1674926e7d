#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/simd/special.h"
#include "core/sweep/search/proposal.h"

namespace credence::sweep {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The cost is cubic, so of more trials the best half are kept, and an even sample of the rest.
constexpr std::size_t mostPoints = 120;
constexpr int fittingSteps = 20;

/// A column for each point. An axis that is not picked lies in the middle, which keeps the kernel valid.
MatrixXd matrixOf(std::span<const Point* const> points) {
  MatrixXd matrix(points.front()->size(), points.size());
  for (Index k = 0; k < matrix.cols(); ++k)
    matrix.col(k) = VectorXd::Map(points[static_cast<std::size_t>(k)]->data(), matrix.rows());
  return matrix.unaryExpr([](double share) { return std::isnan(share) ? 0.5 : share; });
}

/// Matérn's kernel of smoothness 5/2, with a length for each axis.
class Process {
public:
  Process(const std::vector<Coordinates::Axis>& axes, MatrixXd points, VectorXd values)
      : axes_(axes), points_(std::move(points)), values_(std::move(values)), logs_(points_.rows() + 2) {
    // Lengths have a log-normal prior that grows with the dimension. Then come the variance and the noise.
    const Index size = points_.rows();
    VectorXd centres = VectorXd::Constant(size + 2, std::log(0.25 * std::sqrt(static_cast<double>(size))));
    VectorXd precisions = VectorXd::Constant(size + 2, 1);
    centres.tail(2) << 0, -7;
    precisions.tail(2) << 0.3, 0.03;
    logs_ = centres;
    // Resilient steps go by the slope's sign alone, and need no line search.
    VectorXd steps = VectorXd::Constant(size + 2, 0.3);
    VectorXd before = VectorXd::Zero(size + 2);
    for (int round = 0; round < fittingSteps; ++round) {
      factorise();
      const VectorXd slope = likelihoodSlope() - precisions.cwiseProduct(logs_ - centres);
      for (Index i = 0; i < logs_.size(); ++i) {
        steps[i] *= slope[i] * before[i] < 0 ? 0.5 : 1.2;
        logs_[i] = std::clamp(logs_[i] + std::copysign(steps[i], slope[i]), i > size ? -20.0 : -5.0,
                              i > size ? 1.0 : 6.0);
      }
      before = slope;
    }
    factorise();
  }

  /// On the least mean at the points, which unlike the least value allows for noise.
  [[nodiscard]] VectorXd logImprovement(const MatrixXd& at) const {
    const double least = (values_ - noise() * weights_).minCoeff();
    const MatrixXd cross = kernelOf(distances(at));
    const VectorXd means = cross.transpose() * weights_;
    const VectorXd explained = factor_.matrixL().solve(cross).colwise().squaredNorm();
    VectorXd result(at.cols());
    for (Index k = 0; k < result.size(); ++k) {
      const double sd = std::sqrt(std::max(variance() - explained[k], 1e-14));
      const double z = (least - means[k]) / sd;
      const double logDensity = -z * z / 2 - std::log(2 * std::numbers::pi) / 2;
      result[k] = std::log(sd) + (z > -6 ? std::log(z * simd::normalCdf(z) + std::exp(logDensity))
                                         : logDensity - std::log(z * z + 3));
    }
    return result;
  }

private:
  [[nodiscard]] double variance() const { return std::exp(logs_[points_.rows()]); }
  [[nodiscard]] double noise() const { return std::exp(logs_[points_.rows() + 1]) + 1e-10 * variance(); }

  /// Along one axis, in its lengths, from each point to each of `at`.
  [[nodiscard]] Eigen::ArrayXXd squares(Index axis, const MatrixXd& at) const {
    const Eigen::ArrayXd own = points_.row(axis).transpose();
    const double scale = std::exp(-2 * logs_[axis]);
    Eigen::ArrayXXd result(own.size(), at.cols());
    for (Index k = 0; k < at.cols(); ++k) result.col(k) = (own - at(axis, k)).square();
    if (axes_[static_cast<std::size_t>(axis)].levels > 0) result = (result > 0).cast<double>() / 4;
    return result * scale;
  }

  [[nodiscard]] Eigen::ArrayXXd distances(const MatrixXd& at) const {
    Eigen::ArrayXXd sum = squares(0, at);
    for (Index axis = 1; axis < at.rows(); ++axis) sum += squares(axis, at);
    return (5 * sum).sqrt();
  }

  [[nodiscard]] MatrixXd kernelOf(const Eigen::ArrayXXd& r) const {
    return variance() * (1 + r + r.square() / 3) * (-r).exp();
  }

  void factorise() {
    distances_ = distances(points_);
    kernel_ = kernelOf(distances_);
    factor_.compute(kernel_ + noise() * MatrixXd::Identity(kernel_.rows(), kernel_.rows()));
    weights_ = factor_.solve(values_);
  }

  [[nodiscard]] VectorXd likelihoodSlope() const {
    const Eigen::ArrayXXd pull = (weights_ * weights_.transpose() -
                                  factor_.solve(MatrixXd::Identity(kernel_.rows(), kernel_.rows()))) /
                                 2;
    const Eigen::ArrayXXd radial =
        pull * kernel_.array() * (5.0 / 3) * (1 + distances_) / (1 + distances_ + distances_.square() / 3);
    VectorXd slope(logs_.size());
    for (Index axis = 0; axis < points_.rows(); ++axis) slope[axis] = (radial * squares(axis, points_)).sum();
    slope.tail(2) << (pull * kernel_.array()).sum(), noise() * pull.matrix().trace();
    return slope;
  }

  const std::vector<Coordinates::Axis>& axes_;
  MatrixXd points_;
  VectorXd values_;
  VectorXd logs_;
  Eigen::ArrayXXd distances_;
  MatrixXd kernel_;
  Eigen::LLT<MatrixXd> factor_;
  VectorXd weights_;
};

/// A few huge losses must not flatten the rest, so those above the median grow only by their logarithm. A
/// trial with no loss counts as the worst, and one that is running as the median, which keeps others away.
Process processOf(const Evidence& evidence) {
  const std::vector<double>& losses = evidence.losses;
  const double median = losses[losses.size() / 2];
  const double spread = median > losses.front() ? median - losses.front() : 1;
  const std::size_t all = evidence.points.size();
  const std::size_t firstRunning = all - evidence.running;
  const std::size_t stride = all > mostPoints ? 2 * all / mostPoints : 1;
  std::vector<const Point*> points;
  std::vector<double> values;
  for (std::size_t k = 0; k < all;
       k += k < mostPoints / 2 || k >= firstRunning ? 1 : std::min(stride, firstRunning - k)) {
    const double excess = k >= firstRunning ? 0 : (losses[std::min(k, losses.size() - 1)] - median) / spread;
    points.push_back(evidence.points[k]);
    values.push_back(excess > 0 ? std::log1p(std::min(excess, 1e6)) : excess);
  }
  VectorXd scaled = VectorXd::Map(values.data(), std::ssize(values));
  scaled.array() -= scaled.mean();
  if (scaled.norm() > 0) scaled *= std::sqrt(static_cast<double>(scaled.size())) / scaled.norm();
  return {evidence.coordinates.axes(), matrixOf(points), std::move(scaled)};
}

}  // namespace

Point proposeByGaussianProcess(const Evidence& evidence, simd::Random& random) {
  const std::vector<Coordinates::Axis>& axes = evidence.coordinates.axes();
  const Process process = processOf(evidence);
  const auto near = [&](Point point, double width) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (std::isnan(point[i]) || (axes[i].levels > 0 && random.uniform() < 0.1)) {
        point[i] = random.uniform();
      } else if (axes[i].levels == 0) {
        point[i] = std::clamp(point[i] + width * random.normal(), 0.0, 1.0);
      }
    }
    evidence.coordinates.settle(point, evidence.gridPoint);
    return point;
  };
  // The first round looks everywhere and beside the best trials, and the others close in on what it found.
  Point best = near(Point(axes.size(), NAN), 0);
  double score = -HUGE_VAL;
  for (int round = 0; round < 12; ++round) {
    std::vector<Point> candidates(round == 0 ? 400 : 32);
    std::vector<const Point*> listed;
    for (Point& candidate : candidates) {
      const Point& leader = *evidence.points[random.bits() % std::min<std::size_t>(3, evidence.ranked)];
      candidate = near(round > 0                ? best
                       : listed.size() % 2 == 0 ? leader
                                                : Point(axes.size(), NAN),
                       0.2 * std::pow(0.005, random.uniform()));
      listed.push_back(&candidate);
    }
    const VectorXd scores = process.logImprovement(matrixOf(listed));
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const double own = scores[static_cast<Index>(k)];
      if (own > score && !evidence.holds(candidates[k]))
        std::tie(best, score) = std::pair(candidates[k], own);
    }
  }
  return best;
}

}  // namespace credence::sweep
