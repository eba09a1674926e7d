#pragma once

#include <cstddef>

#include "core/stats/diagnostics.h"

namespace credence::stats {

/// The limits that Vehtari and others (2021) recommend for rank-normalised diagnostics.
inline constexpr double highestGoodRHat = 1.01;
inline constexpr std::size_t leastEssPerChain = 100;

/// Which figures of one quantity give reason to distrust it. A constant gives none, however few its draws.
struct Doubts {
  bool notFinite = false;
  bool rHat = false;
  bool essBulk = false;
  bool essTail = false;

  [[nodiscard]] bool any() const { return notFinite || rHat || essBulk || essTail; }
};

Doubts doubtsAbout(const Estimates& estimates, std::size_t chains);

}  // namespace credence::stats
