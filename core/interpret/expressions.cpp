#include <fmt/core.h>

#include "core/base/platform/memory.h"
#include "core/base/small_vector.h"
#include "core/interpret/draws.h"
#include "core/interpret/interpreter.h"
#include "core/interpret/open_ranges.h"
#include "core/interpret/staging.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"
#include "core/stanlib/distributions/state_space.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Subscript;
using ir::Value;

constexpr std::size_t fewestStepsToCompile = 16;
/// Recursion may use this much of a thread's usual 8 MB, and half of a smaller stack.
constexpr std::size_t stackLimit = std::size_t{3} << 20U;
/// Where this thread called its outermost user function. Solvers call functions through interpreters of their
/// own.
thread_local const char* stackBase = nullptr;

Value withKind(Value value, Kind kind) {
  if (value.kind() == kind || kind == Kind::Void) return value;
  return value.as(kind);
}

/// Whether the function is a density of one number, here given containers of one length.
bool isDensityOfEach(const stanlib::Function& function, ir::Values arguments) {
  const auto container = std::ranges::find_if_not(arguments, &Value::isScalar);
  if (!(function.name.ends_with("pdf") || function.name.ends_with("pmf")) || container == arguments.end())
    return false;
  std::vector<ir::Type> scalars;
  for (const Value& argument : arguments) {
    if (argument.lanes() > 1 || (!argument.isScalar() && argument.shape() != container->shape()))
      return false;
    scalars.push_back({.kind = argument.kind() == Kind::Int ? Kind::Int : Kind::Real});
  }
  return container->shape().rank() == 1 && container->size() > 1 && function.resultType(scalars);
}

/// With each observation in a lane, so that no shortcut over sums ties their integer parameters together.
Value densityByRows(const stanlib::Function& function, ir::Values arguments) {
  const std::size_t count = std::ranges::max(arguments, {}, &Value::size).size();
  std::vector<Value> rows(arguments.begin(), arguments.end());
  for (Value& row : rows) {
    if (!row.isScalar())
      row = ir::partsToLanes(row, count, row.kind() == Kind::Int ? Kind::Int : Kind::Real, {});
  }
  return ir::sumOfCells(function.bodies[rows.size()]({}, rows).withLanes(count));
}

/// Whether a density's parameter that only data decide is not known as a number.
bool hasHiddenData(ir::Values arguments, std::uint32_t varying) {
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if ((varying >> i & 1U) == 0 && !arguments[i].isConstant()) return true;
  }
  return false;
}

}  // namespace

Value Interpreter::evaluate(const lang::Expression& expression) {
  return std::visit(
      [&](const auto& node) -> Value {
        if constexpr (requires { this->evaluate(node, expression); }) {
          return evaluate(node, expression);
        } else {
          failAssertion("the checker has refused this expression", __FILE_NAME__, __LINE__);
        }
      },
      expression.node);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): one of an overload set
Value Interpreter::evaluate(const lang::NumberLiteral& literal, const lang::Expression& /*whole*/) {
  return literal.kind == Kind::Int ? Value::integer(static_cast<std::int64_t>(literal.value))
                                   : Value(literal.value);
}

Value Interpreter::evaluate(const lang::Variable& variable, const lang::Expression& /*whole*/) {
  const Value& value = frame_->values[variable.slot];
  if (vectorLoop_ != nullptr && vectorLoop_->watches(*frame_, variable.slot))
    vectorLoop_->noteRead(variable.slot, ir::select(value.kind(), value.shape(), {}));
  return value;
}

Value Interpreter::evaluate(const lang::Call& call, const lang::Expression& whole) {
  if (call.user != nullptr || call.passed != nullptr) {
    const std::vector<Value> leaves = evaluateAll(call.arguments);
    return located(whole.span, call.name, [&] {
      return withKind(call.passed != nullptr ? invokeHigherOrder(call, leaves)
                                             : invoke({.user = call.user}, call, leaves, call.unnormalised),
                      whole.type.kind);
    });
  }
  // Where only data decide the lengths, unrolling is quicker, since it goes through each range in lanes.
  if (staging_ != nullptr && staging_->isNeeded && whole.type.isScalar()) {
    const ExpressionReader reader{[this](const lang::Expression& part) { return evaluate(part); },
                                  std::bind_front(&Interpreter::selectionOf, this)};
    if (auto total = reduceOpenRanges(staging_->procedure, call, whole.type.kind, reader)) return *total;
  }
  SmallVector<Value, 3> arguments(call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const auto* variable = std::get_if<lang::Variable>(&call.arguments[i].node);
    // Sizes never change, so asking for one is no dependence between rows.
    const bool isSizeOfVariable =
        variable != nullptr && call.builtin != nullptr && call.builtin->readsOnlySizes;
    arguments[i] = isSizeOfVariable ? frame_->values[variable->slot] : evaluate(call.arguments[i]);
  }
  return located(whole.span, call.symbol.empty() ? std::string_view(call.name) : "", [&] {
    // Like a draw, the smoothed states have no gradient, and are found from numbers alone.
    if (settings_.draws != nullptr && (call.name.ends_with("_rng") || call.name == "hmm_hidden_state_prob")) {
      return settings_.draws->record(*settings_.recorder, *call.builtin, arguments.span(), whole.type,
                                     vectorLoop_ != nullptr ? vectorLoop_->rows().size() : 1);
    }
    return withKind(invoke({call.builtin}, call, arguments.span(), call.unnormalised), whole.type.kind);
  });
}

Value Interpreter::invoke(const lang::Callee& callee, const lang::Call& call, ir::Values arguments,
                          bool unnormalised) {
  if (settings_.terms != nullptr) {
    if (std::optional<Value> density = settings_.terms->invoke(call, arguments)) return std::move(*density);
  }
  if (callee.user != nullptr) return invokeUser(*callee.user, arguments, variesOf(call), unnormalised);
  stanlib::CallContext context{vectorLoop_ == nullptr ? settings_.random : nullptr};
  if (settings_.hasIntegers && settings_.recorder != nullptr && staging_ == nullptr &&
      isDensityOfEach(*callee.builtin, arguments))
    return densityByRows(*callee.builtin, arguments);
  if (unnormalised && unnormalised_ && !settings_.hasIntegers) {
    std::uint32_t varying = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i) varying |= mayVary(call.arguments[i]) ? 1U << i : 0U;
    context.varyingArguments = varying;
  }
  if (staging_ != nullptr) {
    staging_->procedure.hidesData =
        context.varyingArguments && hasHiddenData(arguments, *context.varyingArguments);
  }
  if (callee.builtin->logJacobian && settings_.jacobian)
    addToTarget(callee.builtin->logJacobian(context, arguments));
  const stanlib::Function::Body& body = callee.builtin->bodies[arguments.size()];
  if (settings_.loops != nullptr && vectorLoop_ == nullptr &&
      stanlib::stepsInLoop(*callee.builtin, arguments) >= fewestStepsToCompile && mayCompile(&call)) {
    const auto work = [&](Interpreter& inner) {
      std::vector<Value> imported;
      for (const Value& argument : arguments) imported.push_back(inner.staging_->procedure.import(argument));
      return body(context, imported);
    };
    if (Value result; compile(&call, {}, work, &result)) return result;
  }
  return body(context, arguments);
}

std::vector<std::uint8_t> Interpreter::variesOf(const lang::Call& call) const {
  std::vector<std::uint8_t> varies;
  varies.reserve(call.arguments.size());
  for (const lang::Expression& argument : call.arguments)
    varies.insert(varies.end(), ir::leafCount(argument.type), mayVary(argument) ? 1 : 0);
  return varies;
}

Value Interpreter::invokeUser(const lang::FunctionDefinition& function, ir::Values arguments,
                              std::span<const std::uint8_t> varies, bool unnormalised) {
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  const Scoped base(stackBase, stackBase == nullptr ? here : stackBase);
  if (static_cast<std::size_t>(std::abs(stackBase - here)) > std::min(stackLimit, platform::remainingStack()))
    throw ops::Misuse("the recursion is too deep");
  pollStop();

  const bool reachesTarget = function.name.ends_with("_lp") || function.name.ends_with("_jacobian");
  Frame frame(function.slotCount);
  frame.localsVary = reachesTarget;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    frame.values[i] = withKind(arguments[i], function.arguments[i].type.kind);
    frame.varies[i] = varies[i];
    frame.localsVary = frame.localsVary || varies[i] != 0;
  }
  if (settings_.terms != nullptr) settings_.terms->receive(frame);
  const Scoped inFrame(frame_, &frame);
  const Scoped dropping(unnormalised_, unnormalised_ && (unnormalised || reachesTarget));
  if (staging_ != nullptr) return stageCall(function);
  if (isNeeded(&function) && mayCompile(&function)) {
    Value result;
    const auto work = [&](Interpreter& inner) { return inner.stageCall(function); };
    if (compile(&function, usesOf({function.body.get()}, {}), work, &result)) return result;
  }
  const Flow flow = atSite(&function, [&] { return execute(*function.body); });
  if (function.result.kind == Kind::Void) return {};
  if (flow != Flow::Return) throw ops::Misuse("the function ended without returning a value");
  return std::exchange(returned_, {});
}

void Interpreter::fillSubscripts(const lang::Indexed& indexed, const ir::Shape& shape,
                                 std::span<Subscript> subscripts) {
  for (std::size_t i = 0; i < indexed.indices.size(); ++i) {
    const lang::Index& index = indexed.indices[i];
    if (!index.isRange) {
      subscripts[i] = Subscript::at(evaluate(*index.first));
    } else if (index.first || index.last) {
      const Value first = index.first ? evaluate(*index.first) : Value::integer(1);
      subscripts[i] = Subscript::range(
          first, index.last ? evaluate(*index.last) : Value::integer(static_cast<std::int64_t>(shape[i])));
    }
  }
}

ir::Selection Interpreter::selectionOf(const lang::Expression& place, const Value& root) {
  const auto* indexed = std::get_if<lang::Indexed>(&place.node);
  if (indexed == nullptr) return ir::select(root.kind(), root.shape(), {});
  const ir::Selection outer = selectionOf(*indexed->base, root);
  SmallVector<Subscript, 2> subscripts(indexed->indices.size());
  fillSubscripts(*indexed, outer.shape, subscripts.span());
  const lang::Variable* variable = rootVariable(place);
  return located(place.span, variable != nullptr ? std::string_view(variable->name) : "",
                 [&] { return ir::select(outer, subscripts.span()); });
}

Value Interpreter::evaluate(const lang::Indexed& /*indexed*/, const lang::Expression& whole) {
  const lang::Variable* variable = rootVariable(whole);
  if (variable == nullptr) {
    const Value root = evaluate(rootOf(whole));
    return ir::read(root, selectionOf(whole, root));
  }
  const Value& root = frame_->values[variable->slot];
  const ir::Selection selection = selectionOf(whole, root);
  if (vectorLoop_ != nullptr && vectorLoop_->watches(*frame_, variable->slot))
    vectorLoop_->noteRead(variable->slot, selection);
  return ir::read(root, selection);
}

Value Interpreter::evaluate(const lang::ContainerLiteral& literal, const lang::Expression& whole) {
  std::vector<Value> elements;
  elements.reserve(literal.elements.size());
  for (const lang::Expression& element : literal.elements) elements.push_back(evaluate(element));
  return located(whole.span, "", [&] { return ir::stack(elements, whole.type.kind); });
}

Value Interpreter::evaluate(const lang::TargetValue& /*value*/, const lang::Expression& /*whole*/) {
  if (settings_.terms != nullptr)
    throw ops::Misuse("a program that reads target() cannot be split into terms");
  if (vectorLoop_ != nullptr || staging_ != nullptr) throw ir::NeedsUnrolling("it reads target()");
  return target();
}

bool Interpreter::mayVary(const lang::Expression& expression) const {
  if (expression.type.kind == Kind::Int) return false;
  if (const auto* variable = std::get_if<lang::Variable>(&expression.node))
    return frame_->varies[variable->slot] != 0;
  if (std::holds_alternative<lang::TargetValue>(expression.node)) return true;
  const auto* call = std::get_if<lang::Call>(&expression.node);
  bool varies = call != nullptr && (call->name.ends_with("_lp") || call->name.ends_with("_jacobian"));
  lang::forEachChild(expression, [&](const lang::Expression& child) { varies = varies || mayVary(child); });
  return varies;
}

lang::Diagnostic Interpreter::diagnose(lang::Span span, std::string_view subject, std::string_view message) {
  return {.span = span,
          .message = subject.empty() ? std::string(message) : fmt::format("{}: {}", subject, message)};
}

}  // namespace credence::interpret
