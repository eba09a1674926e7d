#pragma once

// Draws from standard distributions. Callers have checked the parameters.

#include "core/simd/random.h"

namespace credence::simd {

double drawExponential(Random& random);
/// The log of a gamma draw with unit rate, which stays finite for shapes so small that the draw underflows.
double drawLogGamma(Random& random, double shape);
double drawGamma(Random& random, double shape);
double drawBeta(Random& random, double a, double b);
double drawPoisson(Random& random, double rate);
double drawBinomial(Random& random, double trials, double chance);

}  // namespace credence::simd
