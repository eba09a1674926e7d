#include "core/graph/model.h"

#include <fmt/core.h>

#include <cmath>

#include "core/graph/binding.h"
#include "core/graph/prepared_model.h"
#include "core/ops/arrange.h"
#include "core/simd/special.h"

namespace credence::graph {
namespace {

using lang::Block;

void listOutputs(Interpreter& interpreter, PreparedModel& model) {
  using Role = Output::Role;
  for (const auto& [block, role] : {std::pair{Block::Parameters, Role::Parameter},
                                    {Block::TransformedParameters, Role::TransformedParameter},
                                    {Block::GeneratedQuantities, Role::GeneratedQuantity}}) {
    for (const lang::Declaration* declaration : declarationsOf(*model.program, block)) {
      const ops::Shape shape = interpreter.shapeOf(*declaration->declared);
      Output output{
          declaration->name,   role, {}, declaration->declared->type.kind == ops::Kind::Int, model.drawSize,
          shape.elementCount()};
      for (std::size_t i = 0; i < shape.rank(); ++i) output.shape.push_back(shape[i]);
      model.drawSize += output.size;
      model.outputs.push_back(std::move(output));
      model.outputDeclarations.push_back(declaration);
      if (role != Role::Parameter) continue;
      model.dimension += interpreter.freeSizeOf(*declaration);
      if (model.dimension > ops::Cell::maxElements) {
        throw lang::ProgramError(
            model.program->source,
            {.span = declaration->nameSpan,
             .message = fmt::format("a program may have at most {} parameters", ops::Cell::maxElements)});
      }
    }
  }
}

void prepare(PreparedModel& model, const array::DataSet& data) {
  const lang::Program& program = *model.program;
  // Chains take the low streams of the seed itself.
  simd::Random random(~model.options.seed);
  Interpreter interpreter(program, Frame(program.slotCount), model.settings());
  interpreter.settings().random = &random;
  interpreter.settings().print = model.options.print;
  bindData(interpreter, program, data);
  interpreter.run(Block::TransformedData);
  listOutputs(interpreter, model);
  model.data = std::move(interpreter.variables());

  try {
    const PreparedModel::Traced traced = model.trace(std::nullopt);
    model.densityPlan = std::make_shared<Plan>(makePlan(traced.density, model.options.passes.tile));
    model.outputPlan = std::make_shared<Plan>(makePlan(traced.outputs, false));
    model.prints = traced.prints;
  } catch (const ops::NeedsPoint&) {  // NOLINT(bugprone-empty-catch): null plans say so
  }
}

}  // namespace

ops::Value vectorOf(std::span<const double> numbers) {
  ops::Value vector(ops::Kind::Vector, {numbers.size()});
  std::ranges::transform(numbers, vector.write().begin(), [](double number) {
    return ops::Cell(std::isnan(number) ? simd::notANumber : number);
  });
  return vector;
}

PreparedModel::Traced PreparedModel::trace(std::optional<std::span<const double>> point) const {
  const Passes& passes = options.passes;
  ops::Recorder recorder(dimension,
                         {.share = passes.share, .simplify = passes.simplify, .merge = passes.merge});
  if (point) recorder.traceAt(*point);
  Interpreter interpreter(*program, data, settings());
  interpreter.settings().recorder = &recorder;
  interpreter.bindParameters(recorder.parameters());
  interpreter.run(Block::TransformedParameters);

  // At a point, the interpreter gives the outputs.
  Computation saved(point ? ops::Graph(dimension, false) : recorder.graph());
  for (std::size_t i = 0; !point && i < outputs.size() && outputs[i].role != Output::Role::GeneratedQuantity;
       ++i) {
    const ops::Cells cells = outputValue(interpreter.variables(), i).cells();
    saved.outputs.insert(saved.outputs.end(), cells.begin(), cells.end());
  }

  interpreter.run(Block::Model);
  const ops::Cell target = interpreter.target().at(0);
  Computation density(std::move(recorder.graph()));
  density.addTerm(target, 1);
  density.checks = std::move(recorder.checks());
  optimise(density, passes);
  optimise(saved, passes);
  return {std::move(density), std::move(saved), interpreter.skippedPrint(), interpreter.loopReports()};
}

const ops::Value& PreparedModel::outputValue(const Frame& variables, std::size_t output) const {
  const lang::Declaration& declaration = *outputDeclarations[output];
  const ops::Value& value = variables.values[declaration.slot];
  if (value.size() == outputs[output].size) return value;
  throw lang::ProgramError(program->source,
                           {.span = declaration.nameSpan,
                            .message = fmt::format("{} is declared empty, but was given a value of size {}",
                                                   declaration.name, value.shape().describe())});
}

Model::Model(std::shared_ptr<const lang::Program> program, const array::DataSet& data, ModelOptions options) {
  auto model = std::make_shared<PreparedModel>(PreparedModel{std::move(program), std::move(options)});
  try {
    prepare(*model, data);
  } catch (const Rejected& rejected) {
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

std::string Model::describeGraph() const {
  if (prepared_->densityPlan) return prepared_->trace(std::nullopt).density.describe();
  const std::string heading = "The program branches on parameters. Where they are all 0.5, ";
  try {
    return heading + "the graph is:\n" + prepared_->trace(std::vector(dimension(), 0.5)).density.describe();
  } catch (const Rejected& rejected) {
    return heading + "it rejects: " + rejected.diagnostic.message + '\n';
  }
}

void Model::unconstrain(const array::DataSet& values, std::span<double> point) const {
  const lang::Program& program = *prepared_->program;
  Interpreter interpreter(program, prepared_->data, prepared_->settings());
  const std::vector<std::uint32_t> order = interpreter.freeOrder();
  std::vector<double> byDeclaration(point.begin(), point.end());
  for (std::size_t i = 0; i < order.size(); ++i) byDeclaration[order[i]] = point[i];
  std::span<double> rest = byDeclaration;
  try {
    for (const lang::Declaration* declaration : declarationsOf(program, Block::Parameters)) {
      // Bounds may depend on earlier parameters, so those that are not given need their values too.
      const ops::Constraint constraint = interpreter.constraintOf(*declaration);
      const std::span<double> free = rest.first(constraint.freeSize());
      rest = rest.subspan(free.size());
      ops::Value& variable = interpreter.variables().values[declaration->slot];
      const auto given = values.find(declaration->name);
      const auto refuse = [&](std::string_view why) {
        throw lang::ProgramError(program.source, {.span = declaration->nameSpan,
                                                  .message = fmt::format("{}: {}", declaration->name, why)});
      };
      try {
        if (given == values.end()) {
          variable = constraint.forward(vectorOf(free)).value;
          continue;
        }
        bindVariable(interpreter, program, *declaration, given->second);
        const ops::Value coordinates = constraint.inverse(variable);
        std::ranges::transform(coordinates.cells(), free.begin(), &ops::Cell::number);
      } catch (const ops::Rejection& rejection) {
        refuse(rejection.what());
      }
      if (!std::ranges::all_of(free, [](double x) { return std::isfinite(x); }))
        refuse("the value must be finite, and inside its constraint and not on the edge");
    }
  } catch (const Rejected& rejected) {
    throw lang::ProgramError(program.source, rejected.diagnostic);
  }
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = byDeclaration[order.empty() ? i : order[i]];
}

}  // namespace credence::graph
