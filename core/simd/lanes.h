#pragma once

#include <cstddef>
#include <string_view>

namespace credence::simd {

/// No instruction set has wider packs. Kernels read and write whole packs, so every buffer that they see is
/// followed by this many spare values.
inline constexpr std::size_t maxLanes = 8;

constexpr std::size_t padded(std::size_t count) {
  return (count + maxLanes - 1) / maxLanes * maxLanes;
}

// The kernels use the best instruction set that the CPU has, up to the one that the environment names as
// CREDENCE_SIMD=avx2 or baseline.

/// With FMA and BMI2. True under AVX-512 too.
bool usesAvx2();
/// Its F, CD, VL, DQ and BW parts.
bool usesAvx512();
std::string_view instructionSet();

}  // namespace credence::simd
