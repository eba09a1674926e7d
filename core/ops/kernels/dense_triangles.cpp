#include "core/ops/kernels/dense_triangles.h"

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/dense_triangles.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/dense_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::dense::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

/// Some rows of a triangular system, in the order in which they are solved.
struct Substitution {
  Strip side;  ///< Their coefficients for the `depth` rows that are known.
  Input known;
  std::size_t depth;
  Strip corner;            ///< Those for each other.
  const double* inverses;  ///< Of its diagonal.
  double* rows;
  std::ptrdiff_t stride;
};

template <int Rows, int Packs>
struct SubstitutionTile {
  static void run(const Substitution& system, std::size_t first, std::size_t columns) {
    const std::size_t rest = columns - (Packs - 1) * laneCount;
    const Strip corner = system.corner;
    Tile<Rows, Packs> tile(system.side, {system.known.data + first, system.known.rowStride}, system.depth);
    tile.scaleAndAdd(-1.0, system.rows + first, system.stride, rest);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 3
      for (Pack& sum : tile.sums[i]) sum = sum * system.inverses[i];
#pragma GCC unroll 8
      for (int k = i + 1; k < Rows; ++k) {
        const Pack entry = corner.data[k * corner.rowStride + i * corner.columnStride];
#pragma GCC unroll 3
        for (int j = 0; j < Packs; ++j)
          tile.sums[k][j] = hn::NegMulAdd(entry.raw, tile.sums[i][j].raw, tile.sums[k][j].raw);
      }
    }
    tile.write(system.rows + first, system.stride, rest);
  }
};

/// Solves for the `count` rows of `right` from `first` on, given all that a lower or upper triangle puts
/// before them. The inverses of their diagonal are in the order of solving.
void substitute(Input matrix, bool isLower, std::size_t n, std::size_t first, std::size_t count,
                const double* inverses, Output right, std::size_t columns) {
  const std::size_t start = isLower ? first : first + count - 1;
  const std::size_t depth = isLower ? first : n - first - count;
  const std::size_t known = isLower || depth == 0 ? 0 : first + count;
  const std::ptrdiff_t sign = isLower ? 1 : -1;
  const Strip side = stripOf(matrix.from(start, known));
  const Substitution system{{side.data, sign * side.rowStride, side.columnStride},
                            right.from(known, 0).read(),
                            depth,
                            {matrix.from(start, start).data, sign * side.rowStride, sign * side.columnStride},
                            inverses,
                            &right(start, 0),
                            sign * static_cast<std::ptrdiff_t>(right.rowStride)};
  for (std::size_t column = 0; column < columns; column += tileColumns) {
    const std::size_t width = std::min(tileColumns, columns - column);
    kernelFor<SubstitutionTile>(count, width)(system, column, width);
  }
}

void solve(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns) {
  double inverses[tileRows];
  for (std::size_t done = 0; done < n; done += tileRows) {
    const std::size_t count = std::min(tileRows, n - done);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = isLower(triangle) ? done + i : n - 1 - done - i;
      inverses[i] = isUnit(triangle) ? 1 : 1 / matrix(row, row);
    }
    substitute(matrix, isLower(triangle), n, isLower(triangle) ? done : n - done - count, count, inverses,
               right, columns);
  }
}

/// A block on the diagonal, in scalars.
template <int Size>
struct FactorCorner {
  /// Each pivot waits only for the division before it, and not for its root.
  static bool run(Output corner, double* inverses) {
    double upper[Size][Size];
#pragma GCC unroll 8
    for (int i = 0; i < Size; ++i) {
#pragma GCC unroll 8
      for (int j = i; j < Size; ++j) upper[i][j] = corner(i, j);
    }
#pragma GCC unroll 8
    for (int i = 0; i < Size; ++i) {
      if (!(upper[i][i] > 0)) return false;
#pragma GCC unroll 8
      for (int k = i + 1; k < Size; ++k) {
        const double share = upper[i][k] / upper[i][i];
#pragma GCC unroll 8
        for (int j = k; j < Size; ++j) upper[k][j] -= share * upper[i][j];
      }
      const double inverse = inverses[i] = 1 / (corner(i, i) = std::sqrt(upper[i][i]));
#pragma GCC unroll 8
      for (int j = i + 1; j < Size; ++j) corner(i, j) = upper[i][j] * inverse;
    }
    return true;
  }
};

template <int Size>
struct AdjointCorner {
  static void run(Input upper, Output corner, const double* inverses) {
    double found[Size][Size];
#pragma GCC unroll 8
    for (int i = Size - 1; i >= 0; --i) {
#pragma GCC unroll 8
      for (int j = Size - 1; j >= i; --j) {
        double rest = corner(i, j);
#pragma GCC unroll 8
        for (int k = Size - 1; k > i; --k) rest -= upper(i, k) * found[k][j];
        corner(i, j) = corner(j, i) = found[i][j] = found[j][i] = rest * inverses[Size - 1 - i];
      }
    }
  }
};

template <int Size, int /*Packs*/>
using FactorCornerOf = FactorCorner<Size>;
template <int Size, int /*Packs*/>
using AdjointCornerOf = AdjointCorner<Size>;

bool factorise(Output matrix, std::size_t n) {
  double inverses[tileRows];
  for (std::size_t row = 0; row < n; row += tileRows) {
    const std::size_t count = std::min(tileRows, n - row);
    const Input above = matrix.from(0, row).read();
    if (row > 0) addProduct(matrix.from(row, row), -1, above.transposed(), above, {count, row, count});
    if (!kernelFor<FactorCornerOf>(count, 1)(matrix.from(row, row), inverses)) return false;
    if (row + count < n)
      substitute(matrix.read().transposed(), true, n, row, count, inverses, matrix.from(0, row + count),
                 n - row - count);
  }
  return true;
}

void factoriseAdjoint(Input upper, Output work, std::size_t n) {
  double inverses[tileRows];
  for (std::size_t end = n; end > 0;) {
    const std::size_t row = (end - 1) / tileRows * tileRows;
    const std::size_t count = end - row;
    for (std::size_t i = 0; i < count; ++i) inverses[i] = 1 / upper(end - 1 - i, end - 1 - i);
    if (end < n) {
      substitute(upper, false, n, row, count, inverses, work.from(0, end), n - end);
      transpose(work.from(row, end).read(), count, n - end, work.from(end, row));
      addProduct(work.from(row, row), -1, upper.from(row, end), work.from(end, row).read(),
                 {count, n - end, count});
    }
    kernelFor<AdjointCornerOf>(count, 1)(upper.from(row, row), work.from(row, row), inverses);
    end = row;
  }
}

void clearLower(Output matrix, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; j += laneCount)
      store(zeroWhere(firstLanes(i - j), load(&matrix(i, j))), &matrix(i, j));
  }
}

/// Rows start on a whole pack, so that later loads find them as they were stored.
void unpack(const double* packed, std::size_t n, Output matrix) {
  for (std::size_t i = 0; i < n; packed += n - ++i) {
    for (std::size_t j = i / laneCount * laneCount; j < n; j += laneCount)
      store(load(packed + j), &matrix(i, j));
  }
}

void addPacked(Input matrix, std::size_t n, double* packed) {
  for (std::size_t i = 0; i < n; packed += n - i++) {
    const double* row = matrix.from(i, i).data;
    std::size_t j = 1;
    packed[0] += 0.5 * row[0];
    for (; j + laneCount <= n - i; j += laneCount) store(load(packed + j) + load(row + j), packed + j);
    for (; j < n - i; ++j) packed[j] += row[j];
  }
}

void transposeUpper(Input matrix, std::size_t n, Output lower) {
  for (std::size_t i = 0; i < n; i += laneCount)
    transpose(matrix.from(0, i), std::min(i + laneCount, n), std::min(laneCount, n - i), lower.from(i, 0));
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = i + 1; j < n; j += laneCount) storeUpTo(0.0, n - j, &lower(i, j));
  }
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

TriangleKernels makeTriangleKernels() {
  return {solve, factorise, factoriseAdjoint, clearLower, unpack, addPacked, transposeUpper};
}

}  // namespace credence::ops::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops::dense {

const TriangleKernels& triangleKernels() {
  static const TriangleKernels kernels = CREDENCE_DISPATCH(makeTriangleKernels)();
  return kernels;
}

}  // namespace credence::ops::dense
#endif
