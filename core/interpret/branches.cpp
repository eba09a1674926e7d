// Decisions. One that depends on parameters is traced with both arms, each under a mask: what an arm assigns
// or adds to the target goes through a select, and its checks pass wherever it is not taken.

#include "core/interpret/bookmark.h"
#include "core/interpret/interpreter.h"
#include "core/interpret/staging.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Value;

/// Deeper nesting is most likely a recursion that parameters end.
constexpr int deepestMask = 24;
/// Past this many, a select for each element that an index may name costs more than a compiled loop.
constexpr std::size_t mostAlternatives = 8;

Value isZero(const Value& value) {
  return ir::equal(value, 0.0).as(Kind::Int);
}

/// `yes` or `no`, whichever is left if an arm always fails.
Value chosen(const Value& condition, const std::optional<Value>& yes, const std::optional<Value>& no,
             Kind kind) {
  if (!yes && !no) throw ir::NeedsPoint();
  if (!yes || !no) return (yes ? *yes : *no).as(kind);
  if (yes->shape() != no->shape()) throw ir::NeedsPoint();
  return ir::select(condition, *yes, *no).as(kind);
}

bool endsInJump(const lang::Statement& statement) {
  const auto* sequence = std::get_if<lang::Sequence>(&statement.node);
  if (sequence == nullptr) return std::holds_alternative<lang::Jump>(statement.node);
  return !sequence->statements.empty() && endsInJump(sequence->statements.back());
}

void findVariables(const lang::Statement& statement,
                   const std::function<void(const lang::Variable&)>& visit) {
  lang::findWithin({&statement, 1}, [&](const lang::Expression& part) {
    if (const auto* variable = std::get_if<lang::Variable>(&part.node)) visit(*variable);
    return false;
  });
}

}  // namespace

bool Interpreter::isOpen(const Value& condition) const {
  return settings_.recorder != nullptr && settings_.recorder->selects() && !condition.isConstant();
}

bool Interpreter::holds(const Value& condition) {
  if (condition.recorder() == nullptr && condition.lanes() == 1) return !condition.at(0).is(0);
  return ir::decided(ir::equal(condition, 0.0)).uniform() == 0;
}

bool Interpreter::underMask(const Value& condition, const std::function<void()>& arm) {
  ir::Recorder& recorder = *settings_.recorder;
  if (maskDepth_ == deepestMask) throw ir::NeedsPoint();
  const Value mask = recorder.mask != nullptr ? ir::select(*recorder.mask, condition, 0.0) : condition;
  const Scoped masked(recorder.mask, &mask);
  const Scoped deeper(maskDepth_, maskDepth_ + 1);
  recorder.hasGuards = true;
  // A failure on data may be that of one row only, which unrolling will tell.
  try {
    arm();
    return true;
  } catch (const ArmRejects&) {
    recorder.addGuard(mask, "");
  } catch (const Rejected&) {
    if (vectorLoop_ != nullptr && mask.lanes() > 1) throw;
    recorder.addGuard(mask, "");
  } catch (const lang::ProgramError& error) {
    if (vectorLoop_ != nullptr && mask.lanes() > 1) throw;
    recorder.addGuard(mask, error.diagnostic().message, error.diagnostic().span.begin);
  }
  return false;
}

Interpreter::Flow Interpreter::branch(const Value& condition, const std::function<Flow()>& yes,
                                      const std::function<Flow()>& no, bool endsIteration) {
  if (!isOpen(condition)) return holds(condition) ? yes() : no();
  std::optional<Flow> flow;
  const auto run = [&](const Value& when, const std::function<Flow()>& arm) -> std::optional<Value> {
    Flow taken = Flow::Next;
    if (!underMask(when, [&] { taken = arm(); })) return std::nullopt;
    if (taken == Flow::Continue && endsIteration) taken = Flow::Next;
    if ((flow && *flow != taken) || !returnedLeaves_.empty()) throw ir::NeedsPoint();
    flow = taken;
    return std::exchange(returned_, {});
  };
  const std::optional<Value> first = run(condition, yes);
  const std::optional<Value> second = run(isZero(condition), no);
  if (flow == Flow::Return) {
    const Kind kind = first && (first->kind() != Kind::Int || !second) ? first->kind() : second->kind();
    returned_ = chosen(condition, first, second, kind);
  }
  return flow.value_or(Flow::Next);
}

Interpreter::Flow Interpreter::execute(const lang::If& statement, lang::Span /*span*/) {
  const TermLogger::Scope scope(settings_.terms, &statement.condition);
  const Value condition = evaluate(statement.condition);
  const auto yes = [&] { return execute(*statement.whenTrue); };
  const auto no = [&] { return statement.whenFalse ? execute(*statement.whenFalse) : Flow::Next; };
  if (staging_ == nullptr || !isOpen(condition)) return branch(condition, yes, no, false);
  return stageIf(condition, usesOf({statement.whenTrue.get(), statement.whenFalse.get()}, {}).assigned, yes,
                 no);
}

Interpreter::Flow Interpreter::execute(const lang::Sequence& sequence, lang::Span /*span*/) {
  return executeAll(sequence.statements, &sequence == loopBody_);
}

Interpreter::Flow Interpreter::executeAll(std::span<const lang::Statement> statements, bool endsIteration) {
  for (const lang::Statement& statement : statements) {
    statements = statements.subspan(1);
    const auto* exit = settings_.recorder != nullptr && staging_ == nullptr
                           ? std::get_if<lang::If>(&statement.node)
                           : nullptr;
    if (exit == nullptr || exit->whenFalse || !endsInJump(*exit->whenTrue)) {
      if (const Flow flow = execute(statement); flow != Flow::Next) return flow;
      continue;
    }
    // All that follows an early exit is its other arm.
    return located(statement.span, "", [&] {
      const TermLogger::Scope scope(settings_.terms, &exit->condition);
      return branch(
          evaluate(exit->condition), [&] { return execute(*exit->whenTrue); },
          [&] { return executeAll(statements, endsIteration); }, endsIteration);
    });
  }
  return Flow::Next;
}

Value Interpreter::evaluate(const lang::Logical& logical, const lang::Expression& /*whole*/) {
  const Value left = evaluate(*logical.left);
  Value right = 0.0;
  if (!isOpen(left)) {
    if (holds(left) != logical.isAnd) return Value::integer(logical.isAnd ? 0 : 1);
    right = evaluate(*logical.right);
    return isOpen(right) ? isZero(isZero(right)) : Value::integer(holds(right) ? 1 : 0);
  }
  if (staging_ != nullptr) {
    return stageChoice(
        logical.isAnd ? left : isZero(left), [&] { return isZero(isZero(evaluate(*logical.right))); },
        [&] { return Value::integer(logical.isAnd ? 0 : 1); }, Kind::Int);
  }
  underMask(logical.isAnd ? left : isZero(left), [&] { right = isZero(isZero(evaluate(*logical.right))); });
  return (logical.isAnd ? ir::select(left, right, 0.0) : ir::select(left, 1.0, right)).as(Kind::Int);
}

Value Interpreter::evaluate(const lang::Conditional& conditional, const lang::Expression& whole) {
  const Value condition = evaluate(*conditional.condition);
  if (!isOpen(condition))
    return evaluate(holds(condition) ? *conditional.whenTrue : *conditional.whenFalse).as(whole.type.kind);
  if (staging_ != nullptr) {
    return stageChoice(
        condition, [&] { return evaluate(*conditional.whenTrue); },
        [&] { return evaluate(*conditional.whenFalse); }, whole.type.kind);
  }
  std::optional<Value> yes;
  std::optional<Value> no;
  underMask(condition, [&] { yes = evaluate(*conditional.whenTrue); });
  underMask(isZero(condition), [&] { no = evaluate(*conditional.whenFalse); });
  return chosen(condition, yes, no, whole.type.kind);
}

void Interpreter::store(lang::Slot slot, const ir::Selection& selection, Value value,
                        const stanlib::Function* combine) {
  if (selection.choice) {
    if (!selection.choice->index.isScalar()) throw ir::NeedsPoint();
    if (vectorLoop_ != nullptr && settings_.loops != nullptr &&
        selection.choice->alternatives.size() > mostAlternatives)
      throw ir::NeedsUnrolling("parameters or draws decide which element it assigns");
    std::int64_t index = 0;
    for (const ir::Selection& alternative : selection.choice->alternatives) {
      underMask(ir::equal(selection.choice->index, Value::integer(++index)),
                [&] { store(slot, alternative, value, combine); });
    }
    return;
  }
  Value& variable = frame_->values[slot];
  const bool isWatched = vectorLoop_ != nullptr && vectorLoop_->watches(*frame_, slot);
  const bool isMasked = maskDepth_ > frame_->maskDepthOf(slot);
  if (combine != nullptr || isMasked) {
    const Value before =
        isWatched ? vectorLoop_->readForUpdate(slot, selection) : ir::read(variable, selection);
    if (combine != nullptr) value = combine->bodies[2]({}, std::array{before, value});
    if (isMasked && value.shape() == before.shape())
      value = ir::select(*settings_.recorder->mask, value, before);
  }
  if (value.shape() != selection.shape && (value.size() > 0 || selection.size() > 0))
    throw SizeMismatch(value);
  if (staging_ != nullptr && staging_->store(*frame_, slot, selection, value)) return;
  if (isWatched) {
    vectorLoop_->write(slot, selection, value);
  } else if (selection.elements.empty() && selection.shape == variable.shape()) {
    variable = value.as(variable.kind(), variable.size() > 0 ? variable.shape() : value.shape());
  } else {
    ir::write(variable, selection, value);
  }
}

void Interpreter::executeByCases(std::span<const lang::Statement> statements) {
  const IntegerRange* split = nullptr;
  for (const lang::Statement& statement : statements) {
    findVariables(statement, [&](const lang::Variable& variable) {
      for (const IntegerRange& range : settings_.scalarIntegers) {
        if (range.slot == variable.slot && !frame_->values[range.slot].isConstant()) split = &range;
      }
    });
  }
  const auto executeEach = [&] {
    if (statements.size() == 1) return static_cast<void>(execute(statements[0]));
    for (const lang::Statement& statement : statements) executeByCases({&statement, 1});
  };
  if (split == nullptr) return executeEach();

  const Frame before = *frame_;
  Bookmark bookmark(terms_, settings_.recorder);
  try {
    return executeEach();
  } catch (const ir::NeedsPoint&) {
    if (statements.size() == 1 && std::holds_alternative<lang::Declaration>(statements[0].node)) throw;
    *frame_ = before;
    bookmark.restore();
  }
  const Value open = frame_->values[split->slot];
  for (std::int64_t value = split->lowest; value <= split->highest; ++value) {
    const Scoped known(frame_->values[split->slot], Value::integer(value));
    loopHistory_.clear();
    underMask(ir::equal(open, Value::integer(value)), [&] { executeByCases(statements); });
  }
}

}  // namespace credence::interpret
