#pragma once

#include <algorithm>
#include <cmath>

#include "core/infer/archive.h"
#include "core/infer/kernels.h"
#include "core/infer/vector.h"

namespace credence::infer {

/// A square root A of the inverse mass matrix: A A' estimates the posterior's covariance.
///
/// The sampler moves in the coordinates that A whitens. There momenta are standard normal, the kinetic energy
/// is half their squared length, and U-turns are plain dot products. Only the two halves of the leapfrog step
/// below meet A, so nothing else depends on its being diagonal.
class Metric {
public:
  /// The identity.
  explicit Metric(std::size_t dimension) : scale_(dimension) { std::fill_n(scale_.data(), dimension, 1.0); }

  [[nodiscard]] double inverseMass(std::size_t i) const { return scale_[i] * scale_[i]; }

  /// Keeps the old value in place of one that is zero or not finite.
  void setInverseMass(std::size_t i, double value) {
    if (value > 0 && std::isfinite(value)) scale_[i] = std::sqrt(value);
  }

  /// next = momentum + step / 2 * force; position += step * A next.
  void kickAndDrift(double step, const Vector& force, const Vector& momentum, Vector& next,
                    Vector& position) const {
    kernels_.kickAndDrift(scale_.paddedSize(), step, scale_.data(), force.data(), momentum.data(),
                          next.data(), position.data());
  }

  /// force = A' gradient; momentum += step / 2 * force. Returns the kinetic energy.
  double kick(double step, const Vector& gradient, Vector& force, Vector& momentum) const {
    return kernels_.kick(scale_.paddedSize(), step, scale_.data(), gradient.data(), force.data(),
                         momentum.data());
  }

  void transfer(Archive& archive) { archive(scale_); }

private:
  Kernels kernels_ = bestKernels();
  Vector scale_;
};

}  // namespace credence::infer
