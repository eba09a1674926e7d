#pragma once

// Predictive checks of counts and of binary outcomes.

#include "core/stats/replicates.h"
#include "core/stats/spread.h"

namespace credence::stats {

/// How often counts occur. Zero has a bin to itself, and the last bin has no upper end.
struct Rootogram {
  std::vector<double> firsts{};  ///< The least count in each bin.
  std::vector<double> observed{};
  std::vector<Spread> simulated{};
};

/// The values must be whole, and the observed ones not negative.
Rootogram rootogramOf(const PredictiveCheck& check, IntervalChoice choice);

/// The least count of a step in 0, 1, 3, 10, 30, 100 and so on, by the step's number.
double leastOfMagnitude(double step);
/// With each count replaced by its step, if the simulations reach so far that even bins would hide the
/// observations. The values must be whole.
std::optional<PredictiveCheck> byMagnitude(const PredictiveCheck& check);

/// The rate of ones that rises with their predicted probability and fits the outcomes best (Dimitriadis,
/// Gneiting and Jordan, 2021).
struct Calibration {
  std::vector<double> probabilities{};  ///< Rising.
  std::vector<double> observed{};
  std::vector<Spread> simulated{};
};

/// The values must be 0 or 1, and there is a probability for each observation.
Calibration calibrationOf(const PredictiveCheck& check, std::span<const double> probabilities,
                          IntervalChoice choice);

}  // namespace credence::stats
