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
  std::size_t plainCount;        ///< Of those, so many have no derivatives.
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
  return {{start, state, times}, {0.0, state}, 1, {times.size(), state.size()}, state.size()};
}

Problem problemOf(Form form, const Arguments& x) {
  if (form == Form::Integral) {
    require(x.own[0], ir::Relation::AtMost, x.own[1], "the lower limit");
    return {x.own, {0.0, 0.0}, 2, {}, 1};
  }
  if (form != Form::Root) return odeProblem(x);
  const Value& guess = x.own[0];
  if (guess.size() == 0) throw ops::Misuse("the first guess has no elements");
  require(guess, ir::finite, "the first guess");
  return {{guess}, {guess}, 0, guess.shape(), guess.size()};
}

Value laneOf(const Value& value, std::size_t lane) {
  if (value.lanes() == 1) return value;
  Value one(value.kind(), value.shape(), 1, value.recorder());
  const std::span<Cell> cells = one.write();
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = value.at(i, lane);
  return one;
}

std::unique_ptr<stanlib::Solver> makeSolver(Form form, const stanlib::Callback& callback, ir::Cells own,
                                            const std::array<double, 3>& controls) {
  if (form == Form::Integral) return makeQuadrature(callback, own, controls[0]);
  if (form == Form::Root) return makeRootFinder(callback, {controls[0], controls[1], controls[2]});
  return makeOdeSolver(callback, own, {form == Form::StiffOde, controls[0], controls[1], controls[2]});
}

/// Traces the callback now, which shows its mistakes before any sampling. Those hang on its sizes and ints.
void examine(const lang::Call& call, const stanlib::Callback& callback, SolverCache& cache) {
  SolverCache::Key key{&call, {}};
  for (const Value& pattern : callback.patterns) {
    if (pattern.kind() == Kind::Int) key.values.push_back(pattern);
    for (std::size_t k = 0; k < pattern.shape().rank(); ++k)
      key.values.emplace_back(static_cast<double>(pattern.shape()[k]));
  }
  cache.once(std::move(key), [&] {
    try {
      ir::Recorder recorder(callback.inputCount(), {});
      callback.traceOn(recorder);
    } catch (const ir::NeedsPoint&) {  // NOLINT(bugprone-empty-catch): paths are traced as they are met
    }
  });
}

/// A call of a solver, for each row of a vectorised loop.
struct Request {
  [[nodiscard]] Value solveRow(std::size_t lane) const {
    std::vector<Cell> inputs;
    for (const Value& input : problem.inputs) {
      for (std::size_t i = 0; i < input.size(); ++i) inputs.push_back(input.at(i, lane));
    }
    std::vector<Value> passed;
    for (const Value& argument : x.passed) passed.push_back(laneOf(argument, lane));
    // In a graph, numbers are data and are built into the callback. On numbers alone, any real may change
    // with the next draw, so all are inputs.
    const bool isForGraph = recorder != nullptr && (std::ranges::any_of(inputs, &Cell::isReference) ||
                                                    !std::ranges::all_of(passed, &Value::isConstant));
    std::vector<Cell> parameters;
    stanlib::Callback callback = callbackFor(passed, isForGraph, parameters);

    // Of the own inputs, the solver is told only which need derivatives.
    std::vector<Cell> own(inputs.size());
    std::ranges::transform(inputs, own.begin(), [&](Cell cell) {
      return cell.isReference() && hasDerivatives ? Cell(ir::Graph::parameterNode, 0) : Cell(0.0);
    });
    const auto make = [&] { return makeSolver(call.higherOrder->form, callback, own, x.controls); };
    SolverCache::Key key{&call, callback.patterns};
    key.values.insert(key.values.end(), x.controls.begin(), x.controls.end());
    key.values.push_back(ir::vectorOfCells(own, nullptr));
    key.values.emplace_back(static_cast<double>(callback.varyingCount));
    if (isForGraph) {
      examine(call, callback, cache);
      callback.family = &cache.familyOf(&call);
    }
    const std::shared_ptr<const stanlib::Solver> solver =
        callback.echoes ? make() : cache.find(std::move(key), isForGraph, make);
    inputs.insert(inputs.end(), parameters.begin(), parameters.end());
    return solver->apply(ir::vectorOfCells(inputs, isForGraph ? recorder : nullptr));
  }

  [[nodiscard]] stanlib::Callback callbackFor(ir::Values passed, bool isForGraph,
                                              std::vector<Cell>& parameters) const {
    constexpr auto always = +[](Cell) { return true; };
    constexpr auto ifOpen = +[](Cell cell) { return cell.isReference(); };
    stanlib::Callback callback = blank;
    for (const Value& variable : problem.variables)
      callback.patterns.push_back(stanlib::abstracted(laneOf(variable, 0), parameters, always));
    callback.variableCount = parameters.size();
    for (const Value& argument : passed) {
      callback.patterns.push_back(
          argument.kind() == Kind::Int
              ? ir::decided(argument)
              : stanlib::abstracted(argument, parameters, isForGraph ? ifOpen : always));
    }
    parameters.erase(parameters.begin(),
                     parameters.begin() + static_cast<std::ptrdiff_t>(callback.variableCount));
    callback.parameterCount = parameters.size();
    callback.varyingCount = isForGraph && hasDerivatives ? parameters.size() : 0;
    return callback;
  }

  const lang::Call& call;
  const Arguments& x;
  const Problem& problem;
  const stanlib::Callback& blank;  ///< Without its patterns and inputs.
  SolverCache& cache;
  ir::Recorder* recorder;
  bool hasDerivatives;
};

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

std::function<Value(ir::Values, ir::Recorder*)> Interpreter::closure(const lang::FunctionDefinition& function,
                                                                     bool echoes) const {
  Settings settings{.vectorise = false, .stop = settings_.stop};
  if (echoes) settings.print = settings_.print;
  // The cache owns the solver that owns this, so it must not be owned in turn.
  const std::shared_ptr<SolverCache> cache(std::shared_ptr<void>(), blockFrame_.solvers.get());
  return [&program = program_, &function, settings, cache](ir::Values arguments, ir::Recorder* recorder) {
    Frame none(0);
    none.solvers = cache;
    Interpreter inner(program, std::move(none), settings);
    inner.settings_.recorder = recorder;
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
  const std::size_t lanes = ir::lanesOf(values);
  if (lanes > 1 && (settings_.recorder == nullptr || staging_ != nullptr))
    throw ir::NeedsUnrolling("each row calls a solver");
  if (staging_ != nullptr && !staging_->isNeeded) throw ir::NeedsUnrolling("it calls a solver");
  const Arguments x = sortArguments(*call.higherOrder, values);
  const Problem problem = problemOf(call.higherOrder->form, x);

  std::set<const lang::FunctionDefinition*> seen;
  const bool isPrinter = (settings_.recorder != nullptr || settings_.print) && prints(*call.passed, seen);
  skippedPrint_ = skippedPrint_ || (isPrinter && settings_.recorder != nullptr);
  const bool echoes = isPrinter && settings_.recorder == nullptr;
  const stanlib::Callback blank{.function = closure(*call.passed, echoes),
                                .plainCount = problem.plainCount,
                                .resultCount = problem.callbackSize,
                                .echoes = echoes,
                                .stop = settings_.stop,
                                .isNative = settings_.native};
  // Only generated quantities trace draws, and they have no gradient.
  const Request request{
      call, x, problem, blank, *blockFrame_.solvers, settings_.recorder, settings_.draws == nullptr};

  // Each row is a node, and a pass joins them.
  std::vector<Value> rows;
  for (std::size_t lane = 0; lane < lanes; ++lane) rows.push_back(request.solveRow(lane));
  const Value all = ir::join(rows, Kind::Vector, {lanes * problem.resultShape.elementCount()});
  Value solution =
      ir::transposed(all, lanes, Kind::Vector, all.shape()).as(Kind::Real, problem.resultShape, lanes);
  if (!ir::holds(ir::elementAt(solution, 0), ir::anyNumber)) throw ops::Rejection("the solver failed");
  return solution;
}

}  // namespace credence::interpret
