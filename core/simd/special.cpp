#include "core/simd/special.h"

#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>

namespace credence::simd {
namespace {

namespace policies = boost::math::policies;
using Quiet =
    policies::policy<policies::domain_error<policies::ignore_error>,
                     policies::pole_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

/// From here on, the series below reach full precision.
constexpr double stirlingFrom = 15;

/// log gamma(x) less Stirling's formula.
double stirlingError(double x) {
  const double r = 1 / (x * x);
  return (1.0 / 12 -
          r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r * (1.0 / 1188 - r * 691 / 360360))))) /
         x;
}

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

/// A value with its derivative in one direction.
struct Dual {
  double value;
  double slope = 0;

  Dual operator+(Dual other) const { return {value + other.value, slope + other.slope}; }
  Dual operator-(Dual other) const { return {value - other.value, slope - other.slope}; }
  Dual operator*(Dual other) const {
    return {value * other.value, slope * other.value + value * other.slope};
  }
  Dual operator/(Dual other) const {
    const double ratio = value / other.value;
    return {ratio, (slope - ratio * other.slope) / other.value};
  }
};

/// The log of the regularised incomplete beta function for x < (a + 1) / (a + b + 2), by its continued
/// fraction (DLMF 8.17.22) in Lentz's form. It takes log x and log(1 - x), which the caller knows better.
Dual logIncompleteBeta(Dual a, Dual b, Dual logX, Dual logRest) {
  const Dual one{1};
  const Dual x{std::exp(logX.value), std::exp(logX.value) * logX.slope};
  Dual above = one;
  Dual below{0};
  Dual fraction = one;
  for (int term = 1; term < 100000; ++term) {
    const Dual m{std::floor(term / 2.0)};
    const Dual numerator = term % 2 == 0 ? m * (b - m) : Dual{-1} * (a + m) * (a + b + m);
    const Dual coefficient = numerator * x / ((a + Dual{term - 1.0}) * (a + Dual{term * 1.0}));
    below = one / (one + coefficient * below);
    above = one + coefficient / above;
    const Dual factor = above * below;
    fraction = fraction * factor;
    if (term % 2 == 1 && !(std::abs(factor.value - 1) > 3e-16 || std::abs(factor.slope) > 1e-15)) break;
  }
  const Dual beta{logBeta(a.value, b.value),
                  a.slope * logBetaSlope(a.value, b.value) + b.slope * logBetaSlope(b.value, a.value)};
  const Dual divisor = a * fraction;
  return a * logX + b * logRest - beta - Dual{std::log(divisor.value), divisor.slope / divisor.value};
}

Dual logOneLess(Dual logValue) {
  return {std::log1p(-std::exp(logValue.value)), -logValue.slope / std::expm1(-logValue.value)};
}

Dual studentCdf(double x, double freedom) {
  if (std::isnan(x) || !(freedom > 0 && freedom < infinity)) return {notANumber, notANumber};
  if (x == 0) return {-std::numbers::ln2};
  if (std::isinf(x)) return {x > 0 ? 0 : -infinity};
  // Both tails together are I(w; freedom / 2, 1 / 2) with w = freedom / (freedom + x^2).
  const double logOdds = 2 * std::log(std::abs(x)) - std::log(freedom);
  const double shared = std::log1p(std::exp(-std::abs(logOdds)));
  const double logW = -std::max(logOdds, 0.0) - shared;
  const double logRest = std::min(logOdds, 0.0) - shared;
  const Dual w{logW, std::exp(logRest) / freedom};
  const Dual rest{logRest, -std::exp(logW) / freedom};
  const Dual a{freedom / 2, 0.5};
  const Dual b{0.5};
  const Dual tails = std::exp(logW) < (a.value + 1) / (a.value + 2.5)
                         ? logIncompleteBeta(a, b, w, rest)
                         : logOneLess(logIncompleteBeta(b, a, rest, w));
  const Dual tail = tails - Dual{std::numbers::ln2};
  return x < 0 ? tail : logOneLess(tail);
}

}  // namespace

double logGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);  // std::lgamma writes a global.
}

double digamma(double x) {
  if (!std::isfinite(x)) return x > 0 ? x : notANumber;
  return boost::math::digamma(x, Quiet());
}

double trigamma(double x) {
  if (!std::isfinite(x)) return x > 0 ? 0 : notANumber;
  return boost::math::trigamma(x, Quiet());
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

double normalQuantile(double probability) {
  if (!(probability >= 0 && probability <= 1)) return notANumber;
  if (probability == 0 || probability == 1) return probability == 0 ? -infinity : infinity;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Quiet());
}

double logStudentCdf(double x, double freedom) {
  return studentCdf(x, freedom).value;
}

double logStudentCdfFreedomSlope(double x, double freedom) {
  return studentCdf(x, freedom).slope;
}

}  // namespace credence::simd
