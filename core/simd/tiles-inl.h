// What the batch samplers are built from: short runs of values that stay in the L1 cache, formulas over them,
// and the bookkeeping of rejection. Included once per Highway target.

#if defined(CREDENCE_SIMD_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_TILES_INL_H
#undef CREDENCE_SIMD_TILES_INL_H
#else
#define CREDENCE_SIMD_TILES_INL_H
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

inline constexpr std::size_t tileLength = 512;

/// Scratch for up to tileLength values, and the spare ones that whole packs touch.
struct Tile {
  HWY_ALIGN double values[tileLength + 2 * maxLanes];
};

/// A run of values to read, or one pack of copies that stands for all of them.
struct Run {
  const double* values;
  std::size_t mask = ~std::size_t{0};

  [[nodiscard]] HWY_INLINE bool varies() const { return mask != 0; }
  [[nodiscard]] HWY_INLINE Pack at(std::size_t i) const { return load(values + (i & mask)); }
};

template <class Formula, class... Runs>
HWY_INLINE Run mapInto(double* results, std::size_t count, Formula formula, Runs... runs) {
  for (std::size_t i = 0; i < count; i += laneCount) store(formula(runs.at(i)...), results + i);
  return {results};
}

/// A formula of parameters. It is worked out once if none of them varies.
template <class Formula, class... Runs>
HWY_INLINE Run hoist(Tile& results, std::size_t count, Formula formula, Runs... runs) {
  const std::size_t mask = (runs.mask | ...);
  return {mapInto(results.values, mask != 0 ? count : 1, formula, runs...).values, mask};
}

HWY_INLINE bool allAtLeast(Run run, std::size_t count, double bound) {
  if (!run.varies()) return *run.values >= bound;
  for (std::size_t i = 0; i < count; i += laneCount) {
    if (!all(run.at(i) >= bound || !firstLanes(count - i))) return false;
  }
  return true;
}

/// The positions in a tile that hold NaN, with which a sampler's stage says that it has no answer yet.
class Undecided {
public:
  HWY_NOINLINE Undecided(const double* values, std::size_t count) {
    // A word of flags at a time costs one mispredicted branch for all its values.
    constexpr std::size_t wordLength = 64;
    std::size_t found = 0;
    for (std::size_t first = 0; first < count; first += wordLength) {
      const std::size_t length = std::min(wordLength, count - first);
      std::uint64_t word = 0;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < length; i += laneCount) {
        std::uint8_t flags[8];
        hn::StoreMaskBits(Tag(), isNan(load(values + first + i)).raw, flags);
        word |= std::uint64_t{flags[0]} << i;
      }
      word &= ~std::uint64_t{0} >> (wordLength - length);
      for (; word != 0; word &= word - 1)
        positions_[found++] = static_cast<std::uint32_t>(first + std::countr_zero(word));
    }
    count_ = found;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t operator[](std::size_t i) const { return positions_[i]; }

  /// The values at these positions, side by side.
  HWY_INLINE Run gather(Run run, Tile& into) const {
    if (!run.varies()) return run;
    for (std::size_t i = 0; i < count_; ++i) into.values[i] = run.values[positions_[i]];
    store(1.0, into.values + count_);
    return {into.values};
  }

  /// Puts an answer at each position, and keeps those whose answer is NaN again.
  HWY_INLINE void settle(const Tile& answers, double* results) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      results[positions_[i]] = answers.values[i];
      positions_[kept] = positions_[i];
      kept += std::isnan(answers.values[i]) ? 1 : 0;
    }
    count_ = kept;
  }

private:
  std::uint32_t positions_[tileLength];
  std::size_t count_ = 0;
};

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
