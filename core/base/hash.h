#pragma once

#include <bit>
#include <cstdint>

namespace credence {

/// Adds a word to a hash for a table in memory. Its high bits are the good ones.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15U;
}

}  // namespace credence
