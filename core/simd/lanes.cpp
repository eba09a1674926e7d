#include "core/simd/targets.h"

#include <hwy/targets.h>

#include <cstdlib>

namespace credence::simd {
namespace {

std::int64_t findTarget() {
#if HWY_TARGETS & HWY_AVX2
  const char* variable = std::getenv("CREDENCE_SIMD");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  const std::string_view wish = variable == nullptr ? "" : variable;
  __builtin_cpu_init();
  // Highway's target also names F16C, which came before AVX2 in every line of processors.
  const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                       __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                       __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
  const bool hasAvx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512bw");
  if (hasAvx2 && wish != "baseline") return hasAvx512 && wish != "avx2" ? HWY_AVX3 : HWY_AVX2;
#endif
  return HWY_STATIC_TARGET;
}

std::int64_t target() {
  static const std::int64_t found = findTarget();
  return found;
}

}  // namespace

bool usesAvx2() {
  return target() == HWY_AVX2 || usesAvx512();
}

bool usesAvx512() {
  return target() == HWY_AVX3;
}

std::string_view instructionSet() {
  return usesAvx512() ? "AVX-512" : hwy::TargetName(target());
}

}  // namespace credence::simd
