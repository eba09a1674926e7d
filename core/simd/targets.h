#pragma once

// Include before any Highway header. Each target costs a compilation of every kernel, so only those that
// can be tested are built: AVX2 on x86, and the compiler's baseline everywhere.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include "core/simd/lanes.h"

namespace credence::simd {

/// Whether the CPU has all that Highway's AVX2 target uses, and the environment does not forbid it.
bool usesAvx2();

/// `avx2` is null where that target is not built.
template <class Kernel, class Wider>
Kernel chooseKernel(Kernel baseline, Wider avx2) {
  const Kernel wider = avx2;
  return wider != nullptr && usesAvx2() ? wider : baseline;
}

}  // namespace credence::simd

// Highway's own dispatch lives in its shared library, which spends 5 ms on timing its clock when it is
// loaded. That is a fifth of a short run, so only its headers are used.
#define CREDENCE_DISPATCH(function) \
  (::credence::simd::chooseKernel(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function)))
