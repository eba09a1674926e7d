#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace credence::simd {

/// A random stream: Blackman and Vigna's xoshiro256++. Its four words are all of its state.
class Random {
public:
  using State = std::array<std::uint64_t, 4>;

  /// Streams of one seed start 2^128 draws apart. Takes time proportional to `stream`.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);
  explicit Random(const State& state) : state_(state) {}

  [[nodiscard]] const State& state() const { return state_; }

  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  /// Uniform on the open interval (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }
  double normal();

private:
  void jump();

  State state_{};
};

}  // namespace credence::simd
