#pragma once

#include <span>
#include <vector>

namespace credence::stats {

/// What leaving out one observation does.
struct LooPoint {
  double elpd;     ///< Its log predictive density when it is left out.
  double lpd;      ///< The same when it is not.
  double paretoK;  ///< NaN if the largest weights are equal, as a constant's are: there is no tail to judge.
};

/// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024) in ArviZ 0.23's form.
/// It keeps its memory, so use one per thread.
class Psis {
public:
  /// `efficiency` is the effective sample size over the number of draws, and sets the length of the tail.
  LooPoint operator()(std::span<const double> logLikelihood, double efficiency);

private:
  std::vector<double> ratios_;
  std::vector<double> tail_;
};

}  // namespace credence::stats
