#include "core/lang/control_flow.h"

#include <algorithm>

#include "core/lang/walk.h"

namespace credence::lang {
namespace {

/// Whether `statement` holds a `break` that belongs to the loop around it.
bool breaks(const Statement& statement) {
  if (const auto* jump = std::get_if<Jump>(&statement.node)) return jump->form == Jump::Form::Break;
  if (std::holds_alternative<For>(statement.node) || std::holds_alternative<While>(statement.node))
    return false;
  bool found = false;
  forEachChild(
      statement, [](const Expression& /*child*/) {},
      [&](const Statement& child) { found = found || breaks(child); });
  return found;
}

bool loopAlwaysReturns(const Statement& body, bool isEndless) {
  return !breaks(body) && (isEndless || alwaysReturns(body));
}

}  // namespace

bool alwaysReturns(const Statement& body) {
  if (const auto* jump = std::get_if<Jump>(&body.node)) return jump->form == Jump::Form::Return;
  if (const auto* message = std::get_if<Message>(&body.node)) return message->form != Message::Form::Print;
  if (const auto* sequence = std::get_if<Sequence>(&body.node))
    return std::ranges::any_of(sequence->statements, alwaysReturns);
  if (const auto* branch = std::get_if<If>(&body.node))
    return branch->whenFalse && alwaysReturns(*branch->whenTrue) && alwaysReturns(*branch->whenFalse);
  if (const auto* loop = std::get_if<For>(&body.node)) return loopAlwaysReturns(*loop->body, false);
  if (const auto* loop = std::get_if<While>(&body.node)) {
    const auto* constant = std::get_if<NumberLiteral>(&loop->condition.node);
    return loopAlwaysReturns(*loop->body, constant != nullptr && constant->value != 0);
  }
  return false;
}

}  // namespace credence::lang
