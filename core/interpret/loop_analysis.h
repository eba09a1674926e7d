#pragma once

// What the text of a loop shows before it runs.

#include <functional>
#include <map>

#include "core/lang/ast.h"

namespace credence::interpret {

struct LoopFacts {
  /// Why its rows cannot run together on numbers; null if they may.
  const char* obstacle = nullptr;
  /// The body can change the upper bound, which Stan evaluates before each iteration.
  bool boundChanges = false;
  /// The body assigns to the container that it goes through.
  bool containerChanges = false;
  /// The body has a loop, or calls a function of the program.
  bool mayHoldLoops = false;
  /// The variables from outside that the body assigns.
  std::vector<lang::Slot> assigned;
  /// Those of them that it only ever adds to.
  std::vector<lang::Slot> accumulated;
  std::map<lang::Slot, std::string_view> names;
};

LoopFacts analyseLoop(const lang::For& loop);

/// What some code does with the variables from outside it, in the order of their slots, and how it ends.
struct VariableUses {
  std::vector<lang::Slot> mentioned{};
  std::vector<lang::Slot> assigned{};
  bool jumps = false;  ///< By a break or a continue that belongs to a loop around it.
  bool returns = false;
};

/// Ignores the null ones.
VariableUses usesOf(std::initializer_list<const lang::Statement*> statements,
                    std::initializer_list<const lang::Expression*> expressions);
/// Of the whole loop.
VariableUses usesOf(const lang::For& loop);

/// The expression under any number of indices.
inline const lang::Expression& rootOf(const lang::Expression& expression) {
  const auto* indexed = std::get_if<lang::Indexed>(&expression.node);
  return indexed == nullptr ? expression : rootOf(*indexed->base);
}

inline const lang::Variable* rootVariable(const lang::Expression& expression) {
  return std::get_if<lang::Variable>(&rootOf(expression).node);
}

}  // namespace credence::interpret
