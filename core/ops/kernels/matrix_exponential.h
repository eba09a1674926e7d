#pragma once

#include "core/ops/op.h"

namespace credence::ops {

/// Both directions, for an op whose first static argument is the matrix's size.
BlockKernels exponentialKernels();

}  // namespace credence::ops
