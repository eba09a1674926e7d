#pragma once

// What a sweep looks for, how, and for how long. docs/reference/search.md describes the keys.

#include <array>
#include <optional>

#include "core/sweep/spec/fields.h"

namespace credence::sweep {

struct Objective {
  std::string metric{};
  bool maximises = false;
  std::string error{};  ///< The metric that holds its standard error, if it has one.

  /// Lower is better.
  [[nodiscard]] double lossOf(double value) const { return maximises ? -value : value; }
  /// NaN if the metrics lack it.
  [[nodiscard]] double lossIn(const Json& metrics) const;
};

/// Asynchronous successive halving (Li and others, 2020).
struct Pruning {
  std::string step{};             ///< The metric that counts a trial's progress. Empty to count its reports.
  std::optional<double> grace{};  ///< The first rung. By default it follows the length of a trial.
  double reduction = 3;          ///< Each rung is so many times the last, and one trial in so many passes it.
  std::optional<double> last{};  ///< No rung lies at or past this step.
};

struct SearchPlan {
  enum class Method : std::uint8_t { Random, Sobol, Tpe, Gp };
  static constexpr std::array<std::string_view, 4> methodNames{"random", "sobol", "tpe", "gp"};
  /// The trials after the presets that a guided search spreads evenly.
  static constexpr std::uint64_t firstTrials = 10;

  std::vector<Objective> objectives{};
  Method method = Method::Random;
  std::optional<Pruning> pruning{};
  std::optional<double> timeBudget{};  ///< Seconds.
  std::optional<std::uint64_t> patience{};

  [[nodiscard]] bool isGuided() const { return method >= Method::Tpe; }
  /// Whether the results so far decide what runs next.
  [[nodiscard]] bool isAdaptive() const { return isGuided() || patience; }
};

/// From a spec's own keys. Throws KeyError.
SearchPlan readSearchPlan(const Field& spec);

}  // namespace credence::sweep
