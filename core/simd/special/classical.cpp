// Functions that Boost.Math or the C library has, with their slopes. Boost is slow to compile, so it stays
// here.

#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/lambert_w.hpp>
#include <boost/math/special_functions/owens_t.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include "core/simd/special/functions.h"
#include "core/simd/special/integral.h"

namespace credence::simd {
namespace {

namespace policies = boost::math::policies;
using Quiet =
    policies::policy<policies::domain_error<policies::ignore_error>,
                     policies::pole_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

/// Recurrences take a step for each order.
constexpr double largestOrder = 1e6;

/// A Bessel function whose derivative is (below * f(n - 1) + above * f(n + 1)) / 2.
double ofIntegerOrder(double (*function)(int, double), double below, double above, double order, double x,
                      double* slopes) {
  const bool isValid = std::abs(order) <= largestOrder && !std::isnan(x);
  const int n = isValid ? static_cast<int>(std::floor(order)) : 0;
  if (slopes != nullptr) {
    slopes[0] = 0;
    slopes[1] = isValid ? (below * function(n - 1, x) + above * function(n + 1, x)) / 2 : notANumber;
  }
  return isValid ? function(n, x) : notANumber;
}

double modifiedFirstKind(int order, double x) {
  const double size = std::exp(logBesselI(std::abs(order), std::abs(x)));
  return x < 0 && order % 2 != 0 ? -size : size;
}

double modifiedSecondKind(int order, double x) {
  if (x <= 0) return x == 0 ? infinity : notANumber;
  return x == infinity ? 0 : boost::math::cyl_bessel_k(order, x, Quiet());
}

double withLambertSlope(double w, double x, double* slopes) {
  if (slopes != nullptr) slopes[0] = x == 0 ? 1 : w / (x * (1 + w));
  return w;
}

}  // namespace

std::span<const dual::QuadratureNode, dual::kronrodNodeCount> dual::kronrodRule() {
  static const auto nodes = [] {
    using Fine = boost::math::quadrature::gauss_kronrod<double, kronrodNodeCount>;
    using Coarse = boost::math::quadrature::gauss<double, kronrodNodeCount / 2>;
    constexpr std::size_t centre = kronrodNodeCount / 2;
    std::array<QuadratureNode, kronrodNodeCount> all{};
    for (std::size_t i = 0; i <= centre; ++i) {
      const double coarse = i % 2 == 1 ? Coarse::weights()[i / 2] : 0;
      all[centre + i] = {(1 + Fine::abscissa()[i]) / 2, Fine::weights()[i] / 2, coarse / 2};
      all[centre - i] = {(1 - Fine::abscissa()[i]) / 2, Fine::weights()[i] / 2, coarse / 2};
    }
    return all;
  }();
  return nodes;
}

double digamma(double x) {
  if (!std::isfinite(x)) return x > 0 ? x : notANumber;
  return boost::math::digamma(x, Quiet());
}

double trigamma(double x) {
  if (!std::isfinite(x)) return x > 0 ? 0 : notANumber;
  return boost::math::trigamma(x, Quiet());
}

double normalQuantile(double probability) {
  if (!(probability >= 0 && probability <= 1)) return notANumber;
  if (probability == 0 || probability == 1) return probability == 0 ? -infinity : infinity;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Quiet());
}

double besselI(double order, double x, double* slopes) {
  return ofIntegerOrder(modifiedFirstKind, 1, 1, order, x, slopes);
}

double besselJ(double order, double x, double* slopes) {
  return ofIntegerOrder(jn, 1, -1, order, x, slopes);
}

double besselK(double order, double x, double* slopes) {
  return ofIntegerOrder(modifiedSecondKind, -1, -1, order, x, slopes);
}

double besselY(double order, double x, double* slopes) {
  return ofIntegerOrder(yn, 1, -1, order, x, slopes);
}

double owensT(double h, double a, double* slopes) {
  if (slopes != nullptr) {
    slopes[0] = -0.5 * std::exp(-0.5 * h * h - logSqrtTwoPi) * std::erf(a * h / std::numbers::sqrt2);
    slopes[1] = std::exp(-0.5 * h * h * (1 + a * a)) / (2 * std::numbers::pi * (1 + a * a));
  }
  if (std::isnan(h) || std::isnan(a)) return notANumber;
  if (std::abs(h) > 40) return 0;
  if (std::isinf(a)) return std::copysign(normalCdf(-std::abs(h)) / 2, a);
  return boost::math::owens_t(h, a, Quiet());
}

double lambertW0(double x, double* slopes) {
  if (x == infinity) return withLambertSlope(x, x, slopes);
  return withLambertSlope(x >= -1 / std::numbers::e ? boost::math::lambert_w0(x, Quiet()) : notANumber, x,
                          slopes);
}

double lambertWm1(double x, double* slopes) {
  if (x == 0) return withLambertSlope(-infinity, x, slopes);
  const bool isValid = x >= -1 / std::numbers::e && x <= -std::numeric_limits<double>::min();
  return withLambertSlope(isValid ? boost::math::lambert_wm1(x, Quiet()) : notANumber, x, slopes);
}

double trigammaWithSlope(double x, double* slopes) {
  const double value = trigamma(x);
  if (slopes != nullptr)
    slopes[0] = std::isfinite(x) && std::isfinite(value) ? boost::math::polygamma(2, x, Quiet()) : -value;
  return value;
}

double normalQuantileOfLog(double logProbability, double* slopes) {
  double x = logProbability > -1 ? -normalQuantile(-std::expm1(logProbability))
                                 : normalQuantile(std::exp(logProbability));
  if (logProbability < -700 && logProbability > -infinity) {
    x = -std::numbers::sqrt2 * std::sqrt(-logProbability);
    for (int step = 0; step < 4; ++step) x -= (logNormalCdf(x) - logProbability) / logNormalCdfSlope(x);
  }
  if (slopes != nullptr) slopes[0] = 1 / logNormalCdfSlope(x);
  return x;
}

}  // namespace credence::simd
