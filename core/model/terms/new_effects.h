#pragma once

#include <map>

#include "core/model/terms/terms.h"

namespace credence::model {

/// Draws some elements of the parameters from their priors, given all the others. Immutable and cheap to
/// copy; threads share one.
class NewEffects {
public:
  /// `isNew` goes by the values that a draw begins with. Throws lang::ProgramError unless each of those is
  /// the variate of one of Stan's own densities, whose other variates are new too.
  NewEffects(const Terms& terms, const std::vector<bool>& isNew);

  /// Those that are drawn from, in the order of their first use.
  [[nodiscard]] std::span<const lang::Span> statements() const;
  /// The parameters, by their positions among the outputs, for which one of those has only constants.
  [[nodiscard]] const std::map<std::size_t, lang::Span>& fixedPriors() const;

  /// `parameters` has a row for each stream, as for a Formula. Fills in the new elements.
  void draw(std::span<simd::Random> streams, std::span<double> parameters) const;

  struct Density {
    double uncut = 0;
    double logMass = 0;  ///< Of the ranges that bounds and truncations leave.
  };
  /// Of the new elements of one row.
  [[nodiscard]] Density logDensity(std::span<const double> parameters) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace credence::model
