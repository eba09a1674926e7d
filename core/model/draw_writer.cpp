#include "core/model/draw_writer.h"

#include "core/base/timing.h"
#include "core/simd/special.h"

namespace credence::model {

using lang::Block;
using Role = Output::Role;

DrawWriter::DrawWriter(const PreparedModel& model, Position& position) : model_(model), position_(position) {
  if (model.outputPlan) outputs_.emplace(model.outputPlan);
}

void DrawWriter::copyToDraw(Role role, std::span<double> draw) {
  for (std::size_t i = 0; i < model_.outputs.size(); ++i) {
    if (model_.outputs[i].role != role) continue;
    std::ranges::transform(model_.outputValue(interpreter_.variables(), i).cells(),
                           draw.subspan(model_.outputs[i].offset).begin(), &ir::Cell::number);
  }
}

void DrawWriter::copyFromDraw(std::span<const double> draw) {
  for (std::size_t i = 0; i < model_.outputs.size() && model_.outputs[i].role < Role::GeneratedQuantity;
       ++i) {
    const Output& output = model_.outputs[i];
    const lang::Declaration& declaration = *model_.outputDeclarations[i];
    ir::Shape shape;
    for (const std::size_t size : output.shape) shape.append(size);
    interpreter_.variables().values[declaration.slot] =
        vectorOf(draw.subspan(output.offset, output.size)).as(declaration.declared->type.kind, shape);
  }
}

Reason DrawWriter::writeParameters(std::span<double> draw) {
  if (outputs_) {
    outputs_->outputs(position_.inputs(), draw);
  } else if (Reason rejection = position_.interpret(Block::TransformedParameters, model_.settings())) {
    std::ranges::fill(draw, simd::notANumber);
    return rejection;
  } else {
    copyToDraw(Role::Parameter, draw);
    copyToDraw(Role::TransformedParameter, draw);
  }
  return std::nullopt;
}

// A plan's fault lacks the values that the interpreter would name, so that first tries to meet it too.
void DrawWriter::raise(const lang::Diagnostic& fault, simd::Random random, std::span<double> draw) {
  const Clock::time_point start = Clock::now();
  if (!writeParameters(draw)) {
    for (int attempt = 0; attempt < 100'000 && secondsSince(start) < 1; ++attempt)
      interpretQuantities(random, draw);
  }
  throw lang::ProgramError(model_.program->source, fault);
}

bool DrawWriter::runQuantities(simd::Random& random, std::span<double> draw) {
  const interpret::DrawingFrom drawing(random);
  const std::vector<PreparedModel::Watched>& watched = plans_->watched;
  if (watched.empty()) return quantities_->outputs(position_.inputs(), draw);
  withChecks_.resize(watched.back().first + watched.back().size);
  if (!quantities_->outputs(position_.inputs(), withChecks_)) return false;
  for (const PreparedModel::Watched& check : watched) {
    const auto holds = [&check](double value) { return value >= check.lower && value <= check.upper; };
    if (std::ranges::all_of(std::span(withChecks_).subspan(check.first, check.size), holds)) continue;
    if (check.fault) raise(*check.fault, simd::Random(random.bits()), draw);
    return false;
  }
  std::copy_n(withChecks_.begin(), watched.front().first, draw.begin());
  return true;
}

Reason DrawWriter::interpretQuantities(simd::Random& random, std::span<double> draw) {
  if (outputs_) copyFromDraw(draw);
  interpreter_.restart();
  interpret::Interpreter::Settings& settings = interpreter_.settings() = model_.settings();
  settings.random = &random;
  if (model_.options.print) settings.print = std::cref(model_.options.print);
  try {
    interpreter_.run(Block::GeneratedQuantities);
  } catch (const interpret::Rejected& rejected) {
    return rejected.diagnostic;
  }
  copyToDraw(Role::GeneratedQuantity, draw);
  return std::nullopt;
}

// The plan takes its random numbers in another order than the interpreter, so its failure cannot be
// replayed. Drawing again until one succeeds would hide it; here that only looks for its cause.
Reason DrawWriter::explainFailedQuantities(simd::Random random, std::span<double> draw) {
  constexpr int attempts = 20;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    if (Reason rejection = interpretQuantities(random, draw)) return rejection;
  }
  return lang::Diagnostic{
      .span = model_.program->block(Block::GeneratedQuantities).front().span,
      .message = "in this block, a value that depends on a random draw was outside its domain"};
}

Reason DrawWriter::write(std::span<const double> point, simd::Random& random, std::span<double> draw) {
  CREDENCE_ASSERT(draw.size() == model_.drawSize);
  if (plans_ == nullptr) {
    plans_ = &model_.drawPlans();
    if (plans_->quantities) quantities_.emplace(plans_->quantities);
  }
  if (!position_.moveTo(point)) {
    std::ranges::fill(draw, simd::notANumber);
    const lang::Declaration& first = *model_.outputDeclarations[model_.integers.parameters[0].output];
    return lang::Diagnostic{.span = first.nameSpan,
                            .message = "no values of the integer parameters are possible"};
  }
  if (model_.hasIntegers()) {
    std::ranges::fill(draw, 0.0);
    position_.drawIntegers(random, draw);
  }
  if (quantities_ && runQuantities(random, draw) && !quantities_->wouldPrint()) return std::nullopt;
  if (Reason rejection = writeParameters(draw)) return rejection;
  if (model_.program->block(Block::GeneratedQuantities).empty()) return std::nullopt;

  const bool hasFailedAtRandom = quantities_ && !plans_->draws.empty();
  Reason rejection = hasFailedAtRandom ? explainFailedQuantities(simd::Random(random.bits()), draw)
                                       : interpretQuantities(random, draw);
  for (const Output& output : model_.outputs) {
    if (rejection && output.role == Role::GeneratedQuantity)
      std::ranges::fill(draw.subspan(output.offset, output.size), simd::notANumber);
  }
  return rejection;
}

}  // namespace credence::model
