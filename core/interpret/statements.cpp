#include <fmt/core.h>

#include <cmath>

#include "core/interpret/interpreter.h"
#include "core/interpret/solver_cache.h"
#include "core/interpret/staging.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/ir/recorder.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/chances.h"
#include "core/stanlib/distributions/distribution.h"

namespace credence::interpret {

using ir::Kind;
using ir::Value;

namespace {

/// Names the first of several observations that a distribution of one number finds impossible.
void rejectImpossibleElement(std::string_view name, ir::Values arguments) {
  const stanlib::Distribution* distribution = stanlib::findDistribution(name);
  if (distribution == nullptr || distribution->arguments.size() != arguments.size()) return;
  for (std::size_t i = 0; i < arguments[0].size(); ++i) {
    std::vector<Value> one;
    for (const Value& argument : arguments)
      one.emplace_back(argument.at(argument.isScalar() ? 0 : i).number());
    if (!stanlib::logDensityAnywhere(*distribution, one).at(0).is(-simd::infinity)) continue;
    throw ops::Rejection(fmt::format("the density of {} is zero (element {})", one[0].describe(), i + 1));
  }
}

}  // namespace

Interpreter::Interpreter(const lang::Program& program, Frame variables, Settings settings)
    : program_(program), settings_(std::move(settings)), blockFrame_(std::move(variables)) {
  if (blockFrame_.solvers == nullptr) blockFrame_.solvers = std::make_shared<SolverCache>();
}

void Interpreter::restart() {
  terms_.clear();
  skippedPrint_ = false;
  printCount_ = 0.0;
  linesToSkip_ = 0;
  loopHistory_.clear();
  compilations_.clear();
}

void Interpreter::run(lang::Block block) {
  blockFrame_.localsVary = block == lang::Block::TransformedParameters || block == lang::Block::Model;
  const bool mayHaveCases = settings_.recorder != nullptr && !settings_.scalarIntegers.empty() &&
                            block != lang::Block::GeneratedQuantities;
  if (mayHaveCases && block == lang::Block::Model) return executeByCases(program_.block(block));
  for (const lang::Statement& statement : program_.block(block)) {
    if (mayHaveCases) {
      executeByCases({&statement, 1});
    } else {
      execute(statement);
    }
  }
  for (const lang::Statement& statement : program_.block(block)) {
    if (const auto* declaration = std::get_if<lang::Declaration>(&statement.node))
      checkConstraint(*declaration);
  }
}

Interpreter::Flow Interpreter::execute(const lang::Statement& statement) {
  if (staging_ != nullptr) staging_->requireSmall();
  return located(statement.span, "", [&] {
    return std::visit([&](const auto& node) { return execute(node, statement.span); }, statement.node);
  });
}

void Interpreter::accumulate(lang::Slot slot, const lang::Expression& sum) {
  const auto* call = std::get_if<lang::Call>(&sum.node);
  if (call == nullptr) return;
  accumulate(slot, call->arguments[0]);
  store(slot, ir::select(frame_->values[slot].kind(), {}, {}), evaluate(call->arguments[1]), call->builtin);
}

Interpreter::Flow Interpreter::execute(const lang::Assignment& assignment, lang::Span /*span*/) {
  const lang::Variable& name = *rootVariable(assignment.target);
  if (assignment.combine == nullptr && vectorLoop_ != nullptr &&
      vectorLoop_->accumulates(*frame_, name.slot)) {
    accumulate(name.slot, assignment.value);
    return Flow::Next;
  }
  Value value = evaluate(assignment.value);
  Value& variable = frame_->values[name.slot];
  const ir::Selection selection = selectionOf(assignment.target, variable);
  if (settings_.terms != nullptr) {
    const bool isWhole = std::holds_alternative<lang::Variable>(assignment.target.node);
    settings_.terms->assign(name.name, name.slot, isWhole ? nullptr : &selection,
                            assignment.combine == nullptr ? &assignment.value : nullptr);
  }
  try {
    store(name.slot, selection, std::move(value), assignment.combine);
  } catch (const SizeMismatch& mismatch) {
    const bool isWhole = std::holds_alternative<lang::Variable>(assignment.target.node);
    if (!isWhole || variable.size() > 0) {
      throw ops::Misuse(fmt::format("cannot assign a value of size {} to {}{}, which has size {}",
                                    mismatch.value.shape().describe(), isWhole ? "" : "this part of ",
                                    name.name, selection.shape.describe()));
    }
    // Stan lets an empty variable take any size.
    if (staging_ != nullptr || maskDepth_ > frame_->maskDepthOf(name.slot)) throw ir::NeedsPoint();
    if (vectorLoop_ != nullptr && vectorLoop_->watches(*frame_, name.slot))
      throw ir::NeedsUnrolling("it changes the size of a variable");
    variable = mismatch.value.as(variable.kind());
  }
  return Flow::Next;
}

void Interpreter::addToTarget(const Value& value) {
  // The logger takes the other kinds of term from their statements.
  if (settings_.terms != nullptr) return settings_.terms->addJacobian(value);
  if (staging_ != nullptr) return staging_->add(staging_->target, ir::sumOfCells(value));
  const Value taken = maskDepth_ > 0 ? ir::select(*settings_.recorder->mask, value, 0.0) : value;
  Value total = ir::sumOfCells(taken);
  if (vectorLoop_ != nullptr && taken.lanes() == 1)
    total = total * static_cast<double>(vectorLoop_->rows().size());
  const ir::Cell term = total.at(0);
  if (settings_.rejectNonFiniteTerms && !std::isfinite(term.number()))
    throw ops::Rejection(fmt::format("this adds {} to the log density", ir::describeNumber(term.number())));
  if (!term.is(0)) terms_.push_back(term);
}

Value Interpreter::target() const {
  return ir::sum(ir::vectorOfCells(terms_, settings_.recorder));
}

Interpreter::Flow Interpreter::execute(const lang::Increment& increment, lang::Span /*span*/) {
  if (increment.isJacobian && !settings_.jacobian) return Flow::Next;
  if (settings_.terms != nullptr) {
    settings_.terms->add(increment);
  } else {
    addToTarget(evaluate(increment.value));
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::execute(const lang::Tilde& tilde, lang::Span span) {
  const auto& call = std::get<lang::Call>(tilde.density.node);
  const std::vector<Value> arguments = evaluateAll(call.arguments);
  const std::string_view name = std::string_view(call.name).substr(0, call.name.rfind('_'));
  located(span, name, [&] {
    if (settings_.terms != nullptr) return settings_.terms->add(tilde, arguments);
    const Value density = invoke({call.builtin, call.user}, call, arguments, true);
    if (settings_.rejectNonFiniteTerms && arguments[0].isScalar() && density.at(0).is(-simd::infinity))
      throw ops::Rejection(
          fmt::format("the density of {} is zero", ir::describeNumber(arguments[0].at(0).number())));
    if (settings_.rejectNonFiniteTerms && call.builtin != nullptr && density.at(0).is(-simd::infinity))
      rejectImpossibleElement(name, arguments);
    addToTarget(density);
    const auto bound = [&](const lang::ExpressionPtr& given) {
      return given ? std::optional(evaluate(*given)) : std::nullopt;
    };
    if (tilde.lower || tilde.upper)
      addToTarget(truncation(tilde, arguments, bound(tilde.lower), bound(tilde.upper)));
  });
  return Flow::Next;
}

Value Interpreter::truncation(const lang::Tilde& tilde, ir::Values arguments,
                              const std::optional<Value>& from, const std::optional<Value>& to) {
  const auto& call = std::get<lang::Call>(tilde.density.node);
  const Value& variate = arguments[0];
  Value lower = from.value_or(-simd::infinity);
  const Value upper = to.value_or(simd::infinity);
  Value outside = ir::sum(ir::select((lower <= variate) * (variate <= upper), 0.0, -simd::infinity));
  // A discrete lower bound is itself inside the support.
  if (tilde.lower && tilde.isDiscrete) lower = lower - Value::integer(1);

  // A user's function takes its containers whole; the library's stand for one observation per element.
  std::size_t observations = 1;
  bool parametersDiffer = false;
  for (std::size_t i = 0; call.builtin != nullptr && i < arguments.size(); ++i) {
    if (arguments[i].isScalar()) continue;
    observations = arguments[i].size();
    parametersDiffer = parametersDiffer || i > 0;
  }
  if (observations == 0) return outside;

  // The library's cdfs sum over observations, but the mass between two bounds is needed for each.
  const bool isPointwise = tilde.atLower.builtin != nullptr && tilde.atUpper.builtin != nullptr;
  const stanlib::Distribution* distribution =
      isPointwise ? stanlib::findDistribution(std::string_view(call.name).substr(0, call.name.rfind('_')))
                  : nullptr;
  const auto at = [&](const Value& bound) {
    std::vector<Value> moved(arguments.begin(), arguments.end());
    moved[0] = bound;
    return moved;
  };
  const auto tail = [&](const lang::Callee& callee, const Value& bound) {
    return invoke(callee, call, at(bound), false);
  };
  const auto logMassBetween = [&] {
    if (distribution != nullptr) return stanlib::logMassBetween(*distribution, at(lower), upper);
    return stanlib::logDiffExp(tail(tilde.atUpper, upper), tail(tilde.atLower, lower));
  };
  const Value logMass = !tilde.upper   ? tail(tilde.atLower, lower)
                        : !tilde.lower ? tail(tilde.atUpper, upper)
                                       : logMassBetween();
  const bool isShared = !parametersDiffer || (distribution != nullptr && logMass.isScalar());
  return outside - ir::sum(logMass) * static_cast<double>(isShared ? observations : 1);
}

Interpreter::Flow Interpreter::execute(const lang::CallStatement& statement, lang::Span /*span*/) {
  evaluate(statement.call);
  return Flow::Next;
}

Interpreter::Flow Interpreter::execute(const lang::Jump& jump, lang::Span /*span*/) {
  if (jump.value && jump.value->type.kind == Kind::Tuple) {
    returnedLeaves_ = evaluateTuple(*jump.value);
  } else if (jump.value) {
    returned_ = evaluate(*jump.value);
  }
  if (staging_ != nullptr) return stageJump(jump);
  if (jump.form == lang::Jump::Form::Return) return Flow::Return;
  return jump.form == lang::Jump::Form::Break ? Flow::Break : Flow::Continue;
}

void Interpreter::print(std::string_view line) {
  if (linesToSkip_ > 0) {
    --linesToSkip_;
  } else if (settings_.print) {
    settings_.print(line);
  }
}

void Interpreter::notePrint(const Value& count) {
  if (count.isConstant() || settings_.loops == nullptr) {
    skippedPrint_ =
        skippedPrint_ || !std::ranges::all_of(count.cells(), [](ir::Cell cell) { return cell.is(0); });
  } else {
    printCount_ = printCount_ + ir::sumOfCells(ir::apply<"abs">(ir::toReal(count)));
  }
}

Interpreter::Flow Interpreter::execute(const lang::Message& message, lang::Span span) {
  if (staging_ != nullptr) {
    stageMessage(message);
    return Flow::Next;
  }
  if (maskDepth_ > 0 && message.form == lang::Message::Form::Reject) throw ArmRejects();
  const bool isPrint = message.form == lang::Message::Form::Print;
  if (vectorLoop_ != nullptr && !(isPrint && maskDepth_ > 0))
    throw ir::NeedsUnrolling("it prints or rejects");
  if (isPrint && settings_.recorder != nullptr) {
    notePrint(maskDepth_ > 0 ? *settings_.recorder->mask : 1.0);
    return Flow::Next;
  }
  if (maskDepth_ > 0) throw ops::Misuse("fatal_error is reached");
  std::string text;
  for (const lang::Expression& part : message.parts) {
    const auto* literal = std::get_if<lang::StringLiteral>(&part.node);
    text += literal != nullptr ? literal->text : describe(part);
  }
  if (message.form == lang::Message::Form::Reject) throw ops::Rejection(text);
  if (!isPrint) throw lang::ProgramError(program_.source, diagnose(span, "", text));
  print(text);
  return Flow::Next;
}

}  // namespace credence::interpret
