#pragma once

#include <cmath>

#include "core/infer/archive.h"
#include "core/infer/kernels.h"
#include "core/infer/vector.h"

namespace credence::infer {

/// The matrix D (I + U (S - I) U'): a scale for each coordinate, after stretching some orthonormal
/// directions.
struct Whitening {
  std::vector<double> scales;
  std::vector<double> stretches;
  std::vector<double> directions;  ///< One after another.
};

/// A square root A of the inverse mass matrix: A A' estimates the posterior's covariance.
///
/// The sampler moves in the coordinates that A whitens. There momenta are standard normal, the kinetic energy
/// is half their squared length, and U-turns are plain dot products. Only the two halves of the leapfrog step
/// below meet A, so nothing else depends on its form.
class Metric {
public:
  /// The identity.
  explicit Metric(std::size_t dimension);

  /// The number of directions that it stretches; 0 if it is diagonal.
  [[nodiscard]] std::size_t rank() const { return rank_; }
  /// Of the diagonal factor.
  [[nodiscard]] double inverseMass(std::size_t i) const { return scale_[i] * scale_[i]; }
  /// The variance of a coordinate that it takes the posterior to have.
  [[nodiscard]] double variance(std::size_t i) const;

  /// For a diagonal metric. Keeps the old value in place of one that is zero or not finite.
  void setInverseMass(std::size_t i, double value) {
    if (value > 0 && std::isfinite(value)) scale_[i] = std::sqrt(value);
  }
  void assign(const Whitening& whitening);

  /// next = momentum + step / 2 * force; position += step * A next.
  void kickAndDrift(double step, const Vector& force, const Vector& momentum, Vector& next,
                    Vector& position) const {
    const std::size_t size = scale_.paddedSize();
    if (isDense())
      return kernels_.kickAndDriftDense(size, step, matrix_.data(), force.data(), momentum.data(),
                                        next.data(), position.data());
    kernels_.kickAndDrift(size, step, scale_.data(), force.data(), momentum.data(), next.data(),
                          position.data());
    if (rank_ > 0)
      kernels_.addProjections(size, rank_, step, directions_.data(), images_.data(), next.data(),
                              position.data());
  }

  /// force = A' gradient; momentum += step / 2 * force. Returns the kinetic energy.
  double kick(double step, const Vector& gradient, Vector& force, Vector& momentum) const {
    const std::size_t size = scale_.paddedSize();
    if (rank_ == 0)
      return kernels_.kick(size, step, scale_.data(), gradient.data(), force.data(), momentum.data());
    if (isDense())
      return kernels_.kickDense(size, step, transposed_.data(), gradient.data(), force.data(),
                                momentum.data());
    // A kick of no length only scales. A scalar loop would stall the loads of whole packs that follow.
    kernels_.kick(size, 0, scale_.data(), gradient.data(), force.data(), momentum.data());
    kernels_.addProjections(size, rank_, 1, images_.data(), directions_.data(), gradient.data(),
                            force.data());
    return kernels_.kick(size, step, ones_.data(), force.data(), force.data(), momentum.data());
  }

  void transfer(Archive& archive);

private:
  /// Whether A is applied as a whole, which takes no sums across lanes. A large one would leave the cache,
  /// and be dear to multiply out at every checkpoint.
  [[nodiscard]] bool isDense() const {
    return rank_ > 0 && scale_.size() <= 2 * rank_ + 8 && scale_.size() <= 100;
  }
  void setRank(std::size_t rank);
  void multiplyOut();

  Kernels kernels_ = bestKernels();
  Vector scale_;
  Vector ones_;
  std::size_t rank_ = 0;
  // A is D + images directions', with each column padded like a Vector.
  Vector directions_;
  Vector images_;
  Vector matrix_;
  Vector transposed_;
};

}  // namespace credence::infer
