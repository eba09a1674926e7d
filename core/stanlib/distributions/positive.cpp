// Distributions over the positive reals.

#include <cmath>

#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

using namespace common;  // NOLINT(google-build-using-namespace)
using simd::Random;
using std::numbers::ln2;
using std::numbers::pi;

/// Excludes the variates outside the support, and returns them with a harmless 1 in those places.
Value supported(Terms& terms, const Value& y, const Value& inSupport) {
  terms.restrict(inSupport);
  return where(inSupport, y, 1.0);
}

Distribution logNormal() {
  return {.name = "lognormal",
          .arguments = {nonNegativeVariate, location, scale},
          .example = {0.5, 1.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                const Value logY = log(x[0]);
                terms.add(normalKernel(logY, x[1], x[2]));
                if (terms.needs({2})) terms.add(-log(x[2]));
                if (terms.needsConstants()) terms.add(-simd::logSqrtTwoPi);
                // At zero the kernel is minus infinity already, and this term must not cancel it.
                if (terms.needs({0})) terms.add(-apply<"max">(logY, -largestNumber / 0x1p32));
              },
          .logTail = [](Values x, Side side) { return logPhi(facing(side, (log(x[0]) - x[1]) / x[2])); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::logNormal,
          .draw = [](Random& random, const double* p) { return std::exp(p[0] + p[1] * random.normal()); }};
}

Distribution halfNormal() {
  return {.name = "half_normal",
          .arguments = {nonNegativeVariate, scale},
          .example = {1.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(normalKernel(x[0], 0.0, x[1]));
                terms.add(ln2 - simd::logSqrtTwoPi - log(x[1]));
              },
          .logTail =
              [](Values x, Side side) {
                const Value z = x[0] / x[1];
                const Value within = apply<"erf">(z / std::numbers::sqrt2);
                return where(z < 1.0, side == Side::Lower ? log(within) : log1p(-within),
                             fromTail(logPhi(-z) + ln2, Side::Upper, side));
              },
          .drawBatch = &simd::BatchSamplers::halfNormal,
          .draw = [](Random& random, const double* p) { return p[0] * std::abs(random.normal()); },
          .notInStan = {"density", "cdf", "lcdf", "lccdf", "rng"}};
}

Distribution halfCauchy() {
  return {.name = "half_cauchy",
          .arguments = {nonNegativeVariate, scale},
          .example = {1.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(studentKernel(x[0], 0.0, x[1], 1.0));
                terms.add(std::log(2 / pi) - log(x[1]));
              },
          .logTail =
              [](Values x, Side side) {
                const Value below = apply<"atan2">(x[0], x[1]);
                const Value above = apply<"atan2">(x[1], x[0]);
                return side == Side::Lower ? logFraction(below, above) : logFraction(above, below);
              },
          .drawBatch = &simd::BatchSamplers::halfCauchy,
          .draw = [](Random& random, const double* p) { return p[0] * std::tan(pi / 2 * random.uniform()); },
          .notInStan = {"density", "cdf", "lcdf", "lccdf", "rng"}};
}

Value negatedProduct(const Value& a, const Value& b) {
  return a * -b;
}

Distribution exponential() {
  return {.name = "exponential",
          .arguments = {nonNegativeVariate, rate},
          .example = {5.5},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.addLinear(negatedProduct, x[0], x[1]);
                if (terms.needs({1})) terms.add(log(x[1]));
              },
          .logTail = [](Values x, Side side) { return fromTail(x[0] * -x[1], Side::Upper, side); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::exponential,
          .draw = [](Random& random, const double* p) { return simd::drawExponential(random) / p[0]; }};
}

/// Adds log(x^a exp(-x) / gamma(a)) at x = t b, for a shape of any size. That depends on the argument at
/// position 1.
void addGammaWeight(Terms& terms, const Value& a, Value t, Value logT, const Value& b) {
  if (arePooled(terms, t, 1e150, a, b)) {
    const Value mean = meanOf(t);
    terms.addOnce(a * logSpread(t, mean));
    t = mean;
    logT = log(mean);
  }
  terms.add(apply<"gamma_kernel">(a, t, b, logT, log(b)));
  if (terms.needs({1})) terms.add(-apply<"reduced_lgamma">(a, a));
}

void addGamma(Terms& terms, Values x) {
  if (!areModest(x[1])) {
    Terms inside;
    addGammaWeight(terms.isSummed() ? terms : inside, x[1], x[0], log(x[0]), x[2]);
    if (terms.isSummed()) return terms.add(-log(x[0]));
    // Outside Stan's function the variate may be zero.
    return terms.add(
        where(x[0], inside.total() - log(x[0]), timesLog(x[1] - 1.0, x[0]) + log(x[2]) - x[0] * x[2]));
  }
  if (terms.needs({0, 1})) terms.add(timesLog(x[1] - 1.0, x[0]));
  terms.addLinear(negatedProduct, x[0], x[2]);
  if (terms.needs({1, 2})) terms.add(x[1] * log(x[2]));
  if (terms.needs({1})) terms.add(-lgamma(x[1]));
}

Distribution gamma() {
  return {.name = "gamma",
          .arguments = {{"the variate", positiveFinite}, shape, rate},
          .example = {2.4, 3.2},
          .support = fromZero,
          .logDensity = addGamma,
          .logTail = [](Values x, Side side) { return logGammaTail(x[1], x[0] * x[2], side); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::gamma,
          .draw = [](Random& random, const double* p) { return simd::drawGamma(random, p[0]) / p[1]; }};
}

Distribution chiSquare() {
  return {.name = "chi_square",
          .arguments = {nonNegativeVariate, freedom},
          .example = {4},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                const Value half = 0.5 * x[1];
                if (terms.needs({1}) && isKnownWithin(x[0], smallestPositive, largestNumber))
                  return addGamma(terms, std::array{x[0], half, Value(0.5)});
                terms.add(gammaKernel(half - 1.0, x[0], 0.5));
                terms.add(terms.needs({1})  ? -ln2 - reducedLogFactorial(half)
                          : areModest(half) ? ln2 * (half - 1.0)
                                            : 0.0);
              },
          .logTail = [](Values x, Side side) { return logGammaTail(0.5 * x[1], 0.5 * x[0], side); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::chiSquare,
          .draw = [](Random& random, const double* p) { return 2 * simd::drawGamma(random, p[0] / 2); }};
}

/// The shape depends on the argument at position 1, and the scale on `scaleVaries`.
void addInverseGamma(Terms& terms, const Value& variate, const Value& a, const Value& b, bool scaleVaries) {
  const Value y = supported(terms, variate, 0.0 < variate);
  if (!areModest(a)) {
    addGammaWeight(terms, a, 1.0 / y, -log(y), b);
    return terms.add(-log(y));
  }
  if (terms.needs({0, 1})) terms.add((-1.0 - a) * log(y));
  terms.add(-b / y);
  if (terms.needs({1}) || scaleVaries) terms.add(a * log(b));
  if (terms.needs({1})) terms.add(-lgamma(a));
}

/// In logs, so that a draw is finite wherever it can be.
double drawInverseGamma(Random& random, double a, double b) {
  return std::exp(std::log(b) - simd::drawLogGamma(random, a));
}

Distribution inverseGamma() {
  return {.name = "inv_gamma",
          .arguments = {anyVariate, shape, scale},
          .example = {2.4, 3.2},
          .support = fromZero,
          .logDensity = [](Terms& terms,
                           Values x) { addInverseGamma(terms, x[0], x[1], x[2], terms.needs({2})); },
          .logTail = [](Values x, Side side) { return logGammaTail(x[1], x[2] / x[0], opposite(side)); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::inverseGamma,
          .draw = [](Random& random, const double* p) { return drawInverseGamma(random, p[0], p[1]); }};
}

Distribution inverseChiSquare() {
  return {.name = "inv_chi_square",
          .arguments = {anyVariate, freedom},
          .example = {4},
          .support = fromZero,
          .logDensity = [](Terms& terms, Values x) { addInverseGamma(terms, x[0], 0.5 * x[1], 0.5, false); },
          .logTail = [](Values x, Side side) { return logGammaTail(0.5 * x[1], 0.5 / x[0], opposite(side)); },
          .tailDomain = nonNegative,
          .draw = [](Random& random, const double* p) { return drawInverseGamma(random, p[0] / 2, 0.5); }};
}

Distribution scaledInverseChiSquare() {
  return {.name = "scaled_inv_chi_square",
          .arguments = {anyVariate, freedom, scale},
          .example = {4, 1.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                addInverseGamma(terms, x[0], 0.5 * x[1], 0.5 * x[1] * square(x[2]), terms.needs({1, 2}));
              },
          .logTail =
              [](Values x, Side side) {
                return logGammaTail(0.5 * x[1], 0.5 * x[1] * square(x[2]) / x[0], opposite(side));
              },
          .tailDomain = nonNegative,
          .draw = [](Random& random,
                     const double* p) { return drawInverseGamma(random, p[0] / 2, p[0] / 2 * p[1] * p[1]); }};
}

/// The log of (y / scale)^shape. The logs of data fold, and that of a scale often cancels an exponential.
Value logPower(const Value& y, const Value& exponent, const Value& unit) {
  return exponent * (log(y) - log(unit));
}

Distribution weibull() {
  return {.name = "weibull",
          .arguments = {finiteVariate, shape, scale},
          .example = {2.4, 3.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                const Value y = supported(terms, x[0], 0.0 <= x[0]);
                if (isKnownWithin(y, smallestPositive, largestNumber)) {
                  terms.add(apply<"poisson_log_kernel">(1.0, logPower(y, x[1], x[2])));
                  terms.add(-log(y));
                } else {  // Only pow has the right slopes at zero.
                  const Value ratio = y / x[2];
                  terms.add(timesLog(x[1] - 1.0, ratio) - apply<"pow">(ratio, x[1]) - log(x[2]));
                }
                if (terms.needs({1})) terms.add(log(x[1]));
              },
          .logTail = [](Values x, Side side) { return logHazardTail(logPower(x[0], x[1], x[2]), side); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::weibull,
          .draw = [](Random& random,
                     const double* p) { return p[1] * std::pow(simd::drawExponential(random), 1 / p[0]); }};
}

Distribution frechet() {
  return {.name = "frechet",
          .arguments = {positiveVariate, shape, scale},
          .example = {2.4, 3.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(apply<"poisson_log_kernel">(1.0, logPower(x[2], x[1], x[0])));
                if (terms.needs({0})) terms.add(-apply<"max">(log(x[0]), -largestNumber / 0x1p32));
                if (terms.needs({1})) terms.add(log(x[1]));
              },
          .logTail = [](Values x,
                        Side side) { return logHazardTail(logPower(x[2], x[1], x[0]), opposite(side)); },
          .tailDomain = positive,
          .draw = [](Random& random,
                     const double* p) { return p[1] * std::pow(simd::drawExponential(random), -1 / p[0]); }};
}

Distribution rayleigh() {
  return {.name = "rayleigh",
          .arguments = {positiveVariate, positiveScale},
          .example = {1.2},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(normalKernel(x[0], 0.0, x[1]));
                if (terms.needs({0})) terms.add(log(heldFinite(x[0])));
                if (terms.needs({1})) terms.add(-2.0 * log(x[1]));
              },
          .logTail = [](Values x, Side side) { return logHazardTail(logPower(x[0], 2.0, x[1]) - ln2, side); },
          .tailDomain = nonNegative,
          .draw = [](Random& random,
                     const double* p) { return p[0] * std::sqrt(2 * simd::drawExponential(random)); }};
}

Distribution logLogistic() {
  return {
      .name = "loglogistic",
      .arguments = {{"the variate", positiveFinite}, scale, shape},
      .example = {1.2, 2.4},
      .support = fromZero,
      .logDensity =
          [](Terms& terms, Values x) {
            terms.add(apply<"logistic_kernel">(logPower(x[0], x[2], x[1])));
            terms.add(-log(x[0]));
            if (terms.needs({1, 2})) terms.add(log(x[2]));
          },
      .logTail = [](Values x,
                    Side side) { return apply<"log_inv_logit">(facing(side, logPower(x[0], x[2], x[1]))); },
      .tailDomain = nonNegative,
      .draw =
          [](Random& random, const double* p) {
            const double u = random.uniform();
            return p[0] * std::pow(u / (1 - u), 1 / p[1]);
          },
      .notInStan = {"lcdf", "lccdf"}};
}

Support fromParameter(Values x) {
  return {x[1], simd::infinity};
}

Distribution pareto() {
  return {.name = "pareto",
          .arguments = {anyVariate, scale, shape},
          .example = {1.2, 2.4},
          .support = fromParameter,
          .logDensity =
              [](Terms& terms, Values x) {
                terms.restrict(x[1] <= x[0]);
                if (terms.needs({0, 2})) terms.add((-1.0 - x[2]) * log(where(0.0 < x[0], x[0], 1.0)));
                if (terms.needs({1, 2})) terms.add(x[2] * log(x[1]));
                if (terms.needs({2})) terms.add(log(x[2]));
              },
          .logTail = [](Values x, Side side) { return fromTail(x[2] * log(x[1] / x[0]), Side::Upper, side); },
          .tailDomain = nonNegative,
          .drawBatch = &simd::BatchSamplers::pareto,
          .draw = [](Random& random,
                     const double* p) { return p[0] * std::exp(simd::drawExponential(random) / p[1]); }};
}

Distribution lomax() {
  return {
      .name = "pareto_type_2",
      .arguments = {anyVariate, {"the location", anyNumber}, scale, shape},
      .example = {0.5, 1.2, 2.4},
      .support = fromParameter,
      .logDensity =
          [](Terms& terms, Values x) {
            terms.add((-1.0 - x[3]) * log1p((x[0] - x[1]) / x[2]));
            if (terms.needs({2})) terms.add(-log(x[2]));
            if (terms.needs({3})) terms.add(log(x[3]));
          },
      .logTail = [](Values x,
                    Side side) { return fromTail(-x[3] * log1p((x[0] - x[1]) / x[2]), Side::Upper, side); },
      .tailDomain = nonNegative,
      .draw = [](Random& random,
                 const double* p) { return p[0] + p[1] * std::expm1(simd::drawExponential(random) / p[2]); },
      .checkVariate = [](Values x, bool) { require(x[0], Relation::AtLeast, x[1], "the variate"); }};
}

}  // namespace

std::vector<Distribution> positiveDistributions() {
  return {logNormal(),
          halfNormal(),
          halfCauchy(),
          exponential(),
          gamma(),
          chiSquare(),
          inverseGamma(),
          inverseChiSquare(),
          scaledInverseChiSquare(),
          weibull(),
          frechet(),
          rayleigh(),
          logLogistic(),
          pareto(),
          lomax()};
}

}  // namespace credence::stanlib
