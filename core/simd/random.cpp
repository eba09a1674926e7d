#include "core/simd/random.h"

#include <cmath>

#include "core/simd/lane_random.h"

namespace credence::simd {
namespace {

constexpr std::uint64_t splitMixStep = 0x9e3779b97f4a7c15U;

std::uint64_t splitMix(std::uint64_t& counter) {
  std::uint64_t mixed = counter += splitMixStep;
  mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9U;
  mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
  return mixed ^ (mixed >> 31U);
}

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream) {
  for (std::uint64_t& word : state_) word = splitMix(seed);
  for (std::uint64_t i = 0; i < stream; ++i) jump();
}

// Leva's ratio of uniforms (1992). Unlike the polar method it keeps no spare draw, which would be
// more state to checkpoint.
double Random::normal() {
  while (true) {
    const double u = uniform();
    const double v = 1.7156 * (uniform() - 0.5);
    const double x = u - 0.449871;
    const double y = std::abs(v) + 0.386595;
    const double squeeze = x * x + y * (0.19600 * y - 0.25472 * x);
    if (squeeze < 0.27597 || (squeeze <= 0.27846 && v * v <= -4 * std::log(u) * u * u)) return v / u;
  }
}

void Random::jump() {
  constexpr State polynomial{0x180ec6d33cfd0abaU, 0xd5a61266f0c9392cU, 0xa9582618e03fc9aaU,
                             0x39abdc4529b1661cU};
  State jumped{};
  for (const std::uint64_t word : polynomial) {
    for (unsigned bit = 0; bit < 64; ++bit) {
      if (((word >> bit) & 1U) != 0) {
        for (std::size_t i = 0; i < jumped.size(); ++i) jumped[i] ^= state_[i];
      }
      bits();
    }
  }
  state_ = jumped;
}

// With a period of 2^256, streams that start at unrelated states never meet in practice.
LaneRandom::LaneRandom(std::uint64_t seed, std::uint64_t stream) {
  std::uint64_t counter = splitMix(seed) + stream * words.size() * lanes * splitMixStep;
  for (auto& word : words) {
    for (std::uint64_t& ofLane : word) ofLane = splitMix(counter);
  }
}

LaneRandom::LaneRandom(Random& parent) {
  for (auto& word : words) {
    std::uint64_t counter = parent.bits();
    for (std::uint64_t& ofLane : word) ofLane = splitMix(counter);
  }
}

Random LaneRandom::lane(std::size_t index) const {
  return Random(Random::State{words[0][index], words[1][index], words[2][index], words[3][index]});
}

}  // namespace credence::simd
