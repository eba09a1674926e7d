// The block of a product that fits the registers, from which all dense kernels are built. Included once per
// Highway target.

#if defined(CREDENCE_OPS_DENSE_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_OPS_DENSE_TILE_INL_H
#undef CREDENCE_OPS_DENSE_TILE_INL_H
#else
#define CREDENCE_OPS_DENSE_TILE_INL_H
#endif

#include <algorithm>
#include <array>
#include <utility>

#include "core/ops/kernels/dense.h"
#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::dense::HWY_NAMESPACE {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

/// A tile, its 3 factors and one broadcast fit the 16 registers of AVX2, or the 32 of AVX-512.
inline constexpr std::size_t tileRows = laneCount == 8 ? 8 : 4;
inline constexpr std::size_t tilePacks = 3;
inline constexpr std::size_t tileColumns = tilePacks * laneCount;

/// These two touch nothing past `count` values.
HWY_INLINE Pack loadUpTo(const double* from, std::size_t count) {
  return count >= laneCount ? load(from) : loadFirst(from, count);
}

HWY_INLINE void storeUpTo(Pack pack, std::size_t count, double* to) {
  count >= laneCount ? store(pack, to) : storeFirst(pack, count, to);
}

/// A few rows of a matrix, which may run backwards.
struct Strip {
  const double* data;
  std::ptrdiff_t rowStride;
  std::ptrdiff_t columnStride;
};

HWY_INLINE Strip stripOf(Input matrix) {
  return {matrix.data, static_cast<std::ptrdiff_t>(matrix.rowStride),
          static_cast<std::ptrdiff_t>(matrix.columnStride)};
}

template <int Rows, int Packs>
struct Tile {
  /// a b, where the rows of b are contiguous.
  HWY_INLINE Tile(Strip a, Input b, std::size_t depth) {
    const double* left = a.data;
    const double* right = b.data;
    for (; depth > 0; --depth, left += a.columnStride, right += b.rowStride) {
      Pack factors[Packs];
#pragma GCC unroll 3
      for (int j = 0; j < Packs; ++j) factors[j] = load(right + j * laneCount);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const Pack entry = left[i * a.rowStride];
#pragma GCC unroll 3
        for (int j = 0; j < Packs; ++j) sums[i][j] = mulAdd(entry, factors[j], sums[i][j]);
      }
    }
  }

  /// Takes `factor` times itself, plus these rows if there are any. The last pack has `rest` values.
  HWY_INLINE void scaleAndAdd(Pack factor, const double* rows, std::ptrdiff_t stride, std::size_t rest) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < Packs; ++j) {
        const Pack old = rows == nullptr
                             ? Pack()
                             : loadUpTo(rows + i * stride + j * laneCount, j + 1 < Packs ? laneCount : rest);
        sums[i][j] = mulAdd(factor, sums[i][j], old);
      }
    }
  }

  HWY_INLINE void write(double* rows, std::ptrdiff_t stride, std::size_t rest) const {
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < Packs; ++j)
        storeUpTo(sums[i][j], j + 1 < Packs ? laneCount : rest, rows + i * stride + j * laneCount);
    }
  }

  Pack sums[Rows][Packs]{};
};

/// The instance of a kernel for a tile of this shape.
template <template <int, int> class Kernel>
HWY_INLINE auto kernelFor(std::size_t rows, std::size_t columns) {
  static constexpr auto table = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{&Kernel<I / tilePacks + 1, I % tilePacks + 1>::run...};
  }(std::make_integer_sequence<int, tileRows * tilePacks>());
  return table[(rows - 1) * tilePacks + (columns - 1) / laneCount];
}

/// Of at most a pack each way.
HWY_INLINE void transposeBlock(Input from, std::size_t rows, std::size_t columns, Output to) {
  Pack packs[laneCount];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < laneCount; ++i)
    packs[i] = i < rows ? loadUpTo(from.data + i * from.rowStride, columns) : Pack();
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 3
  for (std::size_t step = 1; step < laneCount; step *= 2) {
    Pack next[laneCount];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < laneCount / 2; ++i) {
      next[i] = hn::ConcatEven(Tag(), packs[2 * i + 1].raw, packs[2 * i].raw);
      next[i + laneCount / 2] = hn::ConcatOdd(Tag(), packs[2 * i + 1].raw, packs[2 * i].raw);
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < laneCount; ++i) packs[i] = next[i];
  }
#endif
#pragma GCC unroll 8
  for (std::size_t j = 0; j < laneCount; ++j) {
    if (j < columns) storeUpTo(packs[j], rows, to.data + j * to.rowStride);
  }
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace credence::ops::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
