#pragma once

#include "core/ops/op.h"

namespace credence::ops {

/// Both directions of one dot product. It rounds as a product and its `sum` do, but keeps no products.
BlockKernels dotKernels();

/// The adjoint of `count` dot products, each of `length` values of either operand, from a pair of `offsets`.
void addRowPairAdjoints(KernelArgument left, KernelArgument right, const double* offsets, std::size_t length,
                        std::size_t count, const double* adjoints);

}  // namespace credence::ops
