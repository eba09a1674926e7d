// The _glm densities: a distribution of one number whose first parameter is intercept + X * coefficients.

#include <fmt/core.h>

#include "core/ops/arrange.h"
#include "core/ops/distributions/distribution.h"
#include "core/ops/matrix.h"

namespace credence::ops {
namespace {

/// The arguments are the outcome, X, the intercept, the coefficients and perhaps one more parameter.
Value regression(const std::string& density, const CallContext& context, Values x) {
  require(x[2], finite, "the intercept");
  require(x[3], finite, "the coefficient");
  std::vector<Value> arguments{x[0], multiply(x[1], x[3]) + x[2]};
  arguments.insert(arguments.end(), x.begin() + 4, x.end());
  CallContext inner = context;
  if (const auto varying = context.varyingArguments)
    inner.varyingArguments = (*varying & 1U) | ((*varying & 0b1110U) != 0 ? 2U : 0U) | (*varying >> 4U << 2U);
  return findFunction(density)->bodies[arguments.size()](inner, arguments);
}

void addRegression(Library& library, std::string_view name, const std::string& density,
                   std::string_view outcome, std::string_view further) {
  const auto signature = [&](std::string_view predictors, std::string_view intercept) {
    return fmt::format("({}, {}, {}, vector{}) => real", outcome, predictors, intercept, further);
  };
  addDensity(library, name,
             {signature("matrix", "real"), signature("matrix", "vector"), signature("row_vector", "real"),
              signature("row_vector", "vector")},
             [density](const CallContext& context, Values x) { return regression(density, context, x); });
}

}  // namespace

void addRegressionDistributions(Library& library) {
  addRegression(library, "normal_id_glm", "normal_lpdf", "reals", ", reals");
  addRegression(library, "bernoulli_logit_glm", "bernoulli_logit_lpmf", "ints", "");
  addRegression(library, "poisson_log_glm", "poisson_log_lpmf", "ints", "");
  addRegression(library, "neg_binomial_2_log_glm", "neg_binomial_2_log_lpmf", "ints", ", reals");
}

}  // namespace credence::ops
