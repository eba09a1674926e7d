#include "core/exec/compiled_procedure.h"

#include <numeric>

#include "core/exec/loop_op.h"
#include "core/exec/scalar/machine.h"

namespace credence::exec {
namespace {

using ir::Cell;
using ir::Procedure;
using scalar::Area;
using scalar::Outcome;
using Role = Procedure::Array::Role;

/// A group of series takes half as long again as its longest.
constexpr double groupCost = 1.5;

double nanosecondsOf(const scalar::Writer::Programs& programs) {
  using Form = scalar::Instruction::Form;
  const auto ofBlock = [](const scalar::Block& block, bool isRepeated) {
    double total = 0;
    for (const scalar::Instruction& one : block.code)
      total += one.form == Form::Call ? 20 : one.form == Form::Function ? 4 : 0.15;
    // However short a pass is, it waits for the one before.
    return block.code.empty() ? 0 : std::max(isRepeated ? 8.0 : 0.0, 1.5 + total);
  };
  const std::size_t count = programs.passes.size();
  const bool hasAdjoint = !programs.adjoint.blocks.empty();
  const scalar::Program& forward = !hasAdjoint                      ? programs.plain
                                   : programs.replay.blocks.empty() ? programs.forward
                                                                    : programs.replay;
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const scalar::Block& block = forward.blocks[i];
    total += programs.passes[i] * ofBlock(block, block.startsLoop);
    if (hasAdjoint)
      total += programs.passes[i] * ofBlock(programs.adjoint.blocks[count - 1 - i], block.startsLoop);
  }
  return total;
}

/// Null if it fails.
std::unique_ptr<scalar::Machine> runOnData(const Procedure& procedure, const Dependence& varying,
                                           const Lowered& data, const ProcedureOptions& options) {
  const scalar::Routine routine(data.programs.plain, options.isNative);
  auto machine = std::make_unique<scalar::Machine>(*routine.program().resources, options.stop);
  for (std::size_t i = 0; i < data.arrays.size(); ++i) {
    const Procedure::Array& array = procedure.arrays()[i];
    if (array.isGiven() && !varying.arrays[i])
      std::ranges::transform(array.given.cells(), machine->memory() + data.arrays[i].area.first,
                             &Cell::number);
  }
  return machine->run(routine) == Outcome::Done ? std::move(machine) : nullptr;
}

bool isRegrouped(const Procedure& procedure, const Dependence& varying, const Series& series,
                 std::size_t array) {
  return series.states[array].use == Series::Use::Accumulated && varying.arrays[array] &&
         procedure.arrays()[array].given.kind() != ir::Kind::Int;
}

Series seriesOf(const Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                double longest, const ProcedureOptions& options) {
  if (!options.mayUseLanes) return {"the pass lanes is switched off"};
  Series series = findSeries(procedure, varying, passes, [&](AccessWatcher& watcher) {
    const Lowered watched = lowerDataPart(procedure, varying, &watcher);
    runOnData(procedure, varying, watched, options);
  });
  if (!series.obstacle.empty()) return series;
  if (std::ranges::any_of(options.exactStates,
                          [&](std::size_t i) { return isRegrouped(procedure, varying, series, i); }))
    return {"it adds to a total whose rounding can be seen"};
  const double allPasses = std::reduce(passes.begin(), passes.end());
  // The other lanes would go along with it, and fill the tape.
  if (groupCost * longest > allPasses) return {"one iteration does most of the work"};
  constexpr double mostValues = 1e6;
  // A state is copied in each run, however little of it is used.
  const double largestState = 1024 + allPasses;
  double ownValues = 0;
  for (std::size_t i = 0; i < series.states.size(); ++i) {
    const auto size = static_cast<double>(procedure.arrays()[i].given.size());
    const bool isOwnState = series.states[i].use != Series::Use::Disjoint;
    if (isOwnState || procedure.arrays()[i].role == Role::Local) ownValues += size;
    if (ownValues > mostValues || (isOwnState && size > largestState))
      return {"each iteration would need a copy of a large container"};
  }
  return series;
}

}  // namespace

CompiledProcedure::CompiledProcedure(const Procedure& procedure, const ProcedureOptions& options)
    : procedure_(procedure), results_(procedure.arrays().size()) {
  const std::vector<Procedure::Array>& arrays = procedure.arrays();
  const Dependence varying(procedure, {.effects = options.drawsLater, .decisions = true});
  varies_ = varying.arrays;

  const Lowered data = lowerDataPart(procedure, varying);
  const std::unique_ptr<scalar::Machine> machine = runOnData(procedure, varying, data, options);
  suitsData_ = machine != nullptr;
  if (!suitsData_) return;
  for (const Area& counter : data.counters) passes_.push_back(machine->memory()[counter.first]);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].role != Role::State || varies_[i]) continue;
    const double* from = machine->memory() + data.arrays[i].area.first;
    // An int has no negative zero.
    const double zero = arrays[i].given.kind() == ir::Kind::Int ? 0.0 : -0.0;
    results_[i] = ir::Value(arrays[i].given.kind(), arrays[i].given.shape());
    for (Cell& cell : results_[i].write()) cell = Cell::ofAny(*from++ + zero);
  }
  if (std::ranges::count(varying.nodes, true) + std::ranges::count(varies_, true) == 0) return;

  const Series series =
      seriesOf(procedure, varying, passes_, machine->memory()[data.innerPasses.first], options);
  whyNoLanes_ = series.obstacle;
  const Series* inLanes = whyNoLanes_.empty() ? &series : nullptr;
  for (Procedure::ArrayId i = 0; i < series.states.size(); ++i) {
    if (isRegrouped(procedure, varying, series, i)) regrouped_.insert(i);
  }
  Lowered whole = lowerWhole(procedure, varying, passes_, options.hasAdjoint, inLanes);
  for (const Procedure::Array& array : arrays)
    cost_.copiedValues += array.isGiven() ? static_cast<double>(array.given.size()) : 0;
  const double share =
      inLanes != nullptr ? groupCost / static_cast<double>(std::min<std::size_t>(series.count, 6)) : 1;
  cost_.nanoseconds = 40 + share * nanosecondsOf(whole.programs) + 0.7 * cost_.copiedValues;
  cost_.unrolledOps = whole.cheapOps + whole.costlyOps;
  cost_.leastUnrolledNanoseconds =
      whole.indexesByParameters ? simd::infinity : 0.7 * whole.cheapOps + 3 * whole.costlyOps;
  op_ = makeLoopOp(procedure, varying, std::move(whole), inLanes, options, cost_);
}

void CompiledProcedure::record(ir::Recorder& recorder) {
  const std::vector<Procedure::Array>& arrays = procedure_.arrays();
  ir::Graph& graph = recorder.graph();
  std::vector<ir::Operand> operands;
  std::size_t size = 1;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].isGiven())
      operands.push_back(graph.operandFor(ir::withoutRepeats(arrays[i].given.cells())));
    if (arrays[i].role == Role::State && varies_[i]) size += arrays[i].given.size();
  }
  const Cell status(graph.apply(*op_, operands, size), 0);
  Cell last = status;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].role != Role::State || !varies_[i]) continue;
    results_[i] = ir::Value(arrays[i].given.kind(), arrays[i].given.shape(), 1, &recorder);
    for (Cell& cell : results_[i].write()) cell = last = last + 1;
  }
  const std::string& fault = recorder.errors.emplace_back(
      "in this loop, an index is out of range, an int is too large, fatal_error is reached, or there is no "
      "end");
  recorder.checks().push_back(
      {{status}, 0, simd::infinity, graph.origin(), false, &fault, ir::Check::Signal::Fault});
  recorder.checks().push_back({{status}, -simd::infinity, 0, graph.origin()});
}

}  // namespace credence::exec
