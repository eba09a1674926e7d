// The matrix product, which does most of the work of the other dense kernels too.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/dense_product.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/dense.h"
#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::dense::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

/// A tile of 4 rows by 3 packs, its 3 factors and one broadcast fill the 16 registers of AVX2.
constexpr std::size_t tileRows = 4;
constexpr std::size_t tilePacks = 3;
/// A panel of b this deep stays in the L1 cache, and this many rows of a in L2.
constexpr std::size_t panelDepth = 192;
constexpr std::size_t blockRows = 160;

HWY_INLINE void addMasked(Pack pack, std::size_t count, double* to) {
  store(load(to) + (count >= laneCount ? pack : zeroUnless(firstLanes(count), pack)), to);
}

template <std::size_t Rows, std::size_t Packs>
HWY_INLINE void addTile(Output result, double factor, Input a, Input panel, std::size_t depth,
                        std::size_t columns) {
  Pack sums[Rows][Packs];
  const double* left = a.data;
  const double* right = panel.data;
  for (std::size_t k = 0; k < depth; ++k, left += a.columnStride, right += panel.rowStride) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Rows; ++i) {
      const Pack entry = left[i * a.rowStride];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Packs; ++j)
        sums[i][j] = mulAdd(entry, load(right + j * laneCount), sums[i][j]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Packs; ++j)
      addMasked(factor * sums[i][j], columns - j * laneCount,
                result.data + i * result.rowStride + j * laneCount);
  }
}

template <std::size_t Packs>
void addPanel(Output result, double factor, Input a, Input b, Sizes sizes) {
  constexpr std::size_t width = Packs * laneCount;
  HWY_ALIGN double copy[panelDepth * width];
  // Rows far apart would evict each other.
  if (b.columnStride != 1 || (sizes.rows > 2 * tileRows && b.rowStride > 64)) {
    for (std::size_t k = 0; k < sizes.inner; ++k) {
      const double* from = b.data + k * b.rowStride;
      for (std::size_t j = 0; j < width; j += laneCount)
        store(b.columnStride == 1 ? load(from + j) : Pack(), copy + k * width + j);
      for (std::size_t j = 0; b.columnStride != 1 && j < sizes.columns; ++j)
        copy[k * width + j] = from[j * b.columnStride];
    }
    b = {copy, width};
  }
  std::size_t row = 0;
  for (; row + tileRows <= sizes.rows; row += tileRows)
    addTile<tileRows, Packs>(result.from(row, 0), factor, a.from(row, 0), b, sizes.inner, sizes.columns);
  for (; row < sizes.rows; ++row)
    addTile<1, Packs>(result.from(row, 0), factor, a.from(row, 0), b, sizes.inner, sizes.columns);
}

/// For a vector b, where it and the rows of a are contiguous.
void addDots(Output result, double factor, Input a, const double* b, Sizes sizes) {
  const std::size_t whole = sizes.inner / laneCount * laneCount;
  const Mask rest = firstLanes(sizes.inner - whole);
  for (std::size_t row = 0; row < sizes.rows; ++row) {
    const double* left = a.data + row * a.rowStride;
    Pack even = zeroUnless(rest, load(left + whole) * load(b + whole));
    Pack odd;
    std::size_t k = 0;
    for (; k + 2 * laneCount <= whole; k += 2 * laneCount) {
      even = mulAdd(load(left + k), load(b + k), even);
      odd = mulAdd(load(left + k + laneCount), load(b + k + laneCount), odd);
    }
    if (k < whole) odd = mulAdd(load(left + k), load(b + k), odd);
    result(row, 0) += factor * sumOfLanes(even + odd);
  }
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void runProduct(Output result, double factor, Input a, Input b, Sizes sizes) {
  if (sizes.columns == 1 && a.columnStride == 1 && b.rowStride == 1)
    return addDots(result, factor, a, b.data, sizes);
  if (sizes.columns == 1 && sizes.rows > 1 && result.rowStride == 1 && a.rowStride == 1)
    return runProduct({result.data, sizes.rows}, factor, b.transposed(), a.transposed(),
                      {1, sizes.inner, sizes.rows});
  if (sizes.rows == 1 && sizes.inner > 1 && a.columnStride == 1 && b.rowStride == 1)
    return addDots({result.data, 1}, factor, b.transposed(), a.data, {sizes.columns, sizes.inner, 1});

  for (std::size_t k = 0; k < sizes.inner; k += panelDepth) {
    for (std::size_t row = 0; row < sizes.rows; row += blockRows) {
      for (std::size_t column = 0; column < sizes.columns; column += tilePacks * laneCount) {
        const Sizes part{std::min(blockRows, sizes.rows - row), std::min(panelDepth, sizes.inner - k),
                         std::min(tilePacks * laneCount, sizes.columns - column)};
        const auto add = part.columns > 2 * laneCount ? addPanel<3>
                         : part.columns > laneCount   ? addPanel<2>
                                                      : addPanel<1>;
        add(result.from(row, column), factor, a.from(row, k), b.from(k, column), part);
      }
    }
  }
}

}  // namespace credence::ops::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops::dense {

void addProduct(Output result, double factor, Input a, Input b, Sizes sizes) {
  CREDENCE_DISPATCH(runProduct)(result, factor, a, b, sizes);
}

}  // namespace credence::ops::dense
#endif
