#include "core/model/model.h"

#include <fmt/core.h>

#include "core/interpret/binding.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"
#include "core/model/prepared_model.h"

namespace credence::model {
namespace {

using lang::Block;

void listOutputs(interpret::Interpreter& interpreter, PreparedModel& model) {
  using Role = Output::Role;
  for (const auto& [block, role] : {std::pair{Block::Parameters, Role::Parameter},
                                    {Block::TransformedParameters, Role::TransformedParameter},
                                    {Block::GeneratedQuantities, Role::GeneratedQuantity}}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(*model.program, block)) {
      const ir::Shape shape = interpreter.shapeOf(*declaration->declared);
      Output output{
          declaration->name,   role, {}, declaration->declared->type.kind == ir::Kind::Int, model.drawSize,
          shape.elementCount()};
      for (std::size_t i = 0; i < shape.rank(); ++i) output.shape.push_back(shape[i]);
      model.drawSize += output.size;
      model.outputs.push_back(std::move(output));
      model.outputDeclarations.push_back(declaration);
      if (role != Role::Parameter) continue;
      if (model.outputs.back().isInteger) model.addIntegerParameter(interpreter, *declaration);
      model.outputs.back().firstCoordinate = model.dimension;
      model.dimension += model.outputs.back().coordinates = interpreter.freeSizeOf(*declaration);
      if (model.inputCount() > ir::Cell::maxElements) {
        throw lang::ProgramError(
            model.program->source,
            {.span = declaration->nameSpan,
             .message = fmt::format("a program may have at most {} parameters", ir::Cell::maxElements)});
      }
    }
  }
}

void prepare(PreparedModel& model, const array::NamedArrays& data) {
  const lang::Program& program = *model.program;
  std::optional<device::Context> context;
  if (const std::string name = device::resolve(model.options.device); name != device::cpu)
    context.emplace(name);
  // Chains take the low streams of the seed itself.
  simd::Random random(~model.options.seed);
  interpret::Interpreter interpreter(program, interpret::Frame(program.slotCount), model.settings());
  interpreter.settings().random = &random;
  interpreter.settings().print = model.options.print;
  bindData(interpreter, program, data);
  interpreter.run(Block::TransformedData);
  listOutputs(interpreter, model);
  model.addIntegerSummaries();
  model.data = std::move(interpreter.variables());

  try {
    model.plan(context);
  } catch (const ir::NeedsPoint& need) {
    model.openDecision = need.origin.value_or(0);
  }
}

}  // namespace

Model::Model(std::shared_ptr<const lang::Program> program, const array::NamedArrays& data,
             ModelOptions options) {
  auto model = std::make_shared<PreparedModel>();
  model->program = std::move(program);
  model->options = std::move(options);
  try {
    prepare(*model, data);
  } catch (const interpret::Rejected& rejected) {
    // No parameter had a part in it, so no point could cure it.
    throw lang::ProgramError(model->program->source, rejected.diagnostic);
  }
  prepared_ = std::move(model);
}

std::size_t Model::dimension() const {
  return prepared_->dimension;
}

std::span<const Output> Model::outputs() const {
  return prepared_->outputs;
}

std::size_t Model::drawSize() const {
  return prepared_->drawSize;
}

double Model::estimatedNanoseconds() const {
  constexpr double ofTracing = 1e5;
  return prepared_->densityPlan ? prepared_->densityPlan->estimatedNanoseconds : ofTracing;
}

const DeviceUse& Model::deviceUse() const {
  return prepared_->deviceUse;
}

std::string Model::describeGraph() const {
  if (prepared_->densityPlan) return prepared_->trace(std::nullopt).density.describe();
  const std::string heading = "The program branches on parameters. Where they are all 0.5, ";
  try {
    return heading + "the graph is:\n" + prepared_->trace(std::vector(dimension(), 0.5)).density.describe();
  } catch (const interpret::Rejected& rejected) {
    return heading + "it rejects: " + rejected.diagnostic.message + '\n';
  }
}

}  // namespace credence::model
