#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/trace/approximation.h"
#include "core/trace/selection.h"

namespace credence::stats {

inline constexpr double lowestGoodBfmi = 0.3;

/// What a sampler's own statistics say. Whatever the trace does not record is empty.
struct SamplerChecks {
  struct ChainEnergy {
    std::int64_t chainId;
    double bfmi;
  };

  std::size_t transitions = 0;  ///< Over all chains.
  std::optional<std::size_t> divergences{};
  std::optional<std::size_t> atMaxDepth{};
  std::optional<int> maxDepth{};
  bool isMaxDepthAssumed = false;  ///< The trace names no limit, and its deepest trees have the usual one.
  std::vector<ChainEnergy> energies{};
  /// If a chain starts far below the log density that it settles at, the draws to drop from the start of
  /// each.
  std::size_t neededBurn = 0;
  std::optional<trace::Approximation> approximation{};  ///< With this, there was no sampler.
};

/// The mean squared change of the energy from draw to draw, over its variance. NaN for a constant.
double bfmi(std::span<const double> energy);

/// Looks at every draw after the burn-in, up to the end of the shortest chain, so thinning hides nothing.
SamplerChecks checkSampler(const trace::Trace& trace, const trace::Selection& selection = {});

}  // namespace credence::stats
