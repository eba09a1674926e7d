#pragma once

#include "core/infer/archive.h"

namespace credence::infer {

/// Steers the step size towards a target acceptance, by the dual averaging of Hoffman and Gelman (2014).
class DualAveraging {
public:
  DualAveraging(double targetAcceptance, double largestStepSize);

  /// Forgets everything, and explores around ten times `stepSize`.
  void restart(double stepSize);
  void learn(double acceptance);
  /// Halves the distance from the target to 1, as far as 0.95.
  void beMoreCareful();

  /// The step size to try next.
  [[nodiscard]] double current() const;
  /// The step size to keep once warm-up ends.
  [[nodiscard]] double settled() const;

  /// Whether the settled step size has had time to form, and the current one is not much longer.
  [[nodiscard]] bool isNearSettled() const { return count_ >= 25 && logStep_ <= meanLogStep_ + 0.5; }

  void transfer(Archive& archive) {
    archive(target_, count_, centre_, meanShortfall_, logStep_, meanLogStep_);
  }

private:
  double target_;
  double largestLogStep_;
  double count_ = 0;
  double centre_ = 0;
  double meanShortfall_ = 0;
  double logStep_ = 0;
  double meanLogStep_ = 0;
};

}  // namespace credence::infer
