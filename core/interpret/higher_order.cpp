// Calls of the library's functions that take a function of the program.

#include "core/stanlib/functions/higher_order.h"

#include <fmt/core.h>

#include <set>

#include "core/interpret/interpreter.h"
#include "core/interpret/solver_cache.h"
#include "core/interpret/staging.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/graph.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"

namespace credence::interpret {
namespace {

using ir::Cell;
using ir::Kind;
using ir::Value;
using stanlib::HigherOrder;
using Form = HigherOrder::Form;

/// The arguments of a call, by their roles.
struct Arguments {
  std::vector<Value> own;
  std::vector<Value> passed;
  std::array<double, 3> controls;
};

Arguments sortArguments(const HigherOrder& signature, ir::Values values) {
  using Role = HigherOrder::Role;
  Arguments sorted{{}, {}, signature.controls};
  std::size_t controlCount = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Role role = i < signature.arguments.size() ? signature.arguments[i].role : Role::Passed;
    if (role == Role::Own) {
      sorted.own.push_back(values[i]);
    } else if (role == Role::Passed) {
      sorted.passed.push_back(values[i]);
    } else if (role == Role::Control) {
      if (values[i].lanes() > 1) throw ir::NeedsUnrolling("each row calls a solver");
      const Value control = ir::decided(ir::toReal(values[i]));
      require(control, ir::positiveFinite, signature.arguments[i].name);
      sorted.controls.at(controlCount++) = reduce(ops::op<"min">(), control).at(0).number();
    }
  }
  return sorted;
}

bool prints(const lang::FunctionDefinition& function, std::set<const lang::FunctionDefinition*>& seen) {
  if (!seen.insert(&function).second) return false;
  const auto callsPrinter = [&](const lang::Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && ((call->user != nullptr && prints(*call->user, seen)) ||
                               (call->passed != nullptr && prints(*call->passed, seen)));
  };
  bool found = false;
  const lang::StatementVisitor visit = [&](const lang::Statement& statement) {
    const auto* message = std::get_if<lang::Message>(&statement.node);
    found = found || (message != nullptr && message->form == lang::Message::Form::Print);
    lang::forEachChild(
        statement,
        [&](const lang::Expression& child) { found = found || findWithin(child, callsPrinter) != nullptr; },
        visit);
  };
  visit(*function.body);
  return found;
}

/// A solver's own inputs, and the arguments that it gives its callback.
struct Problem {
  std::vector<Value> inputs;
  std::vector<Value> variables;  ///< Only their kinds and shapes matter.
  ir::Shape resultShape;
  std::size_t callbackSize;
};

Problem odeProblem(const Arguments& x) {
  const Value state = ir::toReal(x.own[0]);
  const Value& start = x.own[1];
  const Value& times = x.own[2];
  if (state.size() == 0) throw ops::Misuse("the initial state has no elements");
  if (times.size() == 0) throw ops::Misuse("there are no times to solve for");
  require(state, ir::finite, "the initial state");
  require(start, ir::finite, "the initial time");
  require(times, ir::finite, "the time");
  require(ir::elementAt(times, 0), ir::Relation::Above, start, "the first time");
  const ir::Shape gaps{times.size() - 1};
  require(ir::part(times, 1, Kind::Vector, gaps) - ir::part(times, 0, Kind::Vector, gaps), ir::nonNegative,
          "the gap to the next time");
  for (const Value& argument : x.passed) require(argument, ir::finite, "an argument for the function");
  return {{start, times, state}, {0.0, state}, {times.size(), state.size()}, state.size()};
}

Problem problemOf(Form form, const Arguments& x) {
  if (form == Form::Integral) {
    require(x.own[0], ir::Relation::AtMost, x.own[1], "the lower limit");
    return {x.own, {0.0, 0.0}, {}, 1};
  }
  if (form != Form::Root) return odeProblem(x);
  const Value& guess = x.own[0];
  if (guess.size() == 0) throw ops::Misuse("the first guess has no elements");
  require(guess, ir::finite, "the first guess");
  return {{guess}, {guess}, guess.shape(), guess.size()};
}

/// Replaces the chosen cells by references to consecutive inputs of a callback, and collects what they were.
template <class IsInput>
Value abstracted(const Value& value, std::vector<Cell>& inputs, IsInput isInput) {
  if (std::ranges::none_of(value.cells(), isInput)) return value;
  Value pattern(value.kind(), value.shape());
  std::ranges::transform(value.cells(), pattern.write().begin(), [&](Cell cell) {
    if (!isInput(cell)) return cell;
    inputs.push_back(cell);
    return Cell(ir::Graph::parameterNode, inputs.size() - 1);
  });
  return pattern;
}

/// The way back, for any vector of inputs.
Value instantiated(const Value& pattern, const Value& inputs) {
  const bool hasInputs = std::ranges::any_of(pattern.cells(), &Cell::isReference);
  if (!hasInputs && pattern.recorder() == nullptr) return pattern;
  Value value(pattern.kind(), pattern.shape(), 1, hasInputs ? inputs.recorder() : nullptr);
  std::ranges::transform(pattern.cells(), value.write().begin(),
                         [&](Cell cell) { return cell.isReference() ? inputs.at(cell.element()) : cell; });
  return value;
}

std::unique_ptr<stanlib::Solver> makeSolver(Form form, const stanlib::Callback& callback, ir::Cells own,
                                            const std::array<double, 3>& controls) {
  if (form == Form::Integral) return makeQuadrature(callback, own, controls[0]);
  if (form == Form::Root) return makeRootFinder(callback, {controls[0], controls[1], controls[2]});
  return makeOdeSolver(callback, own, {form == Form::StiffOde, controls[0], controls[1], controls[2]});
}

}  // namespace

Value Interpreter::invokeHigherOrder(const lang::Call& call, ir::Values values) {
  const HigherOrder& signature = *call.higherOrder;
  if (signature.form != Form::PartialSum && signature.form != Form::Map) return solve(call, values);
  const std::vector<std::uint8_t> vary = variesOf(call);
  if (signature.form == Form::PartialSum) {
    // Any partition gives the same sum, and one slice gives the longest rows.
    require(values[1], {1, simd::infinity, "positive"}, "the grain size");
    const auto count = static_cast<std::int64_t>(values[0].shape()[0]);
    if (count == 0) return 0.0;
    std::vector<Value> arguments{values[0], Value::integer(1), Value::integer(count)};
    std::vector<std::uint8_t> varies{vary[0], 0, 0};
    arguments.insert(arguments.end(), values.begin() + 2, values.end());
    varies.insert(varies.end(), vary.begin() + 2, vary.end());
    if (settings_.terms != nullptr) {
      std::vector<int> positions{0, -1, -1};
      while (positions.size() < arguments.size()) positions.push_back(static_cast<int>(positions.size()) - 1);
      settings_.terms->pass(call, positions);
    }
    return invokeUser(*call.passed, arguments, varies, call.unnormalised);
  }

  const std::size_t jobCount = values[1].shape()[0];
  for (const Value& data : values.subspan(2)) {
    if (data.shape()[0] != jobCount)
      throw ops::Misuse(
          fmt::format("there are parameters for {} jobs, but data for {}", jobCount, data.shape()[0]));
  }
  std::vector<Value> results;
  std::size_t size = 0;
  for (std::size_t job = 1; job <= jobCount; ++job) {
    const auto of = [&](std::size_t i) {
      return ir::index(values[i], {ir::Subscript::at(Value::integer(static_cast<std::int64_t>(job)))});
    };
    results.push_back(invokeUser(*call.passed, std::array{values[0], of(1), of(2), of(3)}, vary, false));
    size += results.back().size();
  }
  return ir::join(results, Kind::Vector, {size});
}

std::function<Value(const Value&)> Interpreter::closure(const lang::FunctionDefinition& function,
                                                        std::vector<Value> patterns, bool echoes) const {
  Settings settings{.vectorise = false, .stop = settings_.stop};
  if (echoes) settings.print = settings_.print;
  // The cache owns the solver that owns this, so it must not be owned in turn.
  const std::shared_ptr<SolverCache> cache(std::shared_ptr<void>(), blockFrame_.solvers.get());
  return [&program = program_, &function, patterns = std::move(patterns), settings,
          cache](const Value& inputs) {
    Frame none(0);
    none.solvers = cache;
    Interpreter inner(program, std::move(none), settings);
    inner.settings_.recorder = inputs.recorder();
    std::vector<Value> arguments;
    for (const Value& pattern : patterns) arguments.push_back(instantiated(pattern, inputs));
    try {
      return inner.invokeUser(function, arguments, std::vector<std::uint8_t>(arguments.size(), 1), false);
    } catch (const Rejected& rejected) {
      throw ops::Rejection(fmt::format("in {}, on line {}: {}", function.name,
                                       lang::positionOf(program.source, rejected.diagnostic.span.begin).line,
                                       rejected.diagnostic.message));
    }
  };
}

Value Interpreter::solve(const lang::Call& call, ir::Values values) {
  if (ir::lanesOf(values) > 1) throw ir::NeedsUnrolling("each row calls a solver");
  if (staging_ != nullptr && !staging_->isNeeded) throw ir::NeedsUnrolling("it calls a solver");
  const Form form = call.higherOrder->form;
  const Arguments x = sortArguments(*call.higherOrder, values);
  const Problem problem = problemOf(form, x);

  // In a graph, numbers are data and are built into the callback. On numbers alone, any real may change with
  // the next draw, so all are inputs.
  const bool isForGraph = settings_.recorder != nullptr && !std::ranges::all_of(values, &Value::isConstant);
  std::vector<Cell> callbackInputs;
  std::vector<Value> patterns;
  for (const Value& variable : problem.variables)
    patterns.push_back(abstracted(variable, callbackInputs, [](Cell) { return true; }));
  const std::size_t variableCount = callbackInputs.size();
  for (const Value& argument : x.passed) {
    const bool isInteger = argument.kind() == Kind::Int;
    patterns.push_back(abstracted(isInteger ? ir::decided(argument) : argument, callbackInputs,
                                  [&](Cell cell) { return isForGraph ? cell.isReference() : !isInteger; }));
  }
  std::vector<Cell> inputs;
  for (const Value& input : problem.inputs)
    inputs.insert(inputs.end(), input.cells().begin(), input.cells().end());
  const std::size_t ownCount = inputs.size();
  inputs.insert(inputs.end(), callbackInputs.begin() + static_cast<std::ptrdiff_t>(variableCount),
                callbackInputs.end());

  std::set<const lang::FunctionDefinition*> seen;
  const bool isPrinter = (settings_.recorder != nullptr || settings_.print) && prints(*call.passed, seen);
  skippedPrint_ = skippedPrint_ || (isPrinter && settings_.recorder != nullptr);
  const bool echoes = isPrinter && settings_.recorder == nullptr;
  const ir::Cells own = ir::Cells(inputs).first(ownCount);
  const auto make = [&] {
    const std::size_t parameterCount = callbackInputs.size() - variableCount;
    return makeSolver(
        form,
        {variableCount, parameterCount, problem.callbackSize, closure(*call.passed, patterns, echoes),
         isForGraph && parameterCount > 0, echoes, settings_.stop, settings_.native},
        own, x.controls);
  };

  SolverCache::Key key{&call, patterns};
  key.values.insert(key.values.end(), x.controls.begin(), x.controls.end());
  std::ranges::transform(own, key.values.emplace_back(Kind::Vector, ir::Shape{ownCount}).write().begin(),
                         [](Cell cell) { return Cell(cell.isReference() ? 1.0 : 0.0); });
  const std::shared_ptr<const stanlib::Solver> solver =
      echoes ? make() : blockFrame_.solvers->find(std::move(key), isForGraph, make);
  return solver->apply(ir::vectorOfCells(inputs, isForGraph ? settings_.recorder : nullptr))
      .as(Kind::Real, problem.resultShape);
}

}  // namespace credence::interpret
