#pragma once

#include "core/ops/kernels/dense.h"

namespace credence::ops::dense {

/// The functions of dense.h, for a matrix that stays in the L2 cache. They go a few rows at a time, and
/// finish each tile in the registers.
struct TriangleKernels {
  void (*solve)(Input matrix, Triangle triangle, std::size_t n, Output right, std::size_t columns);
  bool (*factorise)(Output matrix, std::size_t n);
  void (*factoriseAdjoint)(Input upper, Output work, std::size_t n);
  /// These have no limit of size. The first two need rows that are padded.
  void (*clearLower)(Output matrix, std::size_t n);
  void (*unpack)(const double* packed, std::size_t n, Output matrix);
  void (*addPacked)(Input matrix, std::size_t n, double* packed);
  void (*transposeUpper)(Input matrix, std::size_t n, Output lower);
};

/// On the chosen instruction set.
const TriangleKernels& triangleKernels();

}  // namespace credence::ops::dense
