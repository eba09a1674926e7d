#pragma once

#include <cstddef>

namespace credence::simd {

/// Loops over rows of doubles, on the chosen instruction set. Buffers are padded (see lanes.h).
struct RowKernels {
  double (*sum)(const double* values, std::size_t count);
  /// Whether every value lies in [lower, upper]. NaN does not.
  bool (*allWithin)(const double* values, std::size_t count, double lower, double upper);
  /// These four write nothing past `count`.
  void (*fill)(double value, std::size_t count, double* to);
  void (*addScalar)(double value, std::size_t count, double* to);
  void (*add)(const double* values, std::size_t count, double* to);
  void (*addMultiple)(double factor, const double* values, std::size_t count, double* to);

  /// result = matrix * vector, for a matrix whose columns start `stride` apart.
  void (*multiply)(const double* matrix, std::size_t stride, std::size_t rows, std::size_t columns,
                   const double* vector, double* result);
  /// result += matrix' * vector. It needs no padding.
  void (*addTransposed)(const double* matrix, std::size_t stride, std::size_t rows, std::size_t columns,
                        const double* vector, double* result);
};

const RowKernels& rowKernels();

}  // namespace credence::simd
