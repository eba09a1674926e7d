// The log of the modified Bessel function of the first kind, with its slope in the order too.

#include "core/simd/special/dual.h"
#include "core/simd/special/functions.h"

namespace credence::simd {
namespace {

/// DLMF 10.25.2, whose terms are all positive.
template <class D>
D byPowerSeries(const D& order, const D& x) {
  const D quarterSquare = 0.25 * x * x;
  D term = 1;
  D rest = 0;
  double logScale = 0;
  for (double k = 1; term.value > 1e-17 * rest.value; ++k) {
    term = term * quarterSquare / (k * (order + k));
    rest = rest + term;
    if (rest > 1e200) {
      term = term / 1e100;
      rest = rest / 1e100;
      logScale += std::log(1e100);
    }
  }
  return order * log(0.5 * x) - lgamma(order + 1.0) + log1p(rest) + logScale;
}

/// Hankel's expansion for a large argument, DLMF 10.40.1. Thirty terms keep the slope right at a half-integer
/// order, where the value's series ends.
template <class D>
D byHankel(const D& order, const D& x) {
  D term = 1;
  D sum = 1;
  for (int k = 1; k < 30; ++k) {
    term = term * ((2.0 * k - 1) * (2.0 * k - 1) - 4.0 * order * order) / (8.0 * k * x);
    sum = sum + term;
  }
  return x - 0.5 * log(x) - logSqrtTwoPi + log(sum);
}

/// Debye's uniform expansion, DLMF 10.41.3, in powers of the radius sqrt(order^2 + x^2).
template <class D>
D byDebye(const D& order, const D& x) {
  const D radius = sqrt(order * order + x * x);
  const D p = order / radius * order / radius;
  const D first = (3.0 - 5.0 * p) / 24;
  const D second = (81.0 - p * (462.0 - 385.0 * p)) / 1152;
  const D third = (30375.0 - p * (369603.0 - p * (765765.0 - 425425.0 * p))) / 414720;
  const D fourth =
      (4465125.0 - p * (94121676.0 - p * (349922430.0 - p * (446185740.0 - 185910725.0 * p)))) / 39813120;
  return radius + order * log(x / (order + radius)) - 0.5 * log(radius) - logSqrtTwoPi +
         log1p((first + (second + (third + fourth / radius) / radius) / radius) / radius);
}

template <class D>
D logFirstKind(const D& order, const D& x) {
  if (!(order >= -1 && x >= 0)) return notANumber;
  if (order.value == -1) return logFirstKind(D(1), x);
  if (x.value == 0) return order.value == 0 ? 0 : std::copysign(infinity, -order.value);
  if (x.value == infinity) return infinity;
  if (x > 30 && order * order < x) return byHankel(order, x);
  return std::hypot(order.value, x.value) > 1000 ? byDebye(order, x) : byPowerSeries(order, x);
}

}  // namespace

double logBesselI(double order, double x, double* slopes) {
  return dual::differentiate(
      slopes, [](auto... at) { return logFirstKind(at...); }, order, x);
}

}  // namespace credence::simd
