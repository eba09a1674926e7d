#include "core/simd/targets.h"

#include <hwy/targets.h>

#include <cstdlib>

namespace credence::simd {
namespace {

bool hasAvx2() {
#if HWY_TARGETS & HWY_AVX2
  __builtin_cpu_init();
  // Highway's target also names F16C, which came before AVX2 in every line of processors.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
#else
  return false;
#endif
}

}  // namespace

bool usesAvx2() {
  static const bool uses = [] {
    const char* wish = std::getenv("CREDENCE_SIMD");  // NOLINT(concurrency-mt-unsafe): nothing sets it
    return (wish == nullptr || std::string_view(wish) != "baseline") && hasAvx2();
  }();
  return uses;
}

std::string_view instructionSet() {
  return hwy::TargetName(usesAvx2() ? HWY_AVX2 : HWY_STATIC_TARGET);
}

}  // namespace credence::simd
