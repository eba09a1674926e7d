#pragma once

#include <nlohmann/json.hpp>

#include "core/sweep/spec/spec.h"

namespace credence::sweep {

/// The first of Sobol's points, from a trial's own on, that is no repeat. Empty if none is found.
template <class IsRepeat>
std::optional<Json> freshConfig(const Spec& spec, std::uint64_t index, const IsRepeat& isRepeat) {
  constexpr std::uint64_t mostTried = 256;
  const std::uint64_t gridPoints = spec.parts().front().samples.back().space->points;
  for (std::uint64_t skipped = 0; skipped < mostTried; ++skipped) {
    if (Json config = spec.evenConfig(index + skipped * gridPoints); !isRepeat(config)) return config;
  }
  return std::nullopt;
}

}  // namespace credence::sweep
