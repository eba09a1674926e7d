#include "core/ops/kernels/tiny.h"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/ops/kernels/dense.h"

#define CREDENCE_FOUR_LANES
#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/tiny.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace credence::ops::tiny::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using dense::Input;
using Row = double __attribute__((vector_size(largest * sizeof(double))));

/// Calls `step` with each index below `Count`, which the compiler then knows.
template <std::size_t Count, class Step>
HWY_INLINE void each(Step step) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Count; ++i) step(i);
}

template <std::size_t Count>
HWY_INLINE void read(Row& row, const double* from, std::size_t stride = 1) {
  row = Row{from[0], Count > 1 ? from[stride] : 0, Count > 2 ? from[2 * stride] : 0,
            Count > 3 ? from[3 * stride] : 0};
}

/// Each row of the result combines those of `right`, by the factors in a row of `left`.
template <std::size_t Inner, std::size_t Columns, bool Adds>
HWY_INLINE void combine(Input left, std::size_t rows, Input right, double* results) {
  Row terms[Inner];
  each<Inner>([&](std::size_t k) HWY_ATTR {
    read<Columns>(terms[k], right.data + k * right.rowStride, right.columnStride);
  });
  for (std::size_t i = 0; i < rows; ++i, results += Columns) {
    const double* factors = left.data + i * left.rowStride;
    Row total = factors[0] * terms[0];
    each<Inner - 1>([&](std::size_t k)
                        HWY_ATTR { total += factors[(k + 1) * left.columnStride] * terms[k + 1]; });
    if constexpr (Adds) {
      Row before;
      read<Columns>(before, results);
      total += before;
    }
    each<Columns>([&](std::size_t j) HWY_ATTR { results[j] = total[j]; });
  }
}

template <std::size_t Inner, std::size_t Columns>
[[gnu::flatten]] void product(KernelArguments x, double* results) {
  combine<Inner, Columns, false>({x[0].values, Inner}, x[0].size / Inner, {x[1].values, Columns}, results);
}

template <std::size_t Inner, std::size_t Columns>
[[gnu::flatten]] void productAdjoint(KernelArguments x, const double* adjoints) {
  const std::size_t rows = x[0].size / Inner;
  if (x[0].adjoints != nullptr)
    combine<Columns, Inner, true>({adjoints, Columns}, rows, {x[1].values, 1, Columns}, x[0].adjoints);
  if (x[1].adjoints == nullptr) return;
  Row totals[Inner];
  each<Inner>([&](std::size_t k) HWY_ATTR { read<Columns>(totals[k], x[1].adjoints + k * Columns); });
  for (std::size_t i = 0; i < rows; ++i) {
    Row adjoint;
    read<Columns>(adjoint, adjoints + i * Columns);
    each<Inner>([&](std::size_t k) HWY_ATTR { totals[k] += x[0].values[i * Inner + k] * adjoint; });
  }
  each<Inner>([&](std::size_t k) HWY_ATTR {
    each<Columns>([&](std::size_t j) HWY_ATTR { x[1].adjoints[k * Columns + j] = totals[k][j]; });
  });
}

template <std::size_t N>
void multiply(const Op& /*op*/, KernelArguments x, double* results) {
  static constexpr std::array byColumns{product<N, 1>, product<N, 2>, product<N, 3>, product<N, 4>};
  byColumns[x[1].size / N - 1](x, results);
}

template <std::size_t N>
void multiplyAdjoint(const Op& /*op*/, KernelArguments x, const double* /*results*/, const double* adjoints) {
  static constexpr std::array byColumns{productAdjoint<N, 1>, productAdjoint<N, 2>, productAdjoint<N, 3>,
                                        productAdjoint<N, 4>};
  byColumns[x[1].size / N - 1](x, adjoints);
}

/// Reads only that triangle.
template <std::size_t N, bool IsLower>
HWY_INLINE void substitute(Input matrix, const double* right, std::size_t columns, double* results) {
  const auto rowAt = [](std::size_t step) { return IsLower ? step : N - 1 - step; };
  double inverses[N];
  each<N>([&](std::size_t i) HWY_ATTR { inverses[i] = 1 / matrix(i, i); });
  for (std::size_t column = 0; column < columns; ++column) {
    double found[N];
    each<N>([&](std::size_t step) HWY_ATTR {
      const std::size_t i = rowAt(step);
      double rest = right[i * columns + column];
      each<N>([&](std::size_t k) HWY_ATTR {
        if (k < step) rest -= matrix(i, rowAt(k)) * found[k];
      });
      results[i * columns + column] = found[step] = rest * inverses[i];
    });
  }
}

template <std::size_t N>
[[gnu::flatten]] void solveTriangle(const double* lower, bool transposed, const double* right,
                                    std::size_t columns, double* results) {
  if (transposed) return substitute<N, false>({lower, 1, N}, right, columns, results);
  substitute<N, true>({lower, N}, right, columns, results);
}

/// Gaussian elimination with row swaps.
template <std::size_t N>
[[gnu::flatten]] void solveSquare(Input matrix, const double* right, std::size_t columns, double* results) {
  double upper[N * N];
  each<N>([&](std::size_t i)
              HWY_ATTR { each<N>([&](std::size_t j) HWY_ATTR { upper[i * N + j] = matrix(i, j); }); });
  double work[N * largest];
  each<N>([&](std::size_t i) HWY_ATTR {
    each<largest>([&](std::size_t j) HWY_ATTR {
      if (j < columns) work[i * columns + j] = right[i * columns + j];
    });
  });
  for (std::size_t k = 0; k + 1 < N; ++k) {
    std::size_t pivot = k;
    for (std::size_t i = k + 1; i < N; ++i) {
      if (std::abs(upper[i * N + k]) > std::abs(upper[pivot * N + k])) pivot = i;
    }
    for (std::size_t j = k; pivot != k && j < N; ++j) std::swap(upper[k * N + j], upper[pivot * N + j]);
    for (std::size_t j = 0; pivot != k && j < columns; ++j)
      std::swap(work[k * columns + j], work[pivot * columns + j]);
    for (std::size_t i = k + 1; i < N && upper[k * N + k] != 0; ++i) {
      const double factor = upper[i * N + k] / upper[k * N + k];
      for (std::size_t j = k + 1; j < N; ++j) upper[i * N + j] -= factor * upper[k * N + j];
      for (std::size_t j = 0; j < columns; ++j) work[i * columns + j] -= factor * work[k * columns + j];
    }
  }
  substitute<N, false>({upper, N}, work, columns, results);
}

/// Adds `work` to the adjoint of the right side, and takes left right' from that of the matrix.
template <std::size_t N, bool IsLower>
[[gnu::flatten]] void addSolutionAdjoints(KernelArguments x, const double* work, const double* left,
                                          const double* right) {
  const std::size_t columns = x[1].size / N;
  for (std::size_t i = 0; x[1].adjoints != nullptr && i < x[1].size; ++i) x[1].adjoints[i] += work[i];
  for (std::size_t column = 0; x[0].adjoints != nullptr && column < columns; ++column) {
    each<N>([&](std::size_t i) HWY_ATTR {
      each<N>([&](std::size_t j) HWY_ATTR {
        if (!IsLower || j <= i)
          x[0].adjoints[i * N + j] -= left[i * columns + column] * right[j * columns + column];
      });
    });
  }
}

template <std::size_t N>
void solveLower(const Op& op, KernelArguments x, double* results) {
  solveTriangle<N>(x[0].values, op.staticArgument(1) != 0, x[1].values, x[1].size / N, results);
}

template <std::size_t N>
void solveLowerAdjoint(const Op& op, KernelArguments x, const double* results, const double* adjoints) {
  const bool transposed = op.staticArgument(1) != 0;
  double work[N * largest];
  solveTriangle<N>(x[0].values, !transposed, adjoints, x[1].size / N, work);
  addSolutionAdjoints<N, true>(x, work, transposed ? results : work, transposed ? work : results);
}

template <std::size_t N>
void solve(const Op& /*op*/, KernelArguments x, double* results) {
  solveSquare<N>({x[0].values, N}, x[1].values, x[1].size / N, results);
}

template <std::size_t N>
void solveAdjoint(const Op& /*op*/, KernelArguments x, const double* results, const double* adjoints) {
  double work[N * largest];
  solveSquare<N>({x[0].values, 1, N}, adjoints, x[1].size / N, work);
  addSolutionAdjoints<N, false>(x, work, work, results);
}

template <std::size_t N>
void factor(const Op& /*op*/, KernelArguments x, double* results) {
  const double* packed = x[0].values;
#pragma GCC unroll 4
  for (std::size_t j = 0; j < N; ++j) {
    double inverse = 0;
#pragma GCC unroll 4
    for (std::size_t i = j; i < N; ++i) {
      double rest = *packed++;
      for (std::size_t k = 0; k < j; ++k) rest -= results[i * N + k] * results[j * N + k];
      if (i > j) {
        results[i * N + j] = rest * inverse;
        results[j * N + i] = 0;
      } else if (rest > 0) {
        inverse = 1 / (results[j * N + j] = std::sqrt(rest));
      } else {
        return void(std::fill_n(results, N * N, std::numeric_limits<double>::quiet_NaN()));
      }
    }
  }
}

/// Goes through the steps of `factor` backwards.
template <std::size_t N>
void factorAdjoint(const Op& /*op*/, KernelArguments x, const double* results, const double* adjoints) {
  double work[N * N];
  std::copy_n(adjoints, N * N, work);
  double* packed = x[0].adjoints + x[0].size;
#pragma GCC unroll 4
  for (std::size_t done = 0; done < N; ++done) {
    const std::size_t j = N - 1 - done;
    const double inverse = 1 / results[j * N + j];
#pragma GCC unroll 4
    for (std::size_t step = 0; step <= done; ++step) {
      const std::size_t i = N - 1 - step;
      const double rest = work[i * N + j] * (i > j ? inverse : 0.5 * inverse);
      *--packed += rest;
      if (i > j) work[j * N + j] -= rest * results[i * N + j];
      for (std::size_t k = 0; k < j; ++k) {
        work[i * N + k] -= rest * results[j * N + k];
        work[j * N + k] -= rest * results[i * N + k];
      }
    }
  }
}

// NOLINTEND(*-avoid-c-arrays)

template <std::size_t N>
constexpr Kernels ofSize{{.forward = multiply<N>, .backward = multiplyAdjoint<N>},
                         {.forward = solveLower<N>, .backward = solveLowerAdjoint<N>},
                         {.forward = solve<N>, .backward = solveAdjoint<N>},
                         {.forward = factor<N>, .backward = factorAdjoint<N>}};

}  // namespace

const Kernels* allKernels() {
  static constexpr std::array all{ofSize<1>, ofSize<2>, ofSize<3>, ofSize<largest>};
  return all.data();
}

}  // namespace credence::ops::tiny::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops::tiny {

const Kernels& kernelsFor(std::size_t size) {
  static const Kernels* const all = CREDENCE_DISPATCH(allKernels)();
  return all[size - 1];
}

}  // namespace credence::ops::tiny
#endif
