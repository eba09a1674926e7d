#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/infer/vector.h"
#include "core/simd/random.h"

namespace credence::infer {

/// One iteration of an optimiser.
struct Step {
  std::vector<double> move;
  std::vector<double> bend;  ///< By how much the gradient fell.
};

/// The normal distribution that has a target's gradient at a point, and a given curvature. Immutable.
class Normal {
public:
  static constexpr std::size_t mostSteps = 10;

  /// `precision` is the negative Hessian. Empty unless it is clearly positive definite.
  static std::optional<Normal> ofCurvature(const Point& point, std::vector<double> precision);
  /// With the curvature that BFGS makes of a diagonal and some steps, oldest first. Its cost is linear in the
  /// dimension. Empty if rounding spoils it.
  static std::optional<Normal> ofSteps(const Point& point, std::span<const double> variances,
                                       std::span<const Step> steps);

  [[nodiscard]] std::span<const double> mean() const { return mean_; }
  /// Returns the log density there.
  double draw(simd::Random& random, std::span<double> position) const;
  /// The same for each stream, with one position after another. A large factor is then read once for all.
  std::vector<double> drawEach(std::span<simd::Random> streams, std::span<double> positions) const;
  [[nodiscard]] double logDensity(std::span<const double> position) const;

private:
  Normal() = default;
  /// Replaces the precision in `factor_` by its Cholesky factor, and finds the mean.
  bool complete(const Point& point, double leastPivot);
  /// Applies `change` to the part of `vector` that lies in the basis.
  void inBasis(std::span<double> vector, const auto& change) const;

  std::vector<double> mean_;
  std::vector<double> scales_;
  /// Orthonormal columns, outside which the scaled coordinates have unit precision. Empty for the first
  /// `rank_` axes.
  std::vector<double> basis_;
  std::vector<double> factor_;
  std::ptrdiff_t rank_ = 0;
  double logHeight_ = 0;
};

}  // namespace credence::infer
