#include "core/infer/dual_averaging.h"

#include <algorithm>
#include <cmath>

namespace credence::infer {
namespace {

// Hoffman and Gelman's gamma, t0 and kappa.
constexpr double shrinkage = 0.05;
constexpr double delay = 10;
constexpr double forgetting = 0.75;

// Keeps the step size from underflowing to zero where every step is rejected.
constexpr double smallestLogStep = -600;

}  // namespace

DualAveraging::DualAveraging(double targetAcceptance, double largestStepSize)
    : target_(targetAcceptance), largestLogStep_(std::log(largestStepSize)) {}

void DualAveraging::restart(double stepSize) {
  count_ = 0;
  centre_ = std::log(10 * stepSize);
  meanShortfall_ = 0;
  logStep_ = std::log(stepSize);
  meanLogStep_ = logStep_;
}

void DualAveraging::learn(double acceptance) {
  count_ += 1;
  meanShortfall_ += (target_ - acceptance - meanShortfall_) / (count_ + delay);
  logStep_ =
      std::clamp(centre_ - meanShortfall_ * std::sqrt(count_) / shrinkage, smallestLogStep, largestLogStep_);
  meanLogStep_ += (logStep_ - meanLogStep_) * std::pow(count_, -forgetting);
}

void DualAveraging::beMoreCareful() {
  target_ = std::max(target_, std::min(0.95, (1 + target_) / 2));
}

double DualAveraging::current() const {
  return std::exp(logStep_);
}

double DualAveraging::settled() const {
  return std::exp(meanLogStep_);
}

}  // namespace credence::infer
