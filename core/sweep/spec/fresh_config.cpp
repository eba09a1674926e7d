#include "core/sweep/spec/fresh_config.h"

#include <nlohmann/json.hpp>

namespace credence::sweep {

std::optional<Json> freshConfig(const Spec& spec, std::uint64_t index,
                                const std::function<bool(const Json&)>& isRepeat) {
  constexpr std::uint64_t mostTried = 256;
  const std::uint64_t gridPoints = spec.parts().front().samples.back().space->points;
  for (std::uint64_t skipped = 0; skipped < mostTried; ++skipped) {
    if (Json config = spec.evenConfig(index + skipped * gridPoints); !isRepeat(config)) return config;
  }
  return std::nullopt;
}

}  // namespace credence::sweep
