#pragma once

// Include before any Highway header. Each target costs a compilation of every kernel, so only those that
// can be tested are built: AVX2 on x86, and the compiler's baseline everywhere.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include "core/simd/lanes.h"
