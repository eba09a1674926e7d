#pragma once

// Matrices of up to four rows, as in a Kalman filter, whose arithmetic takes less time than the general
// kernels need to get started. The compiler knows their sizes here. Nothing is read or written past their
// ends.

#include "core/ops/op.h"

namespace credence::ops::tiny {

inline constexpr std::size_t largest = 4;

/// The forward and backward kernels of the ops of these names, where no size is past `largest`.
struct Kernels {
  BlockKernels matrixProduct;
  BlockKernels lowerSolve;
  BlockKernels solve;
  BlockKernels cholesky;
};

/// By the op's first static argument.
const Kernels& kernelsFor(std::size_t size);

}  // namespace credence::ops::tiny
