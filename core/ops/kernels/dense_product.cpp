// The matrix product, which does most of the work of the other dense kernels too, and the transpose.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/dense_product.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/dense_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::dense::HWY_NAMESPACE {

void transposeAll(Input from, std::size_t rows, std::size_t columns, Output to) {
  if (rows * columns < 48) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) to(j, i) = from.data[i * from.rowStride + j];
    }
    return;
  }
  for (std::size_t j = 0; j < columns; j += laneCount) {
    for (std::size_t i = 0; i < rows; i += laneCount) {
      if (i + laneCount <= rows && j + laneCount <= columns) {
        transposeBlock(from.from(i, j), laneCount, laneCount, to.from(j, i));
      } else {
        transposeBlock(from.from(i, j), rows - i, columns - j, to.from(j, i));
      }
    }
  }
}

namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

/// A strip of a this deep stays in the L1 cache, and a block of b this wide in L2.
constexpr std::size_t blockDepth = 256;
constexpr std::size_t blockColumns = 10 * tileColumns;
/// A thread takes so many rows at a time, beside which packing its block of b costs little.
constexpr std::size_t blockRows = 512;

template <int Rows, int Packs>
struct ProductTile {
  static void run(const Product& product) {
    const Output result = product.result;
    const auto stride = static_cast<std::ptrdiff_t>(result.rowStride);
    const std::size_t rest = product.sizes.columns - (Packs - 1) * laneCount;
    Tile<Rows, Packs> tile(stripOf(product.a), product.b, product.sizes.inner);
    tile.scaleAndAdd(product.factor, product.adds ? result.data : nullptr, stride, rest);
    tile.write(result.data, stride, rest);
  }
};

/// Copies b into panels as wide as a tile, one after another.
const double* packed(Input b, std::size_t depth, std::size_t columns) {
  thread_local Memory memory;
  double* panels = memory.atLeast(depth * (columns + tileColumns));
  for (std::size_t k = 0; b.columnStride == 1 && k < depth; ++k) {
    for (std::size_t j = 0; j < columns; j += tileColumns) {
      for (std::size_t lane = 0; lane < tileColumns && j + lane < columns; lane += laneCount)
        store(load(b.from(k, j + lane).data), panels + j * depth + k * tileColumns + lane);
    }
  }
  for (std::size_t j = 0; b.columnStride != 1 && j < columns; j += tileColumns)
    transposeAll(b.from(0, j).transposed(), std::min(tileColumns, columns - j), depth,
                 {panels + j * depth, tileColumns});
  return panels;
}

/// The next of the nearly equal parts, of at most `most`, in which the rest is taken.
HWY_INLINE std::size_t nextPart(std::size_t rest, std::size_t most) {
  return rest <= most ? rest : rest < 2 * most ? (rest + 1) / 2 : most;
}

void runBlock(const Product& block) {
  const auto [rows, depth, columns] = block.sizes;
  // Rows far apart would evict each other.
  const bool packs = block.b.columnStride != 1 || (rows > 4 * tileRows && block.b.rowStride > 64);
  const bool packsStrips = block.a.rowStride == 1 && block.a.columnStride > 64 && columns > 2 * tileColumns;
  const double* panels = packs ? packed(block.b, depth, columns) : nullptr;
  HWY_ALIGN double strip[blockDepth * tileRows];
  Product tile = block;
  for (std::size_t row = 0; row < rows; row += tile.sizes.rows) {
    tile.sizes.rows = nextPart(rows - row, tileRows);
    tile.a = block.a.from(row, 0);
    if (packsStrips) {
      for (std::size_t k = 0; k < depth; ++k) {
        for (std::size_t i = 0; i < tile.sizes.rows; i += laneCount)
          store(load(tile.a.from(i, k).data), strip + k * tileRows + i);
      }
      tile.a = {strip, 1, tileRows};
    }
    for (std::size_t column = 0; column < columns; column += tileColumns) {
      tile.sizes.columns = std::min(tileColumns, columns - column);
      tile.result = block.result.from(row, column);
      tile.b = packs ? Input{panels + column * depth, tileColumns} : block.b.from(0, column);
      kernelFor<ProductTile>(tile.sizes.rows, tile.sizes.columns)(tile);
    }
  }
}

void runPart(const Product& product, std::size_t row, std::size_t column) {
  Product block = product;
  block.result = product.result.from(row, column);
  block.sizes.rows = std::min(blockRows, product.sizes.rows - row);
  block.sizes.columns = std::min(blockColumns, product.sizes.columns - column);
  for (std::size_t k = 0; k < product.sizes.inner; k += block.sizes.inner, block.adds = true) {
    block.sizes.inner = nextPart(product.sizes.inner - k, blockDepth);
    block.a = product.a.from(row, k);
    block.b = product.b.from(k, column);
    runBlock(block);
  }
}

/// For a vector b, where it and the rows of a are contiguous.
template <std::size_t Rows>
HWY_INLINE void runDots(const Product& product, std::size_t first) {
  const std::size_t whole = product.sizes.inner / laneCount * laneCount;
  const Mask rest = firstLanes(product.sizes.inner - whole);
  const Input a = product.a.from(first, 0);
  const double* b = product.b.data;
  Pack sums[Rows];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Rows; ++i)
    sums[i] = zeroUnless(rest, load(a.data + i * a.rowStride + whole) * load(b + whole));
  for (std::size_t k = 0; k < whole; k += laneCount) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Rows; ++i)
      sums[i] = mulAdd(load(a.data + i * a.rowStride + k), load(b + k), sums[i]);
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Rows; ++i) {
    double& result = product.result(first + i, 0);
    result = product.factor * sumOfLanes(sums[i]) + (product.adds ? result : 0);
  }
}

/// By way of b' a', for so few rows that transposing the result costs less than transposing b.
void runTurned(const Product& product) {
  const auto [rows, inner, columns] = product.sizes;
  thread_local Memory memory;
  const Output turned{memory.atLeast(columns * simd::padded(rows)), simd::padded(rows)};
  run({turned,
       product.factor,
       product.b.transposed(),
       product.a.transposed(),
       {columns, inner, rows},
       false});
  for (std::size_t i = 0; i < rows; ++i) {
    double* to = &product.result(i, 0);
    for (std::size_t j = 0; j < columns; ++j) to[j] = turned(j, i) + (product.adds ? to[j] : 0);
  }
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void runProduct(const Product& product) {
  const auto& [result, factor, a, b, sizes, adds] = product;
  if (sizes.rows == 0 || sizes.columns == 0) return;
  const bool suitsDots = a.columnStride == 1 && b.rowStride == 1;
  if (suitsDots && sizes.columns == 1) {
    std::size_t row = 0;
    for (; row + 4 <= sizes.rows; row += 4) runDots<4>(product, row);
    for (; row < sizes.rows; ++row) runDots<1>(product, row);
    return;
  }
  if (sizes.columns == 1 && sizes.rows > 1 && result.rowStride == 1 && a.rowStride == 1)
    return runProduct({{result.data, sizes.rows},
                       factor,
                       b.transposed(),
                       a.transposed(),
                       {1, sizes.inner, sizes.rows},
                       adds});
  if (sizes.rows == 1 && sizes.inner > 1 && suitsDots)
    return runProduct(
        {{result.data, 1}, factor, b.transposed(), a.transposed(), {sizes.columns, sizes.inner, 1}, adds});
  if (b.columnStride != 1 && sizes.rows <= 16 && std::min(sizes.inner, sizes.columns) >= 64)
    return runTurned(product);
  if (sizes.rows <= tileRows && sizes.columns <= tileColumns && b.columnStride == 1)
    return kernelFor<ProductTile>(sizes.rows, sizes.columns)(product);

  const std::size_t across = (sizes.columns + blockColumns - 1) / blockColumns;
  const auto runOne = [&](std::size_t i) {
    runPart(product, i / across * blockRows, i % across * blockColumns);
  };
  share((sizes.rows + blockRows - 1) / blockRows * across, sizes, runOne);
}

}  // namespace credence::ops::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops::dense {

void run(const Product& product) {
  static const auto kernel = CREDENCE_DISPATCH(runProduct);
  kernel(product);
}

void transpose(Input from, std::size_t rows, std::size_t columns, Output to) {
  static const auto kernel = CREDENCE_DISPATCH(transposeAll);
  kernel(from, rows, columns, to);
}

}  // namespace credence::ops::dense
#endif
