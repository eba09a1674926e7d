#include <fmt/core.h>

#include <cmath>

#include "core/graph/prepared_model.h"
#include "core/graph/workspace.h"
#include "core/simd/special.h"

namespace credence::graph {

using lang::Block;

struct Evaluator::State {
  explicit State(std::shared_ptr<const PreparedModel> prepared)
      : model(std::move(prepared)),
        interpreter(*model->program, model->data, model->settings()),
        prints(model->prints) {
    if (model->densityPlan) density.emplace(model->densityPlan);
    if (model->outputPlan) outputs.emplace(model->outputPlan);
  }

  /// Runs the program on numbers up to and including a block.
  std::optional<lang::Diagnostic> interpret(std::span<const double> point, Block last,
                                            Interpreter::Settings settings) {
    interpreter.restart();
    interpreter.settings() = std::move(settings);
    try {
      interpreter.bindParameters(vectorOf(point));
      interpreter.run(Block::TransformedParameters);
      if (last == Block::Model) interpreter.run(Block::Model);
    } catch (const Rejected& rejected) {
      return rejected.diagnostic;
    }
    return std::nullopt;
  }

  /// For a program that branches on parameters. The last plan holds wherever its checks pass, since each
  /// decision that shaped it is one of them.
  std::optional<double> retrace(std::span<const double> point, std::span<double> gradient) {
    try {
      const PreparedModel::Traced traced = model->trace(point);
      density.emplace(std::make_shared<Plan>(makePlan(traced.density, model->options.passes.tile)));
      prints = traced.prints;
      return density->target(point, gradient, true);
    } catch (const Rejected&) {
      return std::nullopt;
    }
  }

  void copyToDraw(Output::Role role, std::span<double> draw) {
    for (std::size_t i = 0; i < model->outputs.size(); ++i) {
      if (model->outputs[i].role != role) continue;
      std::ranges::transform(model->outputValue(interpreter.variables(), i).cells(),
                             draw.subspan(model->outputs[i].offset).begin(), &ops::Cell::number);
    }
  }

  void copyFromDraw(std::span<const double> draw) {
    for (std::size_t i = 0;
         i < model->outputs.size() && model->outputs[i].role != Output::Role::GeneratedQuantity; ++i) {
      const Output& output = model->outputs[i];
      const lang::Declaration& declaration = *model->outputDeclarations[i];
      ops::Shape shape;
      for (const std::size_t size : output.shape) shape.append(size);
      interpreter.variables().values[declaration.slot] =
          vectorOf(draw.subspan(output.offset, output.size)).as(declaration.declared->type.kind, shape);
    }
  }

  std::shared_ptr<const PreparedModel> model;
  Interpreter interpreter;
  std::optional<Workspace> density;
  std::optional<Workspace> outputs;
  bool prints;
};

Evaluator::Evaluator(const Model& model) : state_(std::make_unique<State>(model.prepared_)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

double Evaluator::logDensity(std::span<const double> point, std::span<double> gradient) {
  State& state = *state_;
  const PreparedModel& model = *state.model;
  CREDENCE_ASSERT(point.size() == model.dimension && gradient.size() == model.dimension);
  std::optional<double> result = state.density ? state.density->target(point, gradient) : std::nullopt;
  const bool isTracedPerPoint = !model.densityPlan;
  if (!result && isTracedPerPoint) result = state.retrace(point, gradient);
  // A trace that was rejected does not say whether it would have printed.
  if (model.options.print && (state.prints || (!result && isTracedPerPoint))) {
    Interpreter::Settings settings = model.settings();
    settings.print = model.options.print;
    state.interpret(point, Block::Model, std::move(settings));
  }
  const double value = result.value_or(-simd::infinity);
  return std::isnan(value) ? -simd::infinity : value;
}

std::optional<lang::Diagnostic> Evaluator::explainRejection(std::span<const double> point) {
  Interpreter::Settings settings = state_->model->settings();
  settings.vectorise = false;
  settings.rejectNonFiniteTerms = true;
  return state_->interpret(point, Block::Model, std::move(settings));
}

std::optional<lang::Diagnostic> Evaluator::constrain(std::span<const double> point, std::span<double> draw) {
  using Role = Output::Role;
  State& state = *state_;
  const PreparedModel& model = *state.model;
  CREDENCE_ASSERT(point.size() == model.dimension && draw.size() == model.drawSize);
  if (state.outputs) {
    state.outputs->outputs(point, draw);
  } else if (auto rejection = state.interpret(point, Block::TransformedParameters, model.settings())) {
    std::ranges::fill(draw, simd::notANumber);
    return rejection;
  } else {
    state.copyToDraw(Role::Parameter, draw);
    state.copyToDraw(Role::TransformedParameter, draw);
  }
  return std::nullopt;
}

std::optional<lang::Diagnostic> Evaluator::writeDraw(std::span<const double> point, simd::Random& random,
                                                     std::span<double> draw) {
  using Role = Output::Role;
  State& state = *state_;
  const PreparedModel& model = *state.model;
  if (auto rejection = constrain(point, draw)) return rejection;
  if (model.program->block(Block::GeneratedQuantities).empty()) return std::nullopt;

  if (state.outputs) state.copyFromDraw(draw);
  state.interpreter.restart();
  Interpreter::Settings& settings = state.interpreter.settings() = model.settings();
  settings.random = &random;
  if (model.options.print) settings.print = std::cref(model.options.print);
  try {
    state.interpreter.run(Block::GeneratedQuantities);
  } catch (const Rejected& rejected) {
    for (const Output& output : model.outputs) {
      if (output.role == Role::GeneratedQuantity)
        std::ranges::fill(draw.subspan(output.offset, output.size), simd::notANumber);
    }
    return rejected.diagnostic;
  }
  state.copyToDraw(Role::GeneratedQuantity, draw);
  return std::nullopt;
}

}  // namespace credence::graph
