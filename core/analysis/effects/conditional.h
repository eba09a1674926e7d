#pragma once

#include "core/analysis/effects/regression.h"
#include "core/stats/spread.h"
#include "core/trace/selection.h"

namespace credence::analysis {

/// One predictor, or one for each value of another or of a group.
struct EffectChoice {
  const Predictor* x = nullptr;
  const Predictor* by = nullptr;

  bool operator==(const EffectChoice&) const = default;
};

/// Each predictor, and then each pair that interacts.
std::vector<EffectChoice> effectsOf(const Regression& regression);
/// By name, or for no `x` all of them. Throws Error.
std::vector<EffectChoice> effectsOf(const Regression& regression, std::string_view x, std::string_view by);
/// Each factor, alone and by each predictor that it interacts with.
std::vector<EffectChoice> contrastsOf(const Regression& regression);
/// By name, or for no `x` each factor. Throws Error.
std::vector<EffectChoice> contrastsOf(const Regression& regression, std::string_view x, std::string_view by);

/// The expected outcome along a predictor, with the others at their means and reference levels and no effects
/// of groups. The curve of a group has its own effects, and is of its own rows.
struct ConditionalEffect {
  struct Curve {
    std::string level{};     ///< Of `by`.
    std::string category{};  ///< Of the outcome.
    std::vector<double> x{};
    std::vector<stats::Spread> y{};
    std::vector<std::size_t> rows{};  ///< The run's rows that have this level; for a number, none.
  };

  EffectChoice choice{};
  std::vector<Curve> curves{};
  std::string held{};  ///< For people: `age = 41.3, arm = placebo`.
  std::size_t levelsLeftOut = 0;
};

struct ConditionalOptions {
  trace::Selection selection{};
  stats::IntervalChoice interval{};
  std::vector<std::string> held{};  ///< Each `NAME=VALUE`, in place of a mean or a reference level.
  std::size_t points = 50;          ///< Along a number.
  std::size_t mostLevels = SIZE_MAX;
};

/// Throws Error, and Cancelled.
ConditionalEffect conditionalEffect(const Regression& regression, EffectChoice choice,
                                    const ConditionalOptions& options, const WorkOptions& work = {});

}  // namespace credence::analysis
