#pragma once

#include "core/array/shape.h"
#include "core/model/model.h"
#include "core/model/terms/formula.h"

namespace credence::model {

/// A variable of the data or the transformed data whose density is in the target.
struct Observed {
  std::string name;
  std::vector<std::size_t> shape;
  bool isInteger = false;
  bool isTransformedData = false;
  std::vector<double> values;  ///< In C order.
  /// How many indices pick one observation, which has `rowSize` elements.
  std::size_t rank = 0;
  std::size_t rowSize = 1;
  std::vector<std::size_t> rows;     ///< Those that have a term, counted in C order from 0.
  std::size_t firstObservation = 0;  ///< Observations are counted through all the variables.
  std::vector<lang::Span> statements;
  std::optional<lang::Span> joinedAt;  ///< Where its elements became one observation, if they did.
};

/// The terms of the target at one point, with all their constants.
struct TermTotals {
  double likelihood = 0;
  double prior = 0;
  double jacobian = 0;
};

/// A model's target, sorted into the likelihood of each observation, the priors and the Jacobian. Immutable
/// and cheap to copy; threads share one.
class Terms {
public:
  /// With no `observed` names, the variates that are data are observed. Throws lang::ProgramError at a term
  /// that cannot be placed, and Error for a name that cannot be observed.
  explicit Terms(const Model& model, std::span<const std::string> observed = {});

  [[nodiscard]] const Model& model() const;
  /// The values that a draw begins with, and that a Formula takes.
  [[nodiscard]] std::size_t parameterCount() const;
  [[nodiscard]] std::span<const Observed> observed() const;
  [[nodiscard]] std::size_t observationCount() const;
  /// One for each line that has any.
  [[nodiscard]] std::span<const lang::Span> priors() const;

  // Each throws lang::ProgramError, or Error if there is no line to name.

  /// That there are observations, and that each variable's can be told apart.
  void requireObservations() const;
  /// That no term is in doubt between prior and likelihood.
  void requireSeparation() const;
  /// That too, and that each parameter has a prior or a bounded range.
  void requireProperPrior() const;

  [[nodiscard]] Formula logLikelihoods(array::Range observations) const;
  /// The log likelihood, then the log density of each of `priors()`.
  [[nodiscard]] Formula totals() const;
  /// At unconstrained coordinates, with the most probable values of integer parameters.
  [[nodiscard]] TermTotals totalsAt(std::span<const double> point) const;

private:
  friend class NewEffects;
  friend class Replicator;
  struct State;
  std::shared_ptr<const State> state_;

  friend class AncestralPrior;
};

}  // namespace credence::model
