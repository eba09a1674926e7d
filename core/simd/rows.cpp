#include "core/simd/rows.h"

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/rows.cpp"
#include <hwy/foreach_target.h>

#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {
namespace {

double sum(const double* values, std::size_t count) {
  Pack even;
  Pack odd;
  std::size_t i = 0;
  for (; i + 2 * laneCount <= count; i += 2 * laneCount) {
    even = even + load(values + i);
    odd = odd + load(values + i + laneCount);
  }
  for (; i < count; i += laneCount) even = even + zeroUnless(firstLanes(count - i), load(values + i));
  return sumOfLanes(even + odd);
}

bool allWithin(const double* values, std::size_t count, double lower, double upper) {
  Mask within = firstLanes(laneCount);
  std::size_t i = 0;
  for (; i + laneCount <= count; i += laneCount) {
    const Pack x = load(values + i);
    within = within && (x >= lower && x <= upper);
  }
  const Pack rest = load(values + i);
  return all(within && ((rest >= lower && rest <= upper) || !firstLanes(count - i)));
}

void fill(double value, std::size_t count, double* to) {
  std::size_t i = 0;
  for (; i + laneCount <= count; i += laneCount) store(value, to + i);
  for (; i < count; ++i) to[i] = value;
}

void addScalar(double value, std::size_t count, double* to) {
  std::size_t i = 0;
  for (; i + laneCount <= count; i += laneCount) store(load(to + i) + value, to + i);
  for (; i < count; ++i) to[i] += value;
}

void add(const double* values, std::size_t count, double* to) {
  std::size_t i = 0;
  for (; i + laneCount <= count; i += laneCount) store(load(to + i) + load(values + i), to + i);
  for (; i < count; ++i) to[i] += values[i];
}

void addMultiple(double factor, const double* values, std::size_t count, double* to) {
  std::size_t i = 0;
  for (; i + laneCount <= count; i += laneCount)
    store(mulAdd(factor, load(values + i), load(to + i)), to + i);
  for (; i < count; ++i) to[i] += factor * values[i];
}

/// Adds `Width` columns at once, so that the result is loaded and stored once for all of them.
template <std::size_t Width>
HWY_INLINE void addColumns(const double* matrix, std::size_t stride, std::size_t rows, const double* vector,
                           double* result) {
  Pack factors[Width];  // NOLINT(*-avoid-c-arrays)
  for (std::size_t k = 0; k < Width; ++k) factors[k] = vector[k];
  for (std::size_t i = 0; i < rows; i += laneCount) {
    Pack total = load(result + i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Width; ++k) total = mulAdd(load(matrix + k * stride + i), factors[k], total);
    store(total, result + i);
  }
}

void multiply(const double* matrix, std::size_t stride, std::size_t rows, std::size_t columns,
              const double* vector, double* result) {
  for (std::size_t i = 0; i < rows; i += laneCount) store(0.0, result + i);
  std::size_t k = 0;
  for (; k + 4 <= columns; k += 4) addColumns<4>(matrix + k * stride, stride, rows, vector + k, result);
  for (; k < columns; ++k) addColumns<1>(matrix + k * stride, stride, rows, vector + k, result);
}

template <std::size_t Width>
HWY_INLINE void dotColumns(const double* matrix, std::size_t stride, std::size_t rows, const double* vector,
                           double* result) {
  Pack totals[Width];  // NOLINT(*-avoid-c-arrays)
  std::size_t i = 0;
  for (; i + laneCount <= rows; i += laneCount) {
    const Pack factor = load(vector + i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Width; ++k)
      totals[k] = mulAdd(load(matrix + k * stride + i), factor, totals[k]);
  }
  const Pack factor = loadFirst(vector + i, rows - i);
#pragma GCC unroll 4
  for (std::size_t k = 0; k < Width; ++k)
    result[k] += sumOfLanes(totals[k] + loadFirst(matrix + k * stride + i, rows - i) * factor);
}

void addTransposed(const double* matrix, std::size_t stride, std::size_t rows, std::size_t columns,
                   const double* vector, double* result) {
  std::size_t k = 0;
  for (; k + 4 <= columns; k += 4) dotColumns<4>(matrix + k * stride, stride, rows, vector, result + k);
  for (; k + 2 <= columns; k += 2) dotColumns<2>(matrix + k * stride, stride, rows, vector, result + k);
  if (k < columns) dotColumns<1>(matrix + k * stride, stride, rows, vector, result + k);
}

}  // namespace

RowKernels makeRowKernels() {
  return {sum, allWithin, fill, addScalar, add, addMultiple, multiply, addTransposed};
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::simd {

const RowKernels& rowKernels() {
  static const RowKernels kernels = CREDENCE_DISPATCH(makeRowKernels)();
  return kernels;
}

}  // namespace credence::simd
#endif
