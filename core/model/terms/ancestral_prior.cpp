#include "core/model/terms/ancestral_prior.h"

#include <cmath>
#include <numeric>

#include "core/lang/walk.h"
#include "core/model/terms/component_draws.h"
#include "core/passes/slice.h"
#include "core/simd/special.h"

namespace credence::model {
namespace {

using interpret::DensityCall;
using ir::Cell;
using ir::Value;
using Rows = std::vector<std::uint32_t>;

/// Each step has a plan of its own.
constexpr std::size_t mostSteps = 5000;

/// A univariate density of containers, with a row for each element of each of its rows.
DensityCall byElement(DensityCall call) {
  if (!call.isLibrary || stanlib::findDistribution(call.family) == nullptr) return call;
  std::size_t size = 1;
  for (const Value& argument : call.arguments) size = argument.isScalar() ? size : argument.size();
  const auto spread = [&](Value& value) {
    Value lanes(value.kind() == ir::Kind::Int ? ir::Kind::Int : ir::Kind::Real, {}, size * call.rows);
    std::size_t i = 0;
    for (Cell& cell : lanes.write(value.recorder())) {
      cell = value.at(value.isScalar() ? 0 : i % size, i / size);
      ++i;
    }
    value = std::move(lanes);
  };
  std::ranges::for_each(call.arguments, spread);
  if (call.lower) spread(*call.lower);
  if (call.upper) spread(*call.upper);
  call.rows *= size;
  return call;
}

}  // namespace

struct AncestralPrior::State {
  /// Rows of one call that can be drawn together.
  struct Step {
    const DensityCall* call;
    Rows rows;
    const stanlib::Function* generator;
    const stanlib::Distribution* univariate;  ///< May be null.
    std::vector<Cell> cells{};                ///< Its parameters, then its lower and its upper bounds.
    Rows needs{};
    std::optional<Formula> formula{};
  };

  explicit State(Terms whole) : terms(std::move(whole)) {}

  void readBounds(const PreparedModel& model) {
    interpret::Interpreter interpreter(*model.program, model.data, model.settings());
    for (std::size_t i = 0; i < model.outputs.size() && model.outputs[i].role == Output::Role::Parameter;
         ++i) {
      const lang::DeclaredType& type = *model.outputDeclarations[i]->declared;
      stanlib::Bounds bounds;
      if (!lang::hasMovingBound(*model.program, type) && (type.lower || type.upper))
        bounds = interpreter.constraintOf(*model.outputDeclarations[i]).bounds();
      for (std::size_t element = 0; element < model.outputs[i].size; ++element) {
        const auto at = [element](const std::optional<Value>& bound, double none) {
          return bound ? bound->at(bound->isScalar() ? 0 : element).number() : none;
        };
        lower.push_back(at(bounds.lower, -simd::infinity));
        upper.push_back(at(bounds.upper, simd::infinity));
      }
    }
    isFlat.assign(lower.size(), true);
  }

  /// Adds the `count` rows that a term stands for. False unless their variates are parameters that have no
  /// other prior.
  bool claim(const DensityCall& call, std::size_t term, std::size_t count, Rows& rows) {
    for (std::size_t row = term * count; row < (term + 1) * count; ++row) {
      rows.push_back(static_cast<std::uint32_t>(row));
      for (std::size_t i = 0; i < call.arguments[0].size(); ++i) {
        const Cell cell = call.arguments[0].at(i, row);
        if (!cell.isReference() || cell.node() != ir::Graph::parameterNode || !isFlat[cell.element()])
          return false;
        isFlat[cell.element()] = false;
      }
    }
    return true;
  }

  /// The arguments of the call's generator, or of one in their form.
  static std::vector<Value> argumentsOf(const DensityCall& call) {
    std::vector<Value> arguments(call.arguments.begin() + 1, call.arguments.end());
    if (call.family.starts_with("lkj_corr"))
      arguments.insert(arguments.begin(),
                       Value::integer(static_cast<std::int64_t>(call.arguments[0].shape()[0])));
    return arguments;
  }

  static const stanlib::Function* generatorOf(const DensityCall& call) {
    return stanlib::findFunction(call.family + "_rng");
  }

  static bool canDraw(const DensityCall& call) {
    const stanlib::Function* generator = generatorOf(call);
    if (call.form != DensityCall::Form::Density || !call.isLibrary || generator == nullptr) return false;
    std::vector<ir::Type> types;
    for (const Value& argument : argumentsOf(call))
      types.push_back({argument.kind(), static_cast<int>(argument.arrayDims())});
    const auto result = generator->resultType(types);
    return result && result->isScalar() == call.arguments[0].isScalar();
  }

  [[nodiscard]] Step stepOf(const ir::Graph& graph, const DensityCall& call, Rows rows) const {
    const stanlib::Distribution* univariate = stanlib::findDistribution(call.family);
    Step step{&call, std::move(rows), generatorOf(call), univariate};
    for (const Value& argument : argumentsOf(call)) {
      for (std::size_t element = 0; element < argument.size(); ++element) {
        for (const std::uint32_t row : step.rows) step.cells.push_back(argument.at(element, row));
      }
    }
    // A declared bound adds no normalising term, so it may cut the draw only where that would be a constant.
    const bool cuts = univariate != nullptr && univariate->logTail != nullptr && !call.lower && !call.upper &&
                      std::ranges::none_of(step.cells, &Cell::isReference);
    for (const bool isUpper : {false, true}) {
      const std::optional<Value>& written = isUpper ? call.upper : call.lower;
      for (const std::uint32_t row : step.rows) {
        const double declared = (isUpper ? upper : lower)[call.arguments[0].at(0, row).element()];
        const double none = isUpper ? simd::infinity : -simd::infinity;
        step.cells.push_back(written ? written->at(0, row) : Cell(cuts ? declared : none));
      }
    }
    step.needs = passes::inputsOf(graph, step.cells);
    return step;
  }

  /// False if a term is no such density.
  bool readCalls(const TracedTerms& traced, std::map<ir::NodeId, Rows>& rowsByCall) {
    std::vector<Cell> others;
    for (const Term& term : traced.placed.jacobian) others.insert(others.end(), {term.piece.cell, term.mask});
    for (const PlacedTerms::Prior& prior : traced.placed.priors) {
      for (const auto& [piece, mask] : prior.terms) {
        const DensityCall* call = piece.cell.isReference() ? callAt(traced.log, piece.cell.node()) : nullptr;
        if (call != nullptr && !calls.contains(call->node)) calls.emplace(call->node, byElement(*call));
        if (call == nullptr || piece.weight != 1 || !mask.is(1) || call->arguments[0].isConstant() ||
            !canDraw(calls.at(call->node))) {
          others.insert(others.end(), {piece.cell, mask});
        } else if (!claim(calls.at(call->node), piece.cell.element(), calls.at(call->node).rows / call->rows,
                          rowsByCall[call->node])) {
          return false;
        }
      }
    }
    for (std::size_t i = 0; i < isFlat.size(); ++i) {
      if (isFlat[i] && !std::isfinite(upper[i] - lower[i])) return false;
    }
    return passes::inputsOf(traced.recorder.graph(), others).empty();
  }

  /// False if the distributions depend on each other in a circle.
  bool order(const ir::Graph& graph, std::vector<Step> waiting) {
    std::vector<bool> isKnown = isFlat;
    while (!waiting.empty() && steps.size() + waiting.size() <= mostSteps) {
      const std::size_t before = steps.size();
      std::vector<Step> later;
      for (Step& step : waiting) {
        const bool isReady =
            std::ranges::all_of(step.needs, [&](std::uint32_t input) { return isKnown[input]; });
        if (isReady) forEachInput(step, [&](std::size_t input) { isKnown[input] = true; });
        (isReady ? steps : later).push_back(std::move(step));
      }
      waiting = std::move(later);
      if (steps.size() > before) continue;
      // The rows of one call may depend on each other, as in a random walk.
      const auto whole = std::ranges::find_if(waiting, [](const Step& step) { return step.rows.size() > 1; });
      if (whole == waiting.end() || whole->rows.size() > mostSteps) return false;
      const Step split = std::move(*whole);
      waiting.erase(whole);
      for (const std::uint32_t row : split.rows) waiting.push_back(stepOf(graph, *split.call, {row}));
    }
    return waiting.empty();
  }

  static void forEachInput(const Step& step, const std::function<void(std::size_t input)>& visit) {
    const Value& variate = step.call->arguments[0];
    for (const std::uint32_t row : step.rows) {
      for (std::size_t i = 0; i < variate.size(); ++i) visit(variate.at(i, row).element());
    }
  }

  static void take(const Step& step, simd::Random& random, std::span<double> parameters) {
    const std::size_t count = step.rows.size();
    std::vector<double> values(step.cells.size());
    step.formula->evaluate(1, parameters, values);
    std::span<const double> rest = values;
    std::vector<Value> arguments = argumentsOf(*step.call);
    for (Value& argument : arguments) {
      const std::size_t size = argument.size() * count;
      argument = vectorOf(std::exchange(rest, rest.subspan(size)).first(size))
                     .as(argument.kind(), argument.shape(), count);
    }
    Rows rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    const std::vector<std::size_t> places(rows.begin(), rows.end());
    const std::size_t size = step.call->arguments[0].size();
    std::vector<double> drawn(count * size);
    ComponentRows{step.call->family,
                  *step.generator,
                  step.univariate,
                  std::move(arguments),
                  rest.first(count),
                  rest.last(count),
                  false}
        .draw(random, std::move(rows), places, size, drawn);
    forEachInput(step, [&, next = drawn.begin()](std::size_t input) mutable { parameters[input] = *next++; });
  }

  Terms terms;  ///< It owns the graph.
  std::map<ir::NodeId, DensityCall> calls;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<bool> isFlat;
  std::vector<Step> steps;
};

std::optional<AncestralPrior> AncestralPrior::of(const Terms& terms) {
  const PreparedModel& model = terms.state_->prepared;
  const TracedTerms& traced = terms.state_->traced;
  const ir::Graph& graph = traced.recorder.graph();
  // No draw of independent elements has such a form.
  const auto isThin = [](const lang::Declaration* parameter) {
    return lang::sumsToZero(*parameter) || parameter->declared->keyword == "unit_vector";
  };
  if (model.hasIntegers() ||
      std::ranges::any_of(lang::declarationsOf(*model.program, lang::Block::Parameters), isThin))
    return {};
  const auto state = std::make_shared<State>(terms);
  state->readBounds(model);
  std::map<ir::NodeId, Rows> rowsByCall;
  if (!state->readCalls(traced, rowsByCall) || rowsByCall.size() > mostSteps) return {};
  std::vector<State::Step> steps;
  for (auto& [node, rows] : rowsByCall)
    steps.push_back(state->stepOf(graph, state->calls.at(node), std::move(rows)));
  if (!state->order(graph, std::move(steps))) return {};
  for (State::Step& step : state->steps) step.formula.emplace(graph, step.cells, model.options.passes);
  AncestralPrior prior;
  prior.state_ = state;
  return prior;
}

std::vector<double> AncestralPrior::draw(simd::Random& random) const {
  std::vector<double> parameters(state_->isFlat.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (state_->isFlat[i]) parameters[i] = std::lerp(state_->lower[i], state_->upper[i], random.uniform());
  }
  for (const State::Step& step : state_->steps) State::take(step, random, parameters);
  return parameters;
}

}  // namespace credence::model
