#pragma once

// Reductions such as sum(x[1 : k] .* y[1 : k]) in a procedure, where k is not known. No value can have such a
// size, so they become loops over single elements.

#include "core/ir/procedure.h"
#include "core/lang/ast.h"

namespace credence::interpret {

struct ExpressionReader {
  std::function<ir::Value(const lang::Expression&)> evaluate;
  /// What the indices of an expression pick from the value that is innermost in it.
  std::function<ir::Selection(const lang::Expression&, const ir::Value&)> selectionOf;
};

/// Null unless the call is such a reduction.
std::optional<ir::Value> reduceOpenRanges(ir::Procedure& procedure, const lang::Call& call, ir::Kind kind,
                                          const ExpressionReader& reader);

}  // namespace credence::interpret
