// Distributions of one real. In each function, x[0] is the variate and the parameters follow in Stan's order.

#include <cmath>

#include "core/ops/distributions/distribution.h"

namespace credence::ops {
namespace {

using simd::Random;

constexpr Argument anyVariate{"the variate", anyNumber};
constexpr Argument finiteVariate{"the variate", finite};
constexpr Argument nonNegativeVariate{"the variate", nonNegative};
constexpr Argument location{"the location", finite};
constexpr Argument scale{"the scale", positiveFinite};
constexpr Argument shape{"the shape", positiveFinite};
constexpr Argument rate{"the rate", positiveFinite};
constexpr Argument freedom{"the degrees of freedom", positiveFinite};

Value standardised(const Value& y, Values parameters) {
  return (y - parameters[0]) / parameters[1];
}

Value standardised(Values x) {
  return standardised(x[0], x.last(2));
}

/// The terms of a location and scale family: the standard log density, less the log of the scale.
void addScaled(Terms& terms, Values x, const Value& kernel, double constant) {
  terms.add(kernel);
  if (terms.needs({static_cast<unsigned>(x.size() - 1)})) terms.add(-log(x.back()));
  if (terms.needsConstants()) terms.add(constant);
}

/// Excludes the variates outside the support, and returns them with a harmless 1 in those places.
Value supported(Terms& terms, const Value& y, const Value& inSupport) {
  terms.restrict(inSupport);
  return select(inSupport, y, 1.0);
}

Value logNormalCdf(const Value& z) {
  return apply<"log_normal_cdf">(z);
}

Value log1mExp(const Value& x) {
  return apply<"log1m_exp">(x);
}

/// Cdfs of positive variates refuse negative ones, as Stan's do.
const Value& notNegative(const Value& y) {
  require(y, nonNegative, "the variate");
  return y;
}

Distribution normal() {
  return {"normal",
          {anyVariate, location, {"the scale", positive}},
          [](Terms& terms, Values x) {
            addScaled(terms, x, apply<"normal_kernel">(x[0], x[1], 1.0 / x[2]), -simd::logSqrtTwoPi);
          },
          [](Random& random, const double* p) { return p[0] + p[1] * random.normal(); },
          [](Values x) { return logNormalCdf(standardised(x)); },
          [](Values x) { return logNormalCdf(-standardised(x)); }};
}

Distribution standardNormal() {
  return {"std_normal",
          {anyVariate},
          [](Terms& terms, Values x) {
            terms.add(apply<"normal_kernel">(x[0], 0.0, 1.0));
            if (terms.needsConstants()) terms.add(-simd::logSqrtTwoPi);
          },
          [](Random& random, const double*) { return random.normal(); },
          [](Values x) { return logNormalCdf(x[0]); },
          [](Values x) { return logNormalCdf(-x[0]); }};
}

Distribution logNormal() {
  return {"lognormal",
          {nonNegativeVariate, location, scale},
          [](Terms& terms, Values x) {
            const Value logY = log(x[0]);
            addScaled(terms, x, apply<"normal_kernel">(logY, x[1], 1.0 / x[2]), -simd::logSqrtTwoPi);
            // At zero the kernel is minus infinity already, and this term must not cancel it.
            if (terms.needs({0})) terms.add(apply<"min">(-logY, largestNumber / 0x1p32));
          },
          [](Random& random, const double* p) { return std::exp(p[0] + p[1] * random.normal()); },
          [](Values x) { return logNormalCdf(standardised(log(notNegative(x[0])), x.last(2))); },
          [](Values x) { return logNormalCdf(-standardised(log(notNegative(x[0])), x.last(2))); }};
}

Distribution skewNormal() {
  return {"skew_normal",
          {anyVariate, location, {"the scale", positive}, {"the shape", finite}},
          [](Terms& terms, Values x) {
            const Value z = standardised(x.first(3));
            terms.add(logNormalCdf(x[3] * z) + std::numbers::ln2);
            if (terms.needs({0, 1, 2})) addScaled(terms, x.first(3), -0.5 * square(z), -simd::logSqrtTwoPi);
          },
          [](Random& random, const double* p) {
            const double folded = std::abs(random.normal());
            return p[0] + p[1] * (p[2] * folded + random.normal()) / std::hypot(1.0, p[2]);
          }};
}

Distribution student() {
  return {"student_t",
          {anyVariate, freedom, location, scale},
          [](Terms& terms, Values x) {
            const Value& nu = x[1];
            addScaled(terms, x, -0.5 * (nu + 1.0) * log1p(square(standardised(x)) / nu), 0);
            if (terms.needs({1})) terms.add(-apply<"lbeta">(0.5 * nu, 0.5) - 0.5 * log(nu));
          },
          [](Random& random, const double* p) {
            const double logPrecision = simd::drawLogGamma(random, p[0] / 2) - std::log(p[0] / 2);
            return p[1] + p[2] * random.normal() * std::exp(-0.5 * logPrecision);
          },
          [](Values x) { return apply<"log_student_cdf">(standardised(x), x[1]); },
          [](Values x) { return apply<"log_student_cdf">(-standardised(x), x[1]); }};
}

Value logCauchyCdf(const Value& z) {
  const Value tail = apply<"atan2">(1.0, apply<"max">(z, -z)) / std::numbers::pi;
  return select(z <= 0.0, log(apply<"atan2">(1.0, -z) / std::numbers::pi), log1p(-tail));
}

Distribution cauchy() {
  return {"cauchy",
          {anyVariate, location, scale},
          [](Terms& terms, Values x) {
            addScaled(terms, x, -log1p(square(standardised(x))), -std::log(std::numbers::pi));
          },
          [](Random& random, const double* p) {
            return p[0] + p[1] * std::tan(std::numbers::pi * (random.uniform() - 0.5));
          },
          [](Values x) { return logCauchyCdf(standardised(x)); },
          [](Values x) { return logCauchyCdf(-standardised(x)); }};
}

Value logLaplaceCdf(const Value& z) {
  return select(z < 0.0, z - std::numbers::ln2, log1p(-0.5 * exp(-z)));
}

Distribution doubleExponential() {
  return {
      "double_exponential",
      {finiteVariate, location, scale},
      [](Terms& terms, Values x) { addScaled(terms, x, -apply<"abs">(standardised(x)), -std::numbers::ln2); },
      [](Random& random, const double* p) {
        const double sign = random.uniform() < 0.5 ? -1 : 1;
        return p[0] + p[1] * sign * simd::drawExponential(random);
      },
      [](Values x) { return logLaplaceCdf(standardised(x)); },
      [](Values x) { return logLaplaceCdf(-standardised(x)); }};
}

Distribution logistic() {
  return {"logistic",
          {finiteVariate, location, scale},
          [](Terms& terms, Values x) {
            addScaled(terms, x, apply<"binomial_logit_kernel">(1.0, 1.0, standardised(x)), 0);
          },
          [](Random& random, const double* p) {
            const double u = random.uniform();
            return p[0] + p[1] * std::log(u / (1 - u));
          },
          [](Values x) { return apply<"log_inv_logit">(standardised(x)); },
          [](Values x) { return apply<"log_inv_logit">(-standardised(x)); }};
}

Distribution gumbel() {
  return {
      "gumbel",
      {anyVariate, location, {"the scale", positive}},
      [](Terms& terms, Values x) {
        addScaled(terms, x, apply<"poisson_log_kernel">(1.0, -standardised(x)), 0);
      },
      [](Random& random, const double* p) { return p[0] - p[1] * std::log(simd::drawExponential(random)); },
      [](Values x) { return -exp(-standardised(x)); },
      [](Values x) { return log1mExp(-exp(-standardised(x))); }};
}

Distribution exponential() {
  return {"exponential",
          {nonNegativeVariate, rate},
          [](Terms& terms, Values x) {
            terms.add(-x[0] * x[1]);
            if (terms.needs({1})) terms.add(log(x[1]));
          },
          [](Random& random, const double* p) { return simd::drawExponential(random) / p[0]; },
          [](Values x) { return log1mExp(-notNegative(x[0]) * x[1]); },
          [](Values x) { return -notNegative(x[0]) * x[1]; }};
}

Distribution gamma() {
  return {"gamma",
          {{"the variate", positiveFinite}, shape, rate},
          [](Terms& terms, Values x) {
            if (terms.needs({0, 1})) terms.add((x[1] - 1.0) * log(x[0]));
            if (terms.needs({0, 2})) terms.add(-x[2] * x[0]);
            if (terms.needs({1, 2})) terms.add(x[1] * log(x[2]));
            if (terms.needs({1})) terms.add(-lgamma(x[1]));
          },
          [](Random& random, const double* p) { return simd::drawGamma(random, p[0]) / p[1]; }};
}

Distribution inverseGamma() {
  return {"inv_gamma",
          {anyVariate, shape, scale},
          [](Terms& terms, Values x) {
            const Value y = supported(terms, x[0], 0.0 < x[0]);
            if (terms.needs({0, 1})) terms.add((-1.0 - x[1]) * log(y));
            if (terms.needs({0, 2})) terms.add(-x[2] / y);
            if (terms.needs({1, 2})) terms.add(x[1] * log(x[2]));
            if (terms.needs({1})) terms.add(-lgamma(x[1]));
          },
          [](Random& random, const double* p) { return p[1] / simd::drawGamma(random, p[0]); }};
}

Distribution chiSquare() {
  return {"chi_square",
          {nonNegativeVariate, freedom},
          [](Terms& terms, Values x) {
            const Value half = 0.5 * x[1];
            terms.add(apply<"lmultiply">(half - 1.0, x[0]));
            if (terms.needs({0})) terms.add(-0.5 * x[0]);
            if (terms.needs({1})) terms.add(-std::numbers::ln2 * half - lgamma(half));
          },
          [](Random& random, const double* p) { return 2 * simd::drawGamma(random, p[0] / 2); }};
}

Value weibullHazard(const Value& y, Values x) {
  return apply<"pow">(y / x[2], x[1]);
}

Distribution weibull() {
  return {"weibull",
          {finiteVariate, shape, scale},
          [](Terms& terms, Values x) {
            const Value y = supported(terms, x[0], 0.0 <= x[0]);
            terms.add(-weibullHazard(y, x));
            if (terms.needs({0, 1})) terms.add(apply<"lmultiply">(x[1] - 1.0, y));
            if (terms.needs({1, 2})) terms.add(-x[1] * log(x[2]));
            if (terms.needs({1})) terms.add(log(x[1]));
          },
          [](Random& random, const double* p) {
            return p[1] * std::pow(simd::drawExponential(random), 1 / p[0]);
          },
          [](Values x) { return log1mExp(-weibullHazard(notNegative(x[0]), x)); },
          [](Values x) { return -weibullHazard(notNegative(x[0]), x); }};
}

Value logParetoCcdf(Values x) {
  return x[2] * log(x[1] / apply<"max">(notNegative(x[0]), x[1]));
}

Distribution pareto() {
  return {
      "pareto",
      {anyVariate, scale, shape},
      [](Terms& terms, Values x) {
        const Value y = supported(terms, x[0], x[1] <= x[0]);
        if (terms.needs({0, 2})) terms.add((-1.0 - x[2]) * log(y));
        if (terms.needs({1, 2})) terms.add(x[2] * log(x[1]));
        if (terms.needs({2})) terms.add(log(x[2]));
      },
      [](Random& random, const double* p) { return p[0] * std::exp(simd::drawExponential(random) / p[1]); },
      [](Values x) { return log1mExp(logParetoCcdf(x)); },
      logParetoCcdf};
}

Distribution beta() {
  return {"beta",
          {{"the variate", probability},
           {"the first shape", positiveFinite},
           {"the second shape", positiveFinite}},
          [](Terms& terms, Values x) {
            if (terms.needs({0, 1})) terms.add(apply<"lmultiply">(x[1] - 1.0, x[0]));
            if (terms.needs({0, 2})) terms.add(apply<"multiply_log1m">(x[2] - 1.0, x[0]));
            if (terms.needs({1, 2})) terms.add(-apply<"lbeta">(x[1], x[2]));
          },
          [](Random& random, const double* p) { return simd::drawBeta(random, p[0], p[1]); }};
}

Value logShare(const Value& length, Values x) {
  return log(apply<"min">(apply<"max">(length / (x[2] - x[1]), 0.0), 1.0));
}

Distribution uniform() {
  return {"uniform",
          {anyVariate, {"the lower bound", finite}, {"the upper bound", finite}},
          [](Terms& terms, Values x) {
            terms.restrict((x[1] <= x[0]) * (x[0] <= x[2]));
            if (terms.needs({1, 2})) terms.add(-log(x[2] - x[1]));
          },
          [](Random& random, const double* p) { return p[0] + (p[1] - p[0]) * random.uniform(); },
          [](Values x) { return logShare(x[0] - x[1], x); },
          [](Values x) { return logShare(x[2] - x[0], x); },
          [](Values bounds) { require(bounds[1], Relation::Above, bounds[0], "the upper bound"); }};
}

}  // namespace

void addContinuousDistributions(Library& library) {
  for (const auto make :
       {normal, standardNormal, logNormal, skewNormal, student, cauchy, doubleExponential, logistic, gumbel,
        exponential, gamma, inverseGamma, chiSquare, weibull, pareto, beta, uniform})
    addDistribution(library, make());
}

}  // namespace credence::ops
