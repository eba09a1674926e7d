#pragma once

#include <cstddef>
#include <string_view>

namespace credence::simd {

/// No instruction set has wider packs. Kernels read and write whole packs, so every buffer that they see is
/// followed by this many spare values.
inline constexpr std::size_t maxLanes = 4;

constexpr std::size_t padded(std::size_t count) {
  return (count + maxLanes - 1) / maxLanes * maxLanes;
}

/// The name of the best instruction set that the CPU has, or of the baseline if the environment has
/// CREDENCE_SIMD=baseline.
std::string_view instructionSet();

}  // namespace credence::simd
