#include "core/simd/targets.h"

#include <hwy/targets.h>

#include <cstdlib>

namespace credence::simd {

std::string_view instructionSet() {
  static const std::string_view name = [] {
    const char* wish = std::getenv("CREDENCE_SIMD");  // NOLINT(concurrency-mt-unsafe): nothing sets it
    if (wish != nullptr && std::string_view(wish) == "baseline") hwy::DisableTargets(~HWY_STATIC_TARGET);
    return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  }();
  return name;
}

}  // namespace credence::simd
