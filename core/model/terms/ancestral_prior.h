#pragma once

#include "core/model/terms/terms.h"

namespace credence::model {

/// Draws each parameter from its own distribution, given those that it depends on. Unlike a Markov chain's,
/// such draws are exact and independent, in a funnel too. Immutable and cheap to copy.
class AncestralPrior {
public:
  /// Empty unless the prior is one of Stan's distributions for each parameter, or flat between fixed bounds.
  static std::optional<AncestralPrior> of(const Terms& terms);

  /// The parameters as a draw begins with them. They may be NaN, or break a constraint that involves other
  /// parameters. To get the prior, throw such a draw away whole.
  [[nodiscard]] std::vector<double> draw(simd::Random& random) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace credence::model
