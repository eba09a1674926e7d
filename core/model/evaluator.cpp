#include <cmath>

#include "core/model/draw_writer.h"
#include "core/simd/special.h"

namespace credence::model {

struct Evaluator::State {
  explicit State(std::shared_ptr<const PreparedModel> prepared) : model(std::move(prepared)) {
    if (model->densityPlan) density.emplace(model->devicePlan ? model->devicePlan : model->densityPlan);
  }

  /// Sets `result`, and returns the workspace that found it, if there is a plan.
  const exec::Workspace* runPlan(std::span<const double> point, std::span<double> gradient, double& result) {
    if (!density) return nullptr;
    result = density->target(point, gradient).value_or(simd::notANumber);
    if (!model->devicePlan || !density->hasMetFault()) return &*density;
    if (!withoutDevice) withoutDevice.emplace(model->densityPlan);
    result = withoutDevice->target(point, gradient).value_or(simd::notANumber);
    return &*withoutDevice;
  }

  /// A plan traced at a point holds wherever its checks pass, since each decision that shaped it is one of
  /// them.
  std::optional<double> traceHere(std::span<const double> point, std::span<double> gradient) {
    if (const auto result = local ? local->target(point, gradient) : std::nullopt) return result;
    try {
      const PreparedModel::Traced traced = model->trace(point);
      local.emplace(std::make_shared<exec::Plan>(
          exec::makePlan(traced.density, {.tile = model->options.passes.tile, .hasScalarCode = false})));
      localPrints = traced.prints;
      return local->target(point, gradient, true);
    } catch (const interpret::Rejected&) {
      return std::nullopt;
    }
  }

  std::shared_ptr<const PreparedModel> model;
  Position position{*model};
  DrawWriter draws{*model, position};
  bool localPrints = false;
  std::optional<exec::Workspace> density;
  std::optional<exec::Workspace> withoutDevice;  ///< For the points that a device's kernels cannot take.
  std::optional<exec::Workspace> local;          ///< Traced at an earlier point.
};

Evaluator::Evaluator(const Model& model) : state_(std::make_unique<State>(model.prepared_)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

double Evaluator::logDensity(std::span<const double> point, std::span<double> gradient) {
  State& state = *state_;
  const PreparedModel& model = *state.model;
  CREDENCE_ASSERT(point.size() == model.dimension &&
                  (gradient.empty() || gradient.size() == model.dimension));
  double result = simd::notANumber;
  const exec::Workspace* planned = state.runPlan(point, gradient, result);
  // An arm that is not taken can still fail a guard, or spoil an op on a whole matrix.
  const auto isNan = [](double value) { return std::isnan(value); };
  const bool isTracedHere = planned == nullptr || planned->hasMetFault() ||
                            (model.hasGuards && (isNan(result) || std::ranges::any_of(gradient, isNan)));
  if (isTracedHere) result = state.traceHere(point, gradient).value_or(simd::notANumber);
  // A trace that was rejected does not say whether it would have printed.
  const bool prints =
      isTracedHere ? state.localPrints || isNan(result) : model.prints || planned->wouldPrint();
  if (model.options.print && prints) {
    interpret::Interpreter::Settings settings = model.settings();
    settings.print = model.options.print;
    state.position.moveTo(point);
    state.position.interpret(lang::Block::Model, std::move(settings));
  }
  return isNan(result) ? -simd::infinity : result;
}

Reason Evaluator::explainRejection(std::span<const double> point) {
  interpret::Interpreter::Settings settings = state_->model->settings();
  settings.vectorise = false;
  settings.rejectNonFiniteTerms = true;
  state_->position.moveTo(point);
  return state_->position.interpret(lang::Block::Model, std::move(settings));
}

Reason Evaluator::constrain(std::span<const double> point, std::span<double> draw) {
  CREDENCE_ASSERT(draw.size() == state_->model->drawSize);
  state_->position.moveTo(point);
  return state_->draws.writeParameters(draw);
}

Reason Evaluator::writeDraw(std::span<const double> point, simd::Random& random, std::span<double> draw) {
  return state_->draws.write(point, random, draw);
}

}  // namespace credence::model
