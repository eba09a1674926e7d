// Distributions over the whole real line.

#include <cmath>

#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

using namespace common;  // NOLINT(google-build-using-namespace)
using simd::Random;
using std::numbers::ln2;
using std::numbers::pi;

/// For a variate, a location and a scale at the start of x.
Value standardised(Values x) {
  return (x[0] - x[1]) / x[2];
}

/// The terms of a location and scale family: the standard log density, less the log of the scale, x[2].
void addScaled(Terms& terms, Values x, const Value& kernel, double constant) {
  terms.add(kernel);
  if (terms.needs({2})) terms.add(-log(x[2]));
  if (terms.needsConstants()) terms.add(constant);
}

Distribution normal() {
  return {.name = "normal",
          .arguments = {anyVariate, location, positiveScale},
          .example = {0.5, 1.2},
          .logDensity =
              [](Terms& terms, Values x) {
                addScaled(terms, x, normalKernel(x[0], x[1], x[2]), -simd::logSqrtTwoPi);
              },
          .logTail = [](Values x, Side side) { return logPhi(facing(side, standardised(x))); },
          .drawBatch = &simd::BatchSamplers::normal,
          .draw = [](Random& random, const double* p) { return p[0] + p[1] * random.normal(); }};
}

Distribution standardNormal() {
  return {.name = "std_normal",
          .arguments = {anyVariate},
          .example = {},
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(normalKernel(x[0], 0.0, 1.0));
                if (terms.needsConstants()) terms.add(-simd::logSqrtTwoPi);
              },
          .logTail = [](Values x, Side side) { return logPhi(facing(side, x[0])); },
          .drawBatch = &simd::BatchSamplers::standardNormal,
          .draw = [](Random& random, const double*) { return random.normal(); }};
}

Distribution exponentiallyModifiedNormal() {
  return {.name = "exp_mod_normal",
          .arguments = {anyVariate, location, scale, rate},
          .example = {0.5, 1.2, 0.8},
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(apply<"log_delayed_normal">(standardised(x), x[2] * x[3]));
                if (terms.needs({3})) terms.add(log(x[3]));
                // Stan's own form has erfc, which is twice Phi, and it drops the 2.
                if (!terms.needsConstants()) terms.add(ln2);
              },
          .logTail =
              [](Values x, Side side) {
                return applyElementwise(
                    side == Side::Lower ? op<"log_delayed_normal_cdf">() : op<"log_delayed_normal_ccdf">(),
                    std::array{standardised(x), x[2] * x[3]});
              },
          .draw =
              [](Random& random, const double* p) {
                const double delay = simd::drawExponential(random) / p[2];
                return p[0] + p[1] * random.normal() + delay;
              }};
}

Distribution skewNormal() {
  return {.name = "skew_normal",
          .arguments = {anyVariate, location, positiveScale, {"the shape", finite}},
          .example = {0.5, 1.2, 3},
          .logDensity =
              [](Terms& terms, Values x) {
                const Value z = standardised(x);
                terms.add(
                    logPhi(x[3] * (isKnownWithin(x[0], -largestNumber, largestNumber) ? z : heldFinite(z))));
                terms.add(ln2);
                if (terms.needs({0, 1, 2}))
                  addScaled(terms, x, normalKernel(z, 0.0, 1.0), -simd::logSqrtTwoPi);
              },
          .logTail =
              [](Values x, Side side) {
                return apply<"log_skew_normal_cdf">(facing(side, standardised(x)), facing(side, x[3]));
              },
          .draw =
              [](Random& random, const double* p) {
                const double folded = std::abs(random.normal());
                return p[0] + p[1] * (p[2] * folded + random.normal()) / std::hypot(1.0, p[2]);
              }};
}

Distribution student() {
  return {
      .name = "student_t",
      .arguments = {anyVariate, freedom, location, scale},
      .example = {4, 0.5, 1.2},
      .logDensity =
          [](Terms& terms, Values x) {
            const Value& nu = x[1];
            terms.add(studentKernel(x[0], x[2], x[3] * sqrt(nu), 0.5 * (nu + 1.0)));
            if (terms.needs({3})) terms.add(-log(x[3]));
            if (!terms.needs({1})) return;
            terms.add(-lbeta(0.5 * nu, 0.5) - 0.5 * log(nu));
            if (!terms.needsConstants()) terms.add(0.5 * std::log(pi));
          },
      .logTail = [](Values x,
                    Side side) { return apply<"log_student_cdf">(facing(side, (x[0] - x[2]) / x[3]), x[1]); },
      .drawBatch = &simd::BatchSamplers::student,
      .draw =
          [](Random& random, const double* p) {
            const double logPrecision = simd::drawLogGamma(random, p[0] / 2) - std::log(p[0] / 2);
            return p[1] + p[2] * random.normal() * std::exp(-0.5 * logPrecision);
          }};
}

Value logCauchyCdf(const Value& z) {
  const Value smaller = apply<"atan2">(1.0, apply<"max">(z, -z)) / pi;
  return where(z <= 0.0, log(apply<"atan2">(1.0, -z) / pi), log1p(-smaller));
}

Distribution cauchy() {
  return {.name = "cauchy",
          .arguments = {anyVariate, location, scale},
          .example = {0.5, 1.2},
          .logDensity =
              [](Terms& terms, Values x) {
                addScaled(terms, x, studentKernel(x[0], x[1], x[2], 1.0), -std::log(pi));
              },
          .logTail = [](Values x, Side side) { return logCauchyCdf(facing(side, standardised(x))); },
          .drawBatch = &simd::BatchSamplers::cauchy,
          .draw = [](Random& random,
                     const double* p) { return p[0] + p[1] * std::tan(pi * (random.uniform() - 0.5)); }};
}

/// Of the Laplace distribution that has the probability `below` under zero.
Value logLaplaceTail(const Value& z, const Value& below, Side side) {
  return where(apply<"seam">(z, 0.0), fromTail(log(below) + 2.0 * (1.0 - below) * z, Side::Lower, side),
               fromTail(log1p(-below) - 2.0 * below * z, Side::Upper, side));
}

Distribution doubleExponential() {
  return {
      .name = "double_exponential",
      .arguments = {finiteVariate, location, scale},
      .example = {0.5, 1.2},
      .logDensity = [](Terms& terms, Values x) { addScaled(terms, x, -apply<"abs">(standardised(x)), -ln2); },
      .logTail = [](Values x, Side side) { return logLaplaceTail(standardised(x), 0.5, side); },
      .drawBatch = &simd::BatchSamplers::doubleExponential,
      .draw =
          [](Random& random, const double* p) {
            const double sign = random.uniform() < 0.5 ? -1 : 1;
            return p[0] + p[1] * sign * simd::drawExponential(random);
          }};
}

Distribution skewDoubleExponential() {
  return {.name = "skew_double_exponential",
          .arguments = {anyVariate, location, scale, {"the skewness", probability}},
          .example = {0.5, 1.2, 0.3},
          .logDensity =
              [](Terms& terms, Values x) {
                const Value z = standardised(x);
                addScaled(terms, x, -2.0 * (z * (x[3] - (z < 0.0))), ln2);
                if (terms.needs({3})) terms.add(log(x[3]) + log1p(-x[3]));
              },
          .logTail = [](Values x, Side side) { return logLaplaceTail(standardised(x), x[3], side); },
          .draw =
              [](Random& random, const double* p) {
                const double pace = random.uniform() < p[2] ? p[2] - 1 : p[2];
                return p[0] + p[1] * simd::drawExponential(random) / (2 * pace);
              }};
}

Distribution logistic() {
  return {
      .name = "logistic",
      .arguments = {finiteVariate, location, scale},
      .example = {0.5, 1.2},
      .logDensity = [](Terms& terms,
                       Values x) { addScaled(terms, x, apply<"logistic_kernel">(standardised(x)), 0); },
      .logTail = [](Values x, Side side) { return apply<"log_inv_logit">(facing(side, standardised(x))); },
      .drawBatch = &simd::BatchSamplers::logistic,
      .draw =
          [](Random& random, const double* p) {
            const double u = random.uniform();
            return p[0] + p[1] * std::log(u / (1 - u));
          }};
}

Distribution gumbel() {
  return {.name = "gumbel",
          .arguments = {anyVariate, location, positiveScale},
          .example = {0.5, 1.2},
          .logDensity =
              [](Terms& terms, Values x) {
                addScaled(terms, x, apply<"poisson_log_kernel">(1.0, -standardised(x)), 0);
              },
          .logTail = [](Values x, Side side) { return logHazardTail(-standardised(x), opposite(side)); },
          .drawBatch = &simd::BatchSamplers::gumbel,
          .draw = [](Random& random,
                     const double* p) { return p[0] - p[1] * std::log(simd::drawExponential(random)); }};
}

}  // namespace

std::vector<Distribution> unboundedDistributions() {
  return {normal(), standardNormal(),    exponentiallyModifiedNormal(), skewNormal(), student(),
          cauchy(), doubleExponential(), skewDoubleExponential(),       logistic(),   gumbel()};
}

}  // namespace credence::stanlib
