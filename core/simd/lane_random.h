#pragma once

#include <cstddef>

#include "core/simd/random.h"

namespace credence::simd {

/// Four xoshiro256++ streams that advance together, so that one instruction serves them all. There are four
/// on every instruction set, and value i of a batch comes from lane i mod 4.
struct LaneRandom {
  static constexpr std::size_t lanes = 4;

  /// Each stream of a seed has its own states. Takes the same time for any `stream`.
  explicit LaneRandom(std::uint64_t seed, std::uint64_t stream = 0);
  /// Seeded by draws from `parent`, which thus remains all the state that a checkpoint needs.
  explicit LaneRandom(Random& parent);

  /// The stream of one lane, from where it is now.
  [[nodiscard]] Random lane(std::size_t index) const;

  std::array<std::array<std::uint64_t, lanes>, 4> words{};  ///< By word of the state, then by lane.
};

}  // namespace credence::simd
