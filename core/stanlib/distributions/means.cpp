#include <map>
#include <numbers>

#include "core/ir/reduce.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/distribution.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::stanlib {
namespace {

using simd::infinity;
using std::numbers::pi;

/// A positive variate's mean is infinite unless the shape exceeds `least`.
Value above(double least, const Value& shape, const Value& mean) {
  return select(least < shape, mean, infinity);
}

Value first(Values p) {
  return p[0];
}

Value studentMean(Values p) {
  return select(1.0 < p[0], p[1], simd::notANumber);
}

Value gammaOf(const Value& x) {
  return exp(lgamma(x));
}

/// The sum of k p[k], from k = 1.
Value meanCategory(const Value& shares) {
  return sum(cumulativeSum(shares, true));
}

std::vector<Value> realsOf(Values values) {
  std::vector<Value> reals(values.size());
  std::ranges::transform(values, reals.begin(), toReal);
  return reals;
}

/// The distribution whose density is proportional to x times that of x. For a count it is that of x - 1.
struct SizeBiased {
  std::string_view family;
  std::vector<Value> parameters;
  Value (*scale)(const Value& x, Values p) = nullptr;  ///< If it is the distribution of a function of x.
};

std::optional<SizeBiased> sizeBiased(std::string_view family, Values p) {
  // clang-format off
  static const std::map<std::string_view, SizeBiased (*)(Values)> rules{
      {"beta", [](Values q) { return SizeBiased{"beta", {q[0] + 1.0, q[1]}}; }},
      {"beta_binomial", [](Values q) { return SizeBiased{"beta_binomial", {q[0] - 1.0, q[1] + 1.0, q[2]}}; }},
      {"beta_proportion", [](Values q) { return SizeBiased{"beta", {q[0] * q[1] + 1.0, (1.0 - q[0]) * q[1]}}; }},
      {"binomial", [](Values q) { return SizeBiased{"binomial", {q[0] - 1.0, q[1]}}; }},
      {"chi_square", [](Values q) { return SizeBiased{"chi_square", {q[0] + 2.0}}; }},
      {"exponential", [](Values q) { return SizeBiased{"gamma", {2.0, q[0]}}; }},
      {"gamma", [](Values q) { return SizeBiased{"gamma", {q[0] + 1.0, q[1]}}; }},
      {"lognormal", [](Values q) { return SizeBiased{"lognormal", {q[0] + square(q[1]), q[1]}}; }},
      {"neg_binomial", [](Values q) { return SizeBiased{"neg_binomial", {q[0] + 1.0, q[1]}}; }},
      {"neg_binomial_2", [](Values q) { return SizeBiased{"neg_binomial", {q[1] + 1.0, q[1] / q[0]}}; }},
      {"poisson", [](Values q) { return SizeBiased{"poisson", {q[0]}}; }},
      {"weibull", [](Values q) {
         return SizeBiased{"gamma", {1.0 + 1.0 / q[0], 1.0},
                           [](const Value& x, Values w) { return select(0.0 < x, exp(w[0] * log(x / w[1])), 0.0); }}; }}};
  // clang-format on
  const auto found = rules.find(family);
  return found != rules.end() ? std::optional(found->second(p)) : std::nullopt;
}

}  // namespace

std::optional<Value> meanOfFamily(std::string_view family, Values parameters) {
  // clang-format off
  static const std::map<std::string_view, Value (*)(Values)> means{
      {"bernoulli", first},
      {"bernoulli_logit", [](Values p) { return apply<"inv_logit">(p[0]); }},
      {"beta", [](Values p) { return p[0] / (p[0] + p[1]); }},
      {"beta_binomial", [](Values p) { return p[0] * p[1] / (p[1] + p[2]); }},
      {"beta_neg_binomial", [](Values p) { return above(1, p[1], p[0] * p[2] / (p[1] - 1.0)); }},
      {"beta_proportion", first},
      {"binomial", [](Values p) { return p[0] * p[1]; }},
      {"binomial_logit", [](Values p) { return p[0] * apply<"inv_logit">(p[1]); }},
      {"categorical", [](Values p) { return meanCategory(p[0]); }},
      {"categorical_logit", [](Values p) { return meanCategory(softmax(p[0])); }},
      {"chi_square", first},
      {"dirichlet", [](Values p) { return p[0] / sum(p[0]); }},
      {"discrete_range", [](Values p) { return 0.5 * (p[0] + p[1]); }},
      {"double_exponential", first},
      {"exp_mod_normal", [](Values p) { return p[0] + 1.0 / p[2]; }},
      {"exponential", [](Values p) { return 1.0 / p[0]; }},
      {"frechet", [](Values p) { return above(1, p[0], p[1] * gammaOf(1.0 - 1.0 / p[0])); }},
      {"gamma", [](Values p) { return p[0] / p[1]; }},
      {"gumbel", [](Values p) { return p[0] + std::numbers::egamma * p[1]; }},
      {"hypergeometric", [](Values p) { return p[0] * p[1] / (p[1] + p[2]); }},
      {"inv_chi_square", [](Values p) { return above(2, p[0], 1.0 / (p[0] - 2.0)); }},
      {"inv_gamma", [](Values p) { return above(1, p[0], p[1] / (p[0] - 1.0)); }},
      {"logistic", first},
      {"loglogistic", [](Values p) { return above(1, p[1], p[0] * (pi / p[1]) / apply<"sin">(pi / p[1])); }},
      {"lognormal", [](Values p) { return exp(p[0] + 0.5 * square(p[1])); }},
      {"multi_normal", first},
      {"multi_normal_cholesky", first},
      {"multi_student_t", studentMean},
      {"multi_student_t_cholesky", studentMean},
      {"multinomial", [](Values p) { return p[0] * p[1]; }},
      {"multinomial_logit", [](Values p) { return softmax(p[0]) * p[1]; }},
      {"dirichlet_multinomial", [](Values p) { return p[0] / sum(p[0]) * p[1]; }},
      {"neg_binomial", [](Values p) { return p[0] / p[1]; }},
      {"neg_binomial_2", first},
      {"neg_binomial_2_log", [](Values p) { return exp(p[0]); }},
      {"normal", first},
      {"ordered_logistic", [](Values p) { return 1.0 + sum(apply<"inv_logit">(p[0] - p[1])); }},
      {"ordered_probit", [](Values p) { return 1.0 + sum(apply<"normal_cdf">(p[0] - p[1])); }},
      {"pareto", [](Values p) { return above(1, p[1], p[1] * p[0] / (p[1] - 1.0)); }},
      {"pareto_type_2", [](Values p) { return above(1, p[2], p[0] + p[1] / (p[2] - 1.0)); }},
      {"poisson", first},
      {"poisson_log", [](Values p) { return exp(p[0]); }},
      {"rayleigh", [](Values p) { return p[0] * std::sqrt(pi / 2); }},
      {"scaled_inv_chi_square", [](Values p) { return above(2, p[0], p[0] * square(p[1]) / (p[0] - 2.0)); }},
      {"skew_double_exponential", [](Values p) { return p[0] + p[1] * (0.5 - p[2]) / (p[2] * (1.0 - p[2])); }},
      {"skew_normal", [](Values p) { return p[0] + p[1] * p[2] * sqrt(2 / pi / (1.0 + square(p[2]))); }},
      {"std_normal", [](Values) { return Value(0.0); }},
      {"student_t", studentMean},
      {"uniform", [](Values p) { return 0.5 * (p[0] + p[1]); }},
      {"weibull", [](Values p) { return p[1] * gammaOf(1.0 + 1.0 / p[0]); }},
      {"yule_simon", [](Values p) { return above(1, p[0], p[0] / (p[0] - 1.0)); }}};
  // clang-format on
  const auto found = means.find(family);
  if (found == means.end()) return std::nullopt;
  return found->second(realsOf(parameters));
}

Value massWithin(const Distribution& distribution, Values parameters, const Value& lower,
                 const Value& upper) {
  const auto tail = [&](const Value& bound, Side side) {
    return exp(pointwiseLogTail(distribution, withVariate(bound, parameters), side));
  };
  const Value below = tail(lower, Side::Lower);
  return select(below < 0.5, tail(upper, Side::Lower) - below,
                tail(lower, Side::Upper) - tail(upper, Side::Upper));
}

std::optional<Value> partialMean(const Distribution& distribution, Values parameters, const Value& lower,
                                 const Value& upper) {
  const std::vector<Value> p = realsOf(parameters);
  const auto density = [&](const Value& x) {
    return exp(logDensityAnywhere(distribution, withVariate(x, p)));
  };
  if (distribution.name == "normal")
    return p[0] * massWithin(distribution, p, lower, upper) +
           square(p[1]) * (density(lower) - density(upper));
  if (distribution.name == "student_t") {
    const auto edge = [&](const Value& x) {
      return select(square(x) < infinity, (p[0] * square(p[2]) + square(x - p[1])) * density(x),
                    select(1.0 < p[0], 0.0, infinity));
    };
    return p[1] * massWithin(distribution, p, lower, upper) + (edge(lower) - edge(upper)) / (p[0] - 1.0);
  }
  const std::optional<SizeBiased> biased = sizeBiased(distribution.name, p);
  if (!biased) return std::nullopt;
  const auto moved = [&](const Value& x) {
    if (distribution.isDiscrete()) return x - 1.0;
    return biased->scale != nullptr ? biased->scale(x, p) : x;
  };
  const Value mean = *meanOfFamily(distribution.name, p);
  const Value share =
      massWithin(*findDistribution(biased->family), biased->parameters, moved(lower), moved(upper));
  return select(0.0 < mean, mean * share, mean);
}

}  // namespace credence::stanlib
