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

  /// The step size to try next.
  [[nodiscard]] double current() const;
  /// The step size to keep once warm-up ends.
  [[nodiscard]] double settled() const;

  void transfer(Archive& archive) { archive(count_, centre_, meanShortfall_, logStep_, meanLogStep_); }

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
