// The _glm densities: another distribution, one of whose parameters is intercept + X * coefficients.

#include <fmt/core.h>

#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/procedure.h"
#include "core/ir/retracing.h"
#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

/// The context of a call in which the `count` arguments from `first` on have become one.
CallContext merged(CallContext context, unsigned first, unsigned count) {
  if (const auto varying = context.varyingArguments) {
    const bool varies = ((*varying >> first) & ((1U << count) - 1)) != 0;
    context.varyingArguments = (*varying & ((1U << first) - 1)) | (varies ? 1U << first : 0U) |
                               (*varying >> (first + count) << (first + 1));
  }
  return context;
}

/// Only data are checked, since they cost nothing at each point.
void checkPredictors(const Value& matrix) {
  if (matrix.isConstant() || isStaged(matrix)) require(matrix, finite, "the predictor");
}

/// From X, the intercept and the coefficients.
Value predictor(Values x) {
  checkPredictors(x[0]);
  require(x[1], finite, "the intercept");
  require(x[2], finite, "the coefficient");
  return multiply(x[0], x[2]) + x[1];
}

/// `before` and `after` are the types of the arguments around X, the intercept and the coefficients.
void addRegression(Library& library, std::string_view name, const std::string& density,
                   std::string_view before, std::string_view after) {
  const auto signature = [&](std::string_view predictors, std::string_view intercept) {
    return fmt::format("({}, {}, {}, vector{}) => real", before, predictors, intercept, after);
  };
  const auto first = static_cast<unsigned>(std::ranges::count(before, ',') + 1);
  addDensity(library, name,
             {signature("matrix", "real"), signature("matrix", "vector"), signature("row_vector", "real"),
              signature("row_vector", "vector")},
             [=](const CallContext& context, Values x) {
               require(x[0], finite, "the variate");
               if (x.size() > first + 3) require(x.back(), finite, "the last argument");
               std::vector<Value> arguments(x.begin(), x.begin() + first);
               arguments.push_back(predictor(x.subspan(first, 3)));
               arguments.insert(arguments.end(), x.begin() + first + 3, x.end());
               return callFunction(density, merged(context, first, 3), arguments);
             });
}

/// The arguments are the outcome, X, the coefficients and the cut points.
Value ordinal(const CallContext& context, Values x) {
  require(x[2], finite, "the coefficient");
  return callFunction("ordered_logistic_lpmf", merged(context, 1, 2),
                      std::array{x[0], multiply(x[1], x[2]), x[3]});
}

/// The arguments are the outcome, X, an intercept for each category and a column of coefficients for each.
Value categorical(const CallContext& context, Values x) {
  const std::size_t categories = columnCount(x[3]);
  requireSize(x[2].size(), categories, "the vector of intercepts");
  requireCategory(x[0], categories);
  const auto density = [&](const Value& outcome, const Value& logOdds) {
    return callFunction("categorical_logit_lpmf", merged(context, 1, 3), std::array{outcome, logOdds});
  };
  if (x[1].kind() == Kind::RowVector) return density(x[0], transposed(multiply(x[1], x[3])) + x[2]);

  const std::size_t rows = rowCount(x[1]);
  if (!x[0].isScalar()) requireSize(x[0].size(), rows, "the array of outcomes");
  if (lanesOf(x) > 1) throw NeedsUnrolling("each row already works on a whole regression");
  if (rows == 0) return 0.0;
  const Value coefficients = transposed(x[3]).as(Kind::Vector);
  std::vector<Value> columns(categories);
  for (std::size_t k = 0; k < categories; ++k)
    columns[k] = multiply(x[1], vectorAt(coefficients, k)) + elementAt(x[2], k);
  // Each row of X is a lane.
  const Value logOdds = stack(columns, Kind::Vector).as(Kind::Vector, {categories}, rows);
  return sumOfCells(density(x[0].isScalar() ? x[0] : x[0].as(Kind::Int, {}, rows), logOdds).withLanes(rows));
}

}  // namespace

void addRegressionDistributions(Library& library) {
  addRegression(library, "normal_id_glm", "normal_lpdf", "reals", ", reals");
  addRegression(library, "bernoulli_logit_glm", "bernoulli_logit_lpmf", "ints", "");
  addRegression(library, "binomial_logit_glm", "binomial_logit_lpmf", "ints, ints", "");
  addRegression(library, "poisson_log_glm", "poisson_log_lpmf", "ints", "");
  addRegression(library, "neg_binomial_2_log_glm", "neg_binomial_2_log_lpmf", "ints", ", reals");
  addDensity(library, "ordered_logistic_glm",
             {"(ints, matrix, vector, vector) => real", "(ints, row_vector, vector, vector) => real"},
             ordinal);
  addDensity(library, "categorical_logit_glm",
             {"(ints, matrix, vector, matrix) => real", "(ints, row_vector, vector, matrix) => real"},
             categorical);
  library.addWithContext("bernoulli_logit_glm_rng",
                         Library::Signatures{"(matrix, vector, vector) => array[] int",
                                             "(row_vector, vector, vector) => array[] int"},
                         [](const CallContext& context, Values x) {
                           return callFunction("bernoulli_logit_rng", context, std::array{predictor(x)});
                         });
}

}  // namespace credence::stanlib
