#pragma once

#include "core/ops/op.h"

namespace credence::ops {

/// The eigendecomposition of a symmetric matrix and the singular value decomposition.
void addSpectralOps(std::vector<OpDefinition>& all);

}  // namespace credence::ops
