// Distributions of one int. In each function, x[0] is the variate and the parameters follow in Stan's order.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/distributions/distribution.h"
#include "core/ops/failure.h"

namespace credence::ops {
namespace {

using simd::Random;

constexpr Argument outcome{"the outcome", {0, 1, "0 or 1"}, true};
constexpr Argument count{"the count", nonNegative, true};
constexpr Argument trials{"the number of trials", nonNegative, true};
constexpr Argument chance{"the probability", probability};
constexpr Argument precision{"the precision", positiveFinite};

Value signOf(const Value& zeroOrOne) {
  return 2.0 * zeroOrOne - 1.0;
}

double inverseLogit(double x) {
  return 1 / (1 + std::exp(-x));
}

/// Stan's limit, which keeps a draw within an int.
double drawCount(Random& random, double mean) {
  if (!(mean < 0x1p30))
    throw Rejection(fmt::format("the Poisson rate is {}, but must be less than 2^30", describeNumber(mean)));
  return simd::drawPoisson(random, mean);
}

Distribution bernoulli() {
  return {"bernoulli",
          {outcome, chance},
          [](Terms& terms, Values x) {
            if (x[0].isScalar() || !x[1].isScalar())
              return terms.add(apply<"bernoulli_kernel">(signOf(x[0]), x[1]));
            const Value successes = sum(x[0]);
            terms.addOnce(apply<"lmultiply">(successes, x[1]) +
                          apply<"multiply_log1m">(static_cast<double>(x[0].size()) - successes, x[1]));
          },
          [](Random& random, const double* p) { return random.uniform() < p[0] ? 1.0 : 0.0; }};
}

Distribution bernoulliLogit() {
  return {"bernoulli_logit",
          {outcome, {"the log odds", anyNumber}},
          [](Terms& terms, Values x) { terms.add(apply<"bernoulli_logit_kernel">(signOf(x[0]), x[1])); },
          [](Random& random, const double* p) { return random.uniform() < inverseLogit(p[0]) ? 1.0 : 0.0; }};
}

void addCombinations(Terms& terms, Values x) {
  require(x[0], Relation::AtMost, x[1], "the count");
  if (terms.needsConstants()) terms.add(logChoose(x[1], x[0]));
}

Distribution binomial() {
  return {"binomial",
          {count, trials, chance},
          [](Terms& terms, Values x) {
            addCombinations(terms, x);
            terms.add(apply<"lmultiply">(x[0], x[2]));
            terms.add(apply<"multiply_log1m">(x[1] - x[0], x[2]));
          },
          [](Random& random, const double* p) { return simd::drawBinomial(random, p[0], p[1]); }};
}

Distribution binomialLogit() {
  return {"binomial_logit", {count, trials, {"the log odds", finite}}, [](Terms& terms, Values x) {
            addCombinations(terms, x);
            terms.add(apply<"binomial_logit_kernel">(x[0], x[1] - x[0], x[2]));
          }};
}

Distribution betaBinomial() {
  return {"beta_binomial",
          {{"the count", anyNumber, true},
           trials,
           {"the first shape", positiveFinite},
           {"the second shape", positiveFinite}},
          [](Terms& terms, Values x) {
            const Value possible = (0.0 <= x[0]) * (x[0] <= x[1]);
            terms.restrict(possible);
            const Value n = x[0] * possible;
            if (terms.needsConstants()) terms.add(logChoose(x[1], n));
            terms.add(apply<"lbeta">(n + x[2], x[1] - n + x[3]));
            terms.add(-apply<"lbeta">(x[2], x[3]));
          },
          [](Random& random, const double* p) {
            return simd::drawBinomial(random, p[0], simd::drawBeta(random, p[1], p[2]));
          }};
}

Distribution poisson() {
  return {"poisson",
          {count, {"the rate", nonNegative}},
          [](Terms& terms, Values x) {
            // An infinite rate gives minus infinity, not the NaN of infinity less itself.
            terms.add(apply<"lmultiply">(x[0], apply<"min">(x[1], largestNumber)));
            terms.add(-x[1]);
            if (terms.needsConstants()) terms.add(-lgamma(x[0] + 1.0));
          },
          [](Random& random, const double* p) { return drawCount(random, p[0]); }};
}

Distribution poissonLog() {
  return {"poisson_log",
          {count, {"the log rate", anyNumber}},
          [](Terms& terms, Values x) {
            terms.add(apply<"poisson_log_kernel">(x[0], x[1]));
            if (terms.needsConstants()) terms.add(-lgamma(x[0] + 1.0));
          },
          [](Random& random, const double* p) { return drawCount(random, std::exp(p[0])); }};
}

/// The negative binomial with `size` successes wanted, and the log odds of a failure.
void addNegativeBinomial(Terms& terms, const Value& n, const Value& size, const Value& logOdds,
                         bool needsSize) {
  terms.add(apply<"binomial_logit_kernel">(n, size, logOdds));
  if (needsSize) terms.add(-apply<"lbeta">(size, n + 1.0) - log(n + size));
}

double drawNegativeBinomial(Random& random, double mean, double size) {
  return drawCount(random, simd::drawGamma(random, size) / size * mean);
}

Distribution negativeBinomial() {
  return {
      "neg_binomial",
      {count, {"the shape", positiveFinite}, {"the inverse scale", positiveFinite}},
      [](Terms& terms, Values x) { addNegativeBinomial(terms, x[0], x[1], -log(x[2]), terms.needs({1})); },
      [](Random& random, const double* p) { return drawNegativeBinomial(random, p[0] / p[1], p[0]); }};
}

Distribution negativeBinomialByMean() {
  return {"neg_binomial_2",
          {count, {"the mean", positiveFinite}, precision},
          [](Terms& terms, Values x) {
            addNegativeBinomial(terms, x[0], x[2], log(x[1]) - log(x[2]), terms.needs({2}));
          },
          [](Random& random, const double* p) { return drawNegativeBinomial(random, p[0], p[1]); }};
}

Distribution negativeBinomialByLogMean() {
  return {"neg_binomial_2_log",
          {count, {"the log mean", finite}, precision},
          [](Terms& terms, Values x) {
            addNegativeBinomial(terms, x[0], x[2], x[1] - log(x[2]), terms.needs({2}));
          },
          [](Random& random, const double* p) { return drawNegativeBinomial(random, std::exp(p[0]), p[1]); }};
}

}  // namespace

void addDiscreteDistributions(Library& library) {
  for (const auto make : {bernoulli, bernoulliLogit, binomial, binomialLogit, betaBinomial, poisson,
                          poissonLog, negativeBinomial, negativeBinomialByMean, negativeBinomialByLogMean})
    addDistribution(library, make());
}

}  // namespace credence::ops
