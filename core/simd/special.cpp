#include "core/simd/special.h"

#include <algorithm>
#include <cmath>

#include "core/simd/special/dual.h"

namespace credence::simd {
namespace {

using dual::stirlingError;
using dual::stirlingFrom;

/// log(x) - digamma(x).
double digammaShortfall(double x) {
  const double r = 1 / (x * x);
  return 0.5 / x +
         r * (1.0 / 12 -
              r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r * (1.0 / 132 - r * 691 / 32760)))));
}

/// Below this, the normal cdf comes from Laplace's continued fraction.
constexpr double normalTailFrom = -20;

/// The normal density over the cdf, in the lower tail.
double normalTailHazard(double x) {
  double fraction = -x;
  for (int depth = 12; depth > 0; --depth) fraction = -x + depth / fraction;
  return fraction;
}

}  // namespace

double logGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);  // std::lgamma writes a global.
}

double logBeta(double a, double b) {
  if (!(a >= 0 && b >= 0)) return notANumber;
  const auto [small, large] = std::minmax(a, b);
  if (small == 0) return infinity;
  if (std::isinf(large)) return -infinity;
  const double sum = a + b;
  if (large < stirlingFrom) return logGamma(a) + logGamma(b) - logGamma(sum);
  const double shared = stirlingError(large) - stirlingError(sum) - (large - 0.5) * std::log1p(small / large);
  if (small < stirlingFrom) return shared + logGamma(small) + small * (1 - std::log(sum));
  return shared + stirlingError(small) + logSqrtTwoPi - 0.5 * std::log(small) + small * std::log(small / sum);
}

double logBetaSlope(double a, double b) {
  if (!(a >= stirlingFrom && b >= 0)) return digamma(a) - digamma(a + b);
  return digammaShortfall(a + b) - digammaShortfall(a) - std::log1p(b / a);
}

double normalCdf(double x) {
  return 0.5 * std::erfc(-x / std::numbers::sqrt2);
}

double logNormalCdf(double x) {
  if (x > 0) return std::log1p(-normalCdf(-x));
  if (x > normalTailFrom) return std::log(normalCdf(x));
  return -0.5 * x * x - logSqrtTwoPi - std::log(normalTailHazard(x));
}

double logNormalCdfSlope(double x) {
  return x > normalTailFrom ? std::exp(-0.5 * x * x - logSqrtTwoPi) / normalCdf(x) : normalTailHazard(x);
}

}  // namespace credence::simd
