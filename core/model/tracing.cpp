// Runs a program's blocks on a recorder, and plans what comes out.

#include <fmt/core.h>

#include <cmath>

#include "core/interpret/terms/term_logger.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"
#include "core/model/prepared_model.h"
#include "core/model/terms/traced_terms.h"
#include "core/ops/failure.h"
#include "core/passes/exactness.h"
#include "core/simd/special.h"

namespace credence::model {
namespace {

using lang::Block;

/// Whether the blocks up to this one, or a function, compare two reals that are both computed.
bool comparesReals(const lang::Program& program, Block last) {
  const auto isComputedReal = [](const lang::Expression& side) {
    return side.type.kind != ir::Kind::Int && !std::holds_alternative<lang::NumberLiteral>(side.node);
  };
  const auto isComparison = [&](const lang::Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && call->name.starts_with("logical_") &&
           std::ranges::all_of(call->arguments, isComputedReal);
  };
  return lang::findInFunctionsAnd(program, {Block::TransformedParameters, last}, isComparison) != nullptr;
}

/// An interpreter with a recorder, which has been through the transformed parameters.
struct Tracer {
  Tracer(const PreparedModel& prepared, std::optional<std::span<const double>> point, bool vectorise,
         Block last, interpret::LoopPolicy* policy)
      : model(prepared),
        recorder(model.inputCount(),
                 {.share = model.options.passes.share,
                  .simplify = model.options.passes.simplify,
                  .merge = model.options.passes.merge,
                  .select = !point && (model.options.passes.select || model.hasIntegers())}),
        interpreter(*model.program, model.data, model.settings()) {
    if (point) recorder.traceAt(*point);
    interpreter.settings().recorder = &recorder;
    interpreter.settings().vectorise = vectorise;
    interpreter.settings().loops = policy;
    recorder.isForOutput = comparesReals(*model.program, last);
    if (last == Block::Model && model.options.leftOut) logger.emplace(interpreter);
    interpreter.bindParameters(recorder.parameters(), model.dimension);
    interpreter.run(Block::TransformedParameters);
  }

  /// The cells of the program's own outputs up to and including those of a role.
  [[nodiscard]] std::vector<ir::Cell> outputsThrough(Output::Role last) {
    std::vector<ir::Cell> all;
    for (std::size_t i = 0; i < model.outputs.size() && model.outputs[i].role <= last; ++i) {
      const ir::Cells cells = model.outputValue(interpreter.variables(), i).cells();
      all.insert(all.end(), cells.begin(), cells.end());
    }
    return all;
  }

  const PreparedModel& model;
  ir::Recorder recorder;
  interpret::Interpreter interpreter;
  std::optional<interpret::TermLogger> logger;
};

/// Turns the checks into further outputs.
std::vector<PreparedModel::Watched> watchChecks(ir::Computation& computation) {
  std::vector<PreparedModel::Watched> watched;
  for (const ir::Check& check : std::exchange(computation.checks, {})) {
    watched.push_back({computation.outputs.size(), check.cells.size, check.lower, check.upper});
    if (check.error != nullptr)
      watched.back().fault = {.span = {check.origin, check.origin + 1}, .message = *check.error};
    for (std::size_t i = 0; i < check.cells.size; ++i) computation.outputs.push_back(check.cells.first + i);
  }
  return watched;
}

/// Calls `trace` with the policy, or with null if loops cannot be compiled, until it needs no point.
template <class Trace>
auto traceForAllPoints(const PreparedModel& model, bool hasTerms, interpret::LoopPolicy& policy,
                       Trace trace) {
  constexpr std::size_t mostSites = 64;
  const passes::Passes& passes = model.options.passes;
  if (!passes.compile || !passes.select || model.hasIntegers() || hasTerms) return trace(nullptr);
  for (;;) {
    policy.chosen = {};
    policy.regrouped.clear();
    try {
      return trace(&policy);
    } catch (const ir::NeedsPoint& need) {
      if (need.hasSite && policy.needed.size() <= mostSites) continue;
      // A compiled loop may have hidden a size that unrolling would know.
      if (policy.chosen.count == 0) throw;
      policy = {.compilesLongLoops = false, .regroupsTotals = policy.regroupsTotals};
    }
  }
}

PreparedModel::Traced optimised(PreparedModel::Traced traced, const passes::Passes& passes) {
  passes::optimise(traced.density, passes);
  passes::optimise(traced.outputs, passes);
  return traced;
}

std::shared_ptr<const exec::Plan> planOutputs(const ir::Computation& computation,
                                              const passes::Passes& passes) {
  return std::make_shared<exec::Plan>(exec::makePlan(computation, {.isNative = passes.native}));
}

bool isAnySeen(const ir::Computation& computation, std::span<const ir::NodeId> nodes) {
  if (nodes.empty()) return false;
  const passes::Exactness exactness(computation);
  return std::ranges::any_of(
      nodes, [&](ir::NodeId id) { return id < computation.graph.end() && exactness.isSeen(id); });
}

PreparedModel::Traced traceWith(const PreparedModel& model, interpret::LoopPolicy& policy) {
  const auto record = [&](interpret::LoopPolicy* loops) {
    return model.hasIntegers() ? model.marginalise(false).traced
                               : model.record(std::nullopt, model.options.passes.vectorise, loops);
  };
  PreparedModel::Traced traced = traceForAllPoints(model, model.options.leftOut.has_value(), policy, record);
  if (isAnySeen(traced.density, policy.regrouped) || isAnySeen(traced.outputs, policy.regrouped)) {
    policy.regroupsTotals = false;
    return traceWith(model, policy);
  }
  return optimised(std::move(traced), model.options.passes);
}

/// Unrolled, the steps that no later one waits for run in lanes, and those on data alone do not run at all.
bool mayGainByUnrolling(const interpret::LoopPolicy& policy) {
  constexpr double mostOps = 200'000;
  const interpret::LoopPolicy::Tally& chosen = policy.chosen;
  return chosen.count > 0 && chosen.unrolledOps <= mostOps &&
         chosen.nanoseconds > 1.5 * chosen.leastUnrolledNanoseconds;
}

}  // namespace

ir::Value vectorOf(std::span<const double> numbers) {
  ir::Value vector(ir::Kind::Vector, {numbers.size()});
  std::ranges::transform(numbers, vector.write().begin(), ir::Cell::ofAny);
  return vector;
}

PreparedModel::Traced PreparedModel::record(std::optional<std::span<const double>> point, bool vectorise,
                                            interpret::LoopPolicy* policy) const {
  Tracer tracer(*this, point, vectorise, Block::Model, policy);
  // At a point, the interpreter gives the outputs.
  ir::Computation saved(point ? ir::Graph(inputCount(), false) : tracer.recorder.graph());
  if (!point) saved.outputs = tracer.outputsThrough(Output::Role::TransformedParameter);

  tracer.interpreter.run(Block::Model);
  const ir::Cell target = tracer.interpreter.target().at(0);
  ir::Computation density(std::move(tracer.recorder.graph()));
  density.checks = std::move(tracer.recorder.checks());
  density.addTerm(target, 1);
  if (const ir::Cell count = tracer.interpreter.printCount().at(0); count.isReference())
    density.checks.push_back({.cells = {count}, .signal = ir::Check::Signal::Print});
  if (tracer.logger)
    addTermsKept(*this, tracer.logger->finish(), parameterCells(*this, tracer.interpreter.variables()),
                 density);
  return {std::move(density),
          std::move(saved),
          tracer.interpreter.skippedPrint(),
          tracer.recorder.hasGuards,
          tracer.interpreter.loopReports(),
          std::move(tracer.recorder.errors)};
}

PreparedModel::Traced PreparedModel::trace(std::optional<std::span<const double>> point) const {
  interpret::LoopPolicy policy = loopPolicy;
  return point && !hasIntegers() ? optimised(record(point, options.passes.vectorise), options.passes)
                                 : traceWith(*this, policy);
}

void PreparedModel::plan(const std::optional<device::Context>& context) {
  interpret::LoopPolicy policy;
  Traced traced = traceWith(*this, policy);
  try {
    if (mayGainByUnrolling(policy)) {
      interpret::LoopPolicy unrolling{.compilesLongLoops = false, .needed = policy.needed};
      Traced unrolled = traceWith(*this, unrolling);
      if (exec::estimateNanoseconds(unrolled.density) < exec::estimateNanoseconds(traced.density)) {
        traced = std::move(unrolled);
        policy = std::move(unrolling);
      }
    }
  } catch (const ir::NeedsPoint&) {  // NOLINT(bugprone-empty-catch): the first trace stays
  }
  loopPolicy = std::move(policy);
  densityPlan = std::make_shared<exec::Plan>(
      exec::makePlan(traced.density, {options.passes.tile, options.passes.native}));
  outputPlan = planOutputs(traced.outputs, options.passes);
  prints = traced.prints;
  hasGuards = traced.hasGuards && !hasIntegers();
  if (context) planDevice(std::move(traced.density), *context);
}

void PreparedModel::planQuantities(DrawPlans& plans) const {
  const auto giveUp = [&](std::optional<ir::Origin> origin, const char* why) {
    const ir::Origin start = origin.value_or(program->block(Block::GeneratedQuantities).front().span.begin);
    plans.whyInterpreted = {.span = {start, start + 1}, .message = why};
  };
  const auto plan = [&](interpret::LoopPolicy* policy) {
    Tracer tracer(*this, std::nullopt, options.passes.vectorise, Block::GeneratedQuantities, policy);
    tracer.recorder.checks().clear();
    tracer.interpreter.restart();
    tracer.interpreter.settings().draws = &plans.draws;
    tracer.recorder.isForOutput = true;
    tracer.interpreter.run(Block::GeneratedQuantities);
    // The interpreter can go over a draw again for what it prints, but not with the same random numbers.
    const ir::Cell printed = tracer.interpreter.printCount().at(0);
    if (tracer.interpreter.skippedPrint() || (printed.isReference() && !plans.draws.empty()))
      return giveUp(std::nullopt, "they print");
    if (printed.isReference())
      tracer.recorder.checks().push_back({.cells = {printed}, .signal = ir::Check::Signal::Print});
    std::vector<ir::Cell> cells = tracer.outputsThrough(Output::Role::GeneratedQuantity);
    ir::Computation all(std::move(tracer.recorder.graph()));
    all.outputs = std::move(cells);
    all.checks = std::move(tracer.recorder.checks());
    const auto isFault = [](const ir::Check& check) { return check.error != nullptr; };
    if (!plans.draws.empty() && std::ranges::any_of(all.checks, isFault)) plans.watched = watchChecks(all);
    passes::optimise(all, options.passes);
    plans.quantities = planOutputs(all, options.passes);
    plans.loops = tracer.interpreter.loopReports();
  };
  // The interpreter then runs the block, and says what is wrong with it.
  try {
    interpret::LoopPolicy policy = loopPolicy;
    policy.compilesLongLoops = true;
    policy.regroupsTotals = false;
    traceForAllPoints(*this, false, policy, plan);
  } catch (const ir::NeedsPoint& need) {
    giveUp(need.origin, "a size, a range or an order depends on the draw");
  } catch (const interpret::Rejected& rejected) {
    giveUp(rejected.diagnostic.span.begin, "they always reject");
  } catch (const lang::ProgramError& error) {
    giveUp(error.diagnostic().span.begin, "they fail");
  } catch (const ops::Misuse&) {
    giveUp(std::nullopt, "they are too large to plan");
  }
}

const PreparedModel::DrawPlans& PreparedModel::drawPlans() const {
  const std::scoped_lock lock(*drawPlansMutex);
  if (madeDrawPlans) return *madeDrawPlans;
  auto plans = std::make_unique<DrawPlans>();
  if (hasIntegers()) {
    Marginalised marginalised = marginalise(true);
    passes::optimise(marginalised.traced.density, options.passes);
    plans->tables = planOutputs(marginalised.traced.density, options.passes);
    plans->conditional = {integers.variables, std::move(marginalised.steps)};
  }
  if (options.passes.select && outputPlan && !program->block(Block::GeneratedQuantities).empty())
    planQuantities(*plans);
  madeDrawPlans = std::move(plans);
  return *madeDrawPlans;
}

const ir::Value& PreparedModel::outputValue(const interpret::Frame& variables, std::size_t output) const {
  const lang::Declaration& declaration = *outputDeclarations[output];
  const ir::Value& value = variables.values[declaration.slot];
  if (value.size() == outputs[output].size) return value;
  throw lang::ProgramError(program->source,
                           {.span = declaration.nameSpan,
                            .message = fmt::format("{} is declared empty, but was given a value of size {}",
                                                   declaration.name, value.shape().describe())});
}

}  // namespace credence::model
