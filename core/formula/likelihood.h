#pragma once

#include "core/formula/outcome.h"

namespace credence::formula {

/// The distribution of the outcome.
struct Likelihood {
  const Family& family;
  const Outcome& outcome;
  std::string distribution{};  ///< Stan's, with any link that it takes in.
  /// For the names in braces in the family's arguments, and for `zi` or `hu`.
  std::map<std::string, Operand, std::less<>> operands{};
};

/// `autoregression` is the call of `ar()`, if there is one. Throws Mistake.
void writeLikelihood(const Likelihood& likelihood, const std::optional<Node>& autoregression, Frame& frame);

}  // namespace credence::formula
