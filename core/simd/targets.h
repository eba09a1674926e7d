#pragma once

// Include before any Highway header. Each target costs a compilation of every kernel, so only those that can
// be tested are built, whatever -march says: AVX-512 and AVX2 on x86, and what every processor of its
// architecture has. A file whose rows are padded to four values defines CREDENCE_FOUR_LANES first.
#define CREDENCE_NARROW_TARGETS (HWY_AVX2 | HWY_SSE2 | HWY_BASELINE_NEON | HWY_BASELINE_SCALAR)
#ifdef CREDENCE_FOUR_LANES
#define HWY_DISABLED_TARGETS (~CREDENCE_NARROW_TARGETS)
#else
#define HWY_DISABLED_TARGETS (~(CREDENCE_NARROW_TARGETS | HWY_AVX3))
#endif

#include <hwy/detect_targets.h>

#ifndef HWY_SSE2  // Highway 1.0.3 has no such target, and falls back on plain numbers.
#define HWY_SSE2 0
#endif

#include "core/simd/lanes.h"

namespace credence::simd {

/// A kernel is null where its target is not built.
template <class Kernel, class Wider, class Widest>
Kernel chooseKernel(Kernel baseline, Wider avx2, Widest avx512) {
  const Kernel wider = avx2;
  const Kernel widest = avx512;
  if (widest != nullptr && usesAvx512()) return widest;
  return wider != nullptr && usesAvx2() ? wider : baseline;
}

}  // namespace credence::simd

// Highway's own dispatch lives in its shared library, which spends 5 ms on timing its clock when it is
// loaded. That is a fifth of a short run, so only its headers are used.
#define CREDENCE_DISPATCH(function)                                                          \
  (::credence::simd::chooseKernel(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), \
                                  HWY_CHOOSE_AVX3(function)))
