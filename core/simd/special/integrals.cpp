// The skew normal and von Mises cdfs. Each integrates a positive function, so their tails do not cancel.

#include "core/simd/special/functions.h"
#include "core/simd/special/integral.h"

namespace credence::simd {
namespace {

using dual::logIntegral;
using std::numbers::pi;
using Plain = dual::Dual<0>;

/// The depth, in logs, below which the rest of an integrand is dropped.
constexpr double negligibleDepth = 45;

/// For x <= 0, the cdf is the integral of exp(-x^2 (1 + t^2) / 2) / (pi (1 + t^2)) over t > shape.
double logSkewNormalTail(double x, double shape) {
  if (shape < 0) {
    const Plain folded = logNormalCdf(x) + std::numbers::ln2;
    return (folded + log1mExp(logSkewNormalTail(x, -shape) - folded)).value;
  }
  const double normal = normalCdf(x);
  if (const double cdf = normal - 2 * owensT(x, shape); cdf > 1e-3 * normal && cdf > 1e-290)
    return std::log(cdf);
  const double logPeak = -0.5 * x * x * (1 + shape * shape);
  if (std::isinf(logPeak)) return logPeak;
  const double unit = 1 + shape;
  const double room = std::min(2 * negligibleDepth / (x * x), 1e34 * unit * unit);
  const double reach = room / (std::sqrt(shape * shape + room) + shape);
  const auto logIntegrand = [&](const Plain& s) {
    const double past = unit * std::expm1(s.value);
    return s.value - 0.5 * x * x * past * (2 * shape + past) - std::log1p((shape + past) * (shape + past));
  };
  return logPeak + std::log(unit / pi) + logIntegral<Plain>(logIntegrand, 0, std::log1p(reach / unit)).value;
}

double logSkewNormal(double x, double shape) {
  if (std::isnan(x) || !std::isfinite(shape)) return notANumber;
  if (std::abs(x) > 1e150) return x > 0 ? 0 : -infinity;
  if (x <= 0) return logSkewNormalTail(x, shape);
  const Plain above = logSkewNormalTail(-x, -shape);
  if (above < -1) return log1mExp(above).value;
  return std::log(std::erf(x / std::numbers::sqrt2) + std::exp(logSkewNormalTail(-x, shape)));
}

/// The log integral of exp(concentration (cos x - 1)) between two distances from the mode, within [0, pi].
template <class D>
D logArc(const D& near, const D& far, const D& concentration) {
  const double sine = std::sin(near.value / 2);
  const double limit = sine * sine + negligibleDepth / (2 * concentration.value);
  const double reach = limit < 1 ? 2 * std::asin(std::sqrt(limit)) : infinity;
  const auto logIntegrand = [&](const D& x) {
    const D half = sin(0.5 * x);
    return -2.0 * concentration * half * half;
  };
  return logIntegral(logIntegrand, near, far < reach ? far : D(reach));
}

template <class D>
D logVonMises(const D& x, const D& location, const D& concentration) {
  if (!(abs(x) <= pi && std::isfinite(location.value) && concentration >= 0 && concentration < infinity))
    return notANumber;
  const D mode = location.chain(std::remainder(location.value, 2 * pi), 1);
  const D lower = -pi - mode;
  const D upper = x - mode;
  D total = -infinity;
  for (int half = -2; half < 2; ++half) {
    const D from = lower >= half * pi ? lower : D(half * pi);
    const D to = upper <= (half + 1) * pi ? upper : D((half + 1) * pi);
    if (from >= to) continue;
    total =
        logAddExp(total, half % 2 == 0 ? logArc(from - half * pi, to - half * pi, concentration)
                                       : logArc((half + 1) * pi - to, (half + 1) * pi - from, concentration));
  }
  return total - logArc(D(0), D(pi), concentration) - std::numbers::ln2;
}

}  // namespace

double logSkewNormalCdf(double x, double shape, double* slopes) {
  const double value = logSkewNormal(x, shape);
  if (slopes != nullptr) {
    const double stretch = 1 + shape * shape;
    slopes[0] = 2 * std::exp(logNormalCdf(shape * x) - 0.5 * x * x - logSqrtTwoPi - value);
    slopes[1] = -std::exp(-0.5 * x * x * stretch - value) / (pi * stretch);
  }
  return value;
}

double logVonMisesCdf(double x, double location, double concentration, double* slopes) {
  return dual::differentiate(
      slopes, [](auto... at) { return logVonMises(at...); }, x, location, concentration);
}

}  // namespace credence::simd
