#pragma once

#include <cmath>
#include <optional>

#include "core/trace/trace.h"

namespace credence::trace {

/// Names the method of a trace that no Markov chain made. The attributes that say more begin with it too.
inline constexpr std::string_view approximationAttribute = "approximation";
/// The statistic with the log density of the approximation, as CmdStan's Pathfinder calls it.
inline constexpr std::string_view approximateDensityStatistic = "lp_approx";

/// What such a trace says of itself. Its figures are of the importance weights, posterior over approximation.
struct Approximation {
  static constexpr std::size_t leastWeighed = 4000;  ///< Draws behind the figures, however few are kept.
  static constexpr double highestGoodK = 0.7;

  std::string method{};
  double paretoK = NAN;     ///< NaN if it is not known, or the weights are all but equal.
  double efficiency = NAN;  ///< Their effective number over their number; NaN if it is not known.
  std::size_t modes = 1;    ///< That the starts found, with a density near the highest.
  bool isConverged = true;

  [[nodiscard]] bool isMode() const { return method == "optimize"; }
  /// Otherwise the draws are the approximation's own, and their weights have not been used.
  [[nodiscard]] bool isResampled() const { return method == "pathfinder"; }
  /// No real tail has a k far above 1. Among nearly equal weights it comes from a few that are slightly
  /// larger, since k takes no account of scale.
  [[nodiscard]] bool isPoor() const {
    return paretoK > highestGoodK && !(paretoK > 1.5 && efficiency > 0.95);
  }
  /// "the Laplace approximation", "the mode". Safe to show.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::map<std::string, std::string> attributes() const;
};

std::optional<Approximation> approximationOf(const Trace& trace);

}  // namespace credence::trace
