#pragma once

#include "core/infer/normal.h"
#include "core/infer/target.h"

namespace credence::infer {

/// One path of Pathfinder (Zhang, Carpenter, Gelman and Vehtari, 2022): of the normal approximations along an
/// L-BFGS path from a valid point, the one with the highest evidence lower bound. Empty if each has most of
/// its draws rejected.
std::optional<Normal> findPath(Target& target, Point start, const simd::Random& random);

}  // namespace credence::infer
