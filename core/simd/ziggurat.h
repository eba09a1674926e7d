#pragma once

#include <span>

#include "core/simd/random.h"

namespace credence::simd {

/// Standard normal draws, five times as fast as Random::normal. That one must keep its values, since a
/// resumed run draws its transformed data again.
void fillNormals(Random& random, std::span<double> draws);

}  // namespace credence::simd
