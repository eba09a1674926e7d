// Distributions of a count with no upper limit.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/failure.h"
#include "core/simd/special/functions.h"
#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

using namespace common;  // NOLINT(google-build-using-namespace)
using simd::Random;

/// Stan's limit, which keeps a draw within an int.
double drawCount(Random& random, double mean) {
  if (!(mean < 0x1p30))
    throw Rejection(fmt::format("the Poisson rate is {}, but must be less than 2^30", describeNumber(mean)));
  return simd::drawPoisson(random, mean);
}

void addPoissonLog(Terms& terms, Values x) {
  if (terms.needsConstants() && !areModestCounts(x[0])) {
    // Each huge count is measured against itself. The bound keeps an infinite rate from giving NaN.
    const Value logRatio = apply<"min">(x[1], 1e3) - log(x[0]);
    terms.add(where(simd::hugeShape < x[0], x[0] * (logRatio - apply<"expm1">(logRatio)),
                    apply<"poisson_log_kernel">(x[0], x[1])));
    return terms.add(-reducedLogFactorial(x[0] + 1.0));
  }
  terms.add(apply<"poisson_log_kernel">(x[0], x[1]));
  if (terms.needsConstants()) terms.add(-lgamma(x[0] + 1.0));
}

void addPoisson(Terms& terms, Values x) {
  const Value& n = x[0];
  if (const auto logRate = argumentOf(op<"exp">(), x[1]); logRate && x[1].cells().size() >= n.cells().size())
    return addPoissonLog(terms, std::array{n, *logRate});
  if (terms.needsConstants() && !(n.isConstant() ? areModest(n) : areModestCounts(n))) {
    terms.add(gammaKernel(n, x[1], 1.0));
    return terms.add(-reducedLogFactorial(n + 1.0));
  }
  // An infinite rate gives minus infinity, not the NaN of infinity less itself.
  terms.addLinear(timesLog, n, apply<"min">(x[1], largestNumber));
  terms.add(-x[1]);
  if (terms.needsConstants()) terms.add(-lgamma(n + 1.0));
}

Distribution poisson() {
  return {.name = "poisson",
          .arguments = {count, {"the rate", nonNegative}},
          .example = {5.5},
          .support = fromZero,
          .logDensity = addPoisson,
          .logTail = [](Values x, Side side) { return logGammaTail(x[0] + 1.0, x[1], opposite(side)); },
          .drawBatch = &simd::BatchSamplers::poisson,
          .draw = [](Random& random, const double* p) { return drawCount(random, p[0]); },
          .checkDraw = [](Values p) { require(p[0], positive, "the rate"); }};
}

Distribution poissonLog() {
  return {.name = "poisson_log",
          .arguments = {count, {"the log rate", anyNumber}},
          .example = {1.7},
          .support = fromZero,
          .logDensity = addPoissonLog,
          .drawBatch = &simd::BatchSamplers::poissonLog,
          .draw = [](Random& random, const double* p) { return drawCount(random, std::exp(p[0])); }};
}

/// The log of gamma(n + size) / (n! gamma(size)).
Value logMultichoose(const Value& n, const Value& size) {
  return -lbeta(size, n + 1.0) - log(n + size);
}

/// The negative binomial with `size` successes wanted, and the log odds of a failure.
void addNegativeBinomial(Terms& terms, const Value& n, const Value& size, const Value& logOdds,
                         bool needsSize) {
  if (needsSize && !areModestCounts(n)) {
    const Value logSuccess = apply<"log_inv_logit">(-logOdds);
    addBetaInLogs(terms, logSuccess, apply<"log_inv_logit">(logOdds), size, n + 1.0);
    return terms.add(logSuccess - log(n + size));
  }
  terms.add(apply<"binomial_logit_kernel">(n, size, logOdds));
  if (needsSize) terms.add(onDistinct(n, size, logMultichoose));
}

double drawNegativeBinomial(Random& random, double mean, double size) {
  return drawCount(random, simd::drawGamma(random, size) / size * mean);
}

Distribution negativeBinomial() {
  return {
      .name = "neg_binomial",
      .arguments = {count, shape, {"the inverse scale", positiveFinite}},
      .example = {2.4, 0.5},
      .support = fromZero,
      .logDensity = [](Terms& terms,
                       Values x) { addNegativeBinomial(terms, x[0], x[1], -log(x[2]), terms.needs({1})); },
      .logTail = [](Values x, Side side) { return logBetaTail(x[1], x[0] + 1.0, log(x[2]), side); },
      .drawBatch = &simd::BatchSamplers::negativeBinomial,
      .draw = [](Random& random,
                 const double* p) { return drawNegativeBinomial(random, p[0] / p[1], p[0]); }};
}

Distribution negativeBinomialByMean() {
  return {.name = "neg_binomial_2",
          .arguments = {count, {"the mean", positiveFinite}, precision},
          .example = {5.5, 2.4},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                addNegativeBinomial(terms, x[0], x[2], log(x[1]) - log(x[2]), terms.needs({2}));
              },
          .logTail = [](Values x,
                        Side side) { return logBetaTail(x[2], x[0] + 1.0, log(x[2]) - log(x[1]), side); },
          .drawBatch = &simd::BatchSamplers::negativeBinomialByMean,
          .draw = [](Random& random, const double* p) { return drawNegativeBinomial(random, p[0], p[1]); }};
}

Distribution negativeBinomialByLogMean() {
  return {.name = "neg_binomial_2_log",
          .arguments = {count, {"the log mean", finite}, precision},
          .example = {1.7, 2.4},
          .support = fromZero,
          .logDensity =
              [](Terms& terms, Values x) {
                addNegativeBinomial(terms, x[0], x[2], x[1] - log(x[2]), terms.needs({2}));
              },
          .drawBatch = &simd::BatchSamplers::negativeBinomialByLogMean,
          .draw = [](Random& random,
                     const double* p) { return drawNegativeBinomial(random, std::exp(p[0]), p[1]); }};
}

Distribution betaNegativeBinomial() {
  return {
      .name = "beta_neg_binomial",
      .arguments = {count, {"the number of successes", positiveFinite}, firstShape, secondShape},
      .example = {5.5, 6, 3.2},
      .support = fromZero,
      .logDensity =
          [](Terms& terms, Values x) {
            if (!areModestCounts(x[0]))
              return terms.add(apply<"log_beta_binomial">(x[0], x[3], x[1], x[2]) + logFraction(x[3], x[0]));
            terms.add(apply<"reduced_lbeta">(x[1], x[2], x[0], x[3]));
            if (terms.needs({1, 2})) terms.add(-apply<"reduced_lbeta">(x[1], x[2], 0.0, 0.0));
            if (terms.needs({3})) terms.add(onDistinct(x[0], x[3], logMultichoose));
          },
      .logTail =
          [](Values x, Side side) {
            return applyElementwise(side == Side::Lower ? op<"log_beta_negative_binomial_cdf">()
                                                        : op<"log_beta_negative_binomial_ccdf">(),
                                    x);
          },
      .draw =
          [](Random& random, const double* p) {
            const double logSize = simd::drawLogGamma(random, p[0]);
            const double logSuccess = simd::drawLogGamma(random, p[1]);
            return drawCount(random, std::exp(logSize - logSuccess + simd::drawLogGamma(random, p[2])));
          }};
}

Distribution yuleSimon() {
  return {.name = "yule_simon",
          .arguments = {{"the count", {1, simd::infinity, "at least 1"}, true}, shape},
          .example = {3.2},
          .support =
              [](Values) {
                return Support{1.0, simd::infinity};
              },
          .logDensity =
              [](Terms& terms, Values x) {
                terms.add(onDistinct(x[0], x[1] + 1.0, lbeta));
                terms.add(log(x[1]));
              },
          .logTail =
              [](Values x, Side side) {
                const Value less = apply<"min">(x[0], x[1]);
                const Value more = apply<"max">(x[1], x[0]);  // At a tie, each takes its first.
                return fromTail(apply<"log_rising_factorial">(1.0, less) -
                                    apply<"log_rising_factorial">(more + 1.0, less),
                                Side::Upper, side);
              },
          // Geometric, with a chance of success whose log is exponential.
          .draw =
              [](Random& random, const double* p) {
                const double logFailure = std::log1p(-std::exp(-simd::drawExponential(random) / p[0]));
                return 1 + std::floor(simd::drawExponential(random) / std::abs(logFailure));
              }};
}

}  // namespace

std::vector<Distribution> countDistributions() {
  return {poisson(),
          poissonLog(),
          negativeBinomial(),
          negativeBinomialByMean(),
          negativeBinomialByLogMean(),
          betaNegativeBinomial(),
          yuleSimon()};
}

}  // namespace credence::stanlib
