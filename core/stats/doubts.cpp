#include "core/stats/doubts.h"

#include <cmath>

namespace credence::stats {

Doubts doubtsAbout(const Estimates& estimates, std::size_t chains) {
  if (estimates.isConstant) return {};
  const auto leastEss = static_cast<double>(leastEssPerChain * chains);
  return {.notFinite = !std::isfinite(estimates.mean),
          .rHat = estimates.rHat > highestGoodRHat,
          .essBulk = estimates.essBulk < leastEss,
          .essTail = estimates.essTail < leastEss};
}

}  // namespace credence::stats
