#include "core/formula/family.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/array/column_type.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formula/moments.h"
#include "core/simd/special.h"

namespace credence::formula {

std::span<const Family> families() {
  using enum Support;
  using Names = std::vector<std::string_view>;
  static const Names ofReals{"identity", "log", "inverse"};
  static const Names ofPositives{"log", "identity", "inverse"};
  static const Names ofCounts{"log", "identity", "sqrt"};
  static const Names ofShares{"logit", "probit", "cloglog", "cauchit"};
  static const std::vector<Family> all{
      {"gaussian", "Measurements", Real, ofReals, {"sigma"}, "normal", "{mu}, {sigma}"},
      {"student",
       "Measurements with outliers",
       Real,
       ofReals,
       {"sigma", "nu"},
       "student_t",
       "{nu}, {mu}, {sigma}"},
      {"lognormal",
       "Positive amounts, normal on a log scale",
       Positive,
       {"identity"},
       {"sigma"},
       "lognormal",
       "{mu}, {sigma}"},
      {"gamma",
       "Positive amounts whose spread grows with their mean",
       Positive,
       ofPositives,
       {"shape"},
       "gamma",
       "{shape}, {shape} ./ {mu}"},
      {"weibull",
       "Times to an event whose risk rises or falls",
       Positive,
       ofPositives,
       {"shape"},
       "weibull",
       "{shape}, {mu} ./ tgamma(1 + inv({shape}))"},
      {"exponential",
       "Times to an event of constant risk",
       Positive,
       ofPositives,
       {},
       "exponential",
       "inv({mu})"},
      {"beta",
       "Shares between 0 and 1",
       Share,
       ofShares,
       {"phi"},
       "beta",
       "{mu} .* {phi}, (1 - {mu}) .* {phi}"},
      {"bernoulli", "Yes or no", Binary, ofShares, {}, "bernoulli", "{mu}", "logit"},
      {"binomial",
       "Successes out of trials()",
       Successes,
       ofShares,
       {},
       "binomial",
       "{trials}, {mu}",
       "logit"},
      {"beta_binomial",
       "Successes that vary more than binomial ones",
       Successes,
       ofShares,
       {"phi"},
       "beta_binomial",
       "{trials}, {mu} .* {phi}, (1 - {mu}) .* {phi}"},
      {"poisson", "Counts", Count, ofCounts, {}, "poisson", "{mu}", "log"},
      {"negbinomial",
       "Counts that vary more than Poisson ones",
       Count,
       ofCounts,
       {"shape"},
       "neg_binomial_2",
       "{mu}, {shape}",
       "log"},
      {"zero_inflated_poisson", "Counts with extra zeros", Count, ofCounts, {"zi"}, "poisson", "{mu}", "log"},
      {"zero_inflated_negbinomial",
       "Widely varying counts with extra zeros",
       Count,
       ofCounts,
       {"shape", "zi"},
       "neg_binomial_2",
       "{mu}, {shape}",
       "log"},
      {"zero_inflated_binomial",
       "Successes with extra zeros",
       Successes,
       ofShares,
       {"zi"},
       "binomial",
       "{trials}, {mu}",
       "logit"},
      {"hurdle_poisson",
       "Counts whose zeros have a model of their own",
       Count,
       ofCounts,
       {"hu"},
       "poisson",
       "{mu}",
       "log"},
      {"hurdle_negbinomial",
       "Widely varying counts whose zeros have a model of their own",
       Count,
       ofCounts,
       {"shape", "hu"},
       "neg_binomial_2",
       "{mu}, {shape}",
       "log"},
      {"cumulative", "Ordered categories", Ordered, {"logit", "probit"}, {}, "ordered", "{mu}, {thresholds}"},
      {"categorical", "Categories with no order", Categories, {"logit"}, {}, "categorical", "{mu}", "logit"},
  };
  return all;
}

const Family* findFamily(std::string_view name) {
  // brms has these in capitals too, since R has functions of the other names.
  if (name == "Gamma") name = "gamma";
  if (name == "Beta") name = "beta";
  const auto found = std::ranges::find(families(), name, &Family::name);
  return found == families().end() ? nullptr : &*found;
}

std::string_view linkOf(std::string_view family, std::string_view link) {
  const Family* found = findFamily(family);
  return link.empty() && found != nullptr ? found->links[0] : link;
}

const Link& linkCalled(std::string_view name) {
  static constexpr auto links = std::to_array<Link>({
      {"identity", "{}", [](double x) { return x; }},
      {"log", "exp({})", [](double x) { return std::log(x); }},
      {"logm1", "1 + exp({})", [](double x) { return std::log(x - 1); }},
      {"inverse", "inv({})", [](double x) { return 1 / x; }},
      {"sqrt", "square({})", [](double x) { return std::sqrt(x); }},
      {"logit", "inv_logit({})", [](double p) { return std::log(p / (1 - p)); }},
      {"probit", "Phi({})", [](double p) { return simd::normalQuantile(p); }},
      {"cloglog", "inv_cloglog({})", [](double p) { return std::log(-std::log1p(-p)); }},
      {"cauchit", "0.5 + atan({}) / pi()", [](double p) { return std::tan(std::numbers::pi * (p - 0.5)); }},
  });
  const auto* found = std::ranges::find(links, name, &Link::name);
  CREDENCE_ASSERT(found != links.end());
  return *found;
}

Suggestion suggestFamily(const array::Column& outcome) {
  using array::ColumnType;
  if (const ColumnType type = array::typeOf(outcome);
      type == ColumnType::Category || type == ColumnType::Ordered) {
    if (array::factorOf(outcome).levels.size() <= 2) return {"bernoulli", "two categories"};
    if (type == ColumnType::Ordered) return {"cumulative", "ordered categories"};
    return {"categorical", "several categories"};
  }
  std::vector<double> values = outcome.numbers;
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  if (values.size() < 2) return {"gaussian", "measurements"};
  const auto [least, most] = std::ranges::minmax(values);
  const auto [mean, sd] = momentsOf(values);
  // Whole numbers far from zero are more often rounded measurements.
  if (std::ranges::all_of(values, isExactInteger) && least >= 0 && least <= 3) {
    if (most <= 1) return {"bernoulli", "only 0 and 1"};
    if (sd * sd > 1.5 * mean) return {"negbinomial", "counts whose variance is well above their mean"};
    return {"poisson", "counts"};
  }
  if (least > 0 && most < 1) return {"beta", "numbers between 0 and 1"};
  double skewness = 0;
  for (const double x : values) skewness += std::pow((x - mean) / sd, 3) / static_cast<double>(values.size());
  if (least > 0 && skewness > 1.5) return {"lognormal", "positive numbers with a long upper tail"};
  return {"gaussian", "measurements"};
}

}  // namespace credence::formula
