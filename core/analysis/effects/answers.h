#pragma once

// Questions to a regression whose answers are a few quantities. Each throws Error, and Cancelled.

#include "core/analysis/effects/regression.h"
#include "core/analysis/predict.h"
#include "core/formats/tables/summary/summary_table.h"

namespace credence::analysis {

/// Quantities with a value for each of a run's draws.
struct Answer {
  trace::Trace trace{};
  std::string note{};                   ///< Sentences on what they are.
  std::set<std::string> differences{};  ///< The variables whose sign is of interest.
};

/// Sentences that say if the draws are not from the posterior itself, each with a space after it.
std::string caveatOf(const Fit& fit);

/// Those that a table of results has: no effects of single groups, and none that only the sampler needs.
Answer coefficients(const Regression& regression);

/// The mean over the run's rows of what is expected with each level of `factor` given to all of them, and the
/// differences between levels. With `by`, which may be null, the same at each of its usual values.
Answer contrasts(const Regression& regression, const Predictor& factor, const Predictor* by,
                 const WorkOptions& work = {});

/// The mean over the run's rows of the slope along each number, and of each level's difference from the
/// reference.
Answer marginalEffects(const Regression& regression, const WorkOptions& work = {});

/// Gelman, Goodrich, Gabry and Vehtari's (2019) R², as brms has it: the variance of the means over its sum
/// with that of the residuals. Any fit has one; `regression` may be null.
Answer explainedVariance(const Fit& fit, const Regression* regression, const WorkOptions& work = {});

/// For each new row, what is expected and a new observation, or the probability of each category.
Answer predictions(const Regression& regression, const PredictionRequest& request,
                   const WorkOptions& work = {});
/// The data of one row, with a value for each of the predictors. A code past the last is a new group.
run::InputFiles oneRow(const Regression& regression, std::span<const double> values);

struct Estimates {
  stats::Summary summary{};
  std::vector<double> positive{};  ///< For each row, the probability that it is above 0, or NaN.
  std::string note{};

  /// The summary's columns, and `p_positive` if any row has it.
  [[nodiscard]] formats::ResultTable table(formats::Rounding rounding) const;
};

Estimates estimate(const Answer& answer, trace::Selection selection, stats::IntervalChoice interval,
                   const WorkOptions& work = {});

}  // namespace credence::analysis
