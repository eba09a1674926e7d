#include "core/exec/compiled_procedure.h"

#include "core/exec/lowering.h"
#include "core/exec/scalar/machine.h"

namespace credence::exec {
namespace {

using ir::Cell;
using ir::Procedure;
using scalar::Area;
using scalar::Outcome;
using Role = Procedure::Array::Role;

bool isGiven(const Procedure::Array& array) {
  return array.role == Role::Input || array.role == Role::State;
}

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
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const scalar::Block& block = (hasAdjoint ? programs.forward : programs.plain).blocks[i];
    total += programs.passes[i] * ofBlock(block, block.startsLoop);
    if (hasAdjoint)
      total += programs.passes[i] * ofBlock(programs.adjoint.blocks[count - 1 - i], block.startsLoop);
  }
  return total;
}

/// Its operands are the arrays that are given, where one value may stand for all. Its results are a status,
/// which is 1 for a rejection and -1 for a fault, and then the states that vary.
class LoopOp : public ops::Op {
public:
  LoopOp(scalar::Writer::Programs programs, std::vector<Area> operands, std::vector<Area> results,
         const ProcedureOptions& options, double nanoseconds)
      : Op(definitionOfAll(), {}),
        plain_(std::move(programs.plain), options.isNative),
        forward_(std::move(programs.forward), options.isNative),
        adjoint_(std::move(programs.adjoint), options.isNative),
        carefulAdjoint_(std::move(programs.carefulAdjoint), options.isNative),
        adjointShift_(programs.adjointShift),
        operands_(std::move(operands)),
        results_(std::move(results)),
        stop_(options.stop),
        nanoseconds_(nanoseconds) {}

private:
  class State : public ops::BlockState {
  public:
    State(const LoopOp& op, bool hasAdjoint)
        : op_(op),
          routine_(hasAdjoint && op.adjointShift_ > 0 ? op.forward_ : op.plain_),
          machine_(*op.plain_.program().resources, op.stop_) {}

    void forward(ops::KernelArguments arguments, double* results) override {
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        double* to = machine_.memory() + op_.operands_[k].first;
        if (arguments[k].size == 1) {
          std::fill_n(to, op_.operands_[k].size, *arguments[k].values);
        } else {
          std::copy_n(arguments[k].values, arguments[k].size, to);
        }
      }
      outcome_ = machine_.run(routine_);
      *results++ = outcome_ == Outcome::Done ? 0 : outcome_ == Outcome::Rejected ? 1 : -1;
      for (const Area& area : op_.results_) {
        results = outcome_ == Outcome::Done ? std::copy_n(machine_.memory() + area.first, area.size, results)
                                            : std::fill_n(results, area.size, simd::notANumber);
      }
    }

    void backward(ops::KernelArguments arguments, const double* adjoints) override {
      if (outcome_ != Outcome::Done || &routine_ != &op_.forward_) return;
      if (!unwind(op_.adjoint_, adjoints)) unwind(op_.carefulAdjoint_, adjoints);
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        const double* from = machine_.memory() + op_.adjointShift_ + op_.operands_[k].first;
        const std::int32_t stride = arguments[k].size == 1 ? 0 : 1;
        for (std::int32_t i = 0; arguments[k].adjoints != nullptr && i < op_.operands_[k].size; ++i)
          arguments[k].adjoints[i * stride] += from[i];
      }
    }

  private:
    /// False if it gives a NaN.
    bool unwind(const scalar::Routine& routine, const double* adjoints) {
      std::fill_n(machine_.memory() + op_.adjointShift_, op_.adjointShift_, 0.0);
      ++adjoints;
      for (const Area& area : op_.results_) {
        std::copy_n(adjoints, area.size, machine_.memory() + op_.adjointShift_ + area.first);
        adjoints += area.size;
      }
      machine_.unwind(routine);
      return std::ranges::none_of(op_.operands_, [&](const Area& area) {
        const double* first = machine_.memory() + op_.adjointShift_ + area.first;
        return std::any_of(first, first + area.size, [](double adjoint) { return std::isnan(adjoint); });
      });
    }

    const LoopOp& op_;
    const scalar::Routine& routine_;
    scalar::Machine machine_;
    Outcome outcome_ = Outcome::Fault;
  };

  static const ops::OpDefinition& definitionOfAll() {
    static const ops::OpDefinition definition{
        .name = "loop",
        .arity = ops::finitary,
        .block = {
            .forward = [](const Op& op, ops::KernelArguments arguments,
                          double* results) { op.block().makeState(op, false)->forward(arguments, results); },
            .makeState = [](const Op& op, bool hasAdjoint) -> std::unique_ptr<ops::BlockState> {
              return std::make_unique<State>(static_cast<const LoopOp&>(op), hasAdjoint);
            },
            .nanoseconds = [](const Op& op) { return static_cast<const LoopOp&>(op).nanoseconds_; }}};
    return definition;
  }

  scalar::Routine plain_;
  scalar::Routine forward_;
  scalar::Routine adjoint_;
  scalar::Routine carefulAdjoint_;
  std::size_t adjointShift_;
  std::vector<Area> operands_;
  std::vector<Area> results_;
  std::stop_token stop_;
  double nanoseconds_;
};

}  // namespace

CompiledProcedure::CompiledProcedure(const Procedure& procedure, const ProcedureOptions& options)
    : procedure_(procedure), results_(procedure.arrays().size()) {
  const std::vector<Procedure::Array>& arrays = procedure.arrays();
  const Dependence varying(procedure, {.effects = options.drawsLater, .decisions = true});
  varies_ = varying.arrays;

  Lowered data = lowerDataPart(procedure, varying);
  const scalar::Routine routine(std::move(data.programs.plain), options.isNative);
  scalar::Machine machine(*routine.program().resources, options.stop);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (isGiven(arrays[i]) && !varies_[i])
      std::ranges::transform(arrays[i].given.cells(), machine.memory() + data.arrays[i].first, &Cell::number);
  }
  suitsData_ = machine.run(routine) == Outcome::Done;
  if (!suitsData_) return;
  for (const Area& counter : data.counters) passes_.push_back(machine.memory()[counter.first]);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].role != Role::State || varies_[i]) continue;
    const double* from = machine.memory() + data.arrays[i].first;
    // An int has no negative zero.
    const double zero = arrays[i].given.kind() == ir::Kind::Int ? 0.0 : -0.0;
    results_[i] = ir::Value(arrays[i].given.kind(), arrays[i].given.shape());
    for (Cell& cell : results_[i].write()) cell = Cell::ofAny(*from++ + zero);
  }
  if (std::ranges::count(varying.nodes, true) + std::ranges::count(varies_, true) == 0) return;

  Lowered whole = lowerWhole(procedure, varying, passes_, options.hasAdjoint);
  std::vector<Area> operands;
  std::vector<Area> results;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (isGiven(arrays[i])) operands.push_back(whole.arrays[i]);
    if (arrays[i].role == Role::State && varies_[i]) results.push_back(whole.arrays[i]);
    if (isGiven(arrays[i])) cost_.copiedValues += whole.arrays[i].size;
  }
  cost_.nanoseconds = 40 + nanosecondsOf(whole.programs) + 0.7 * cost_.copiedValues;
  cost_.unrolledOps = whole.cheapOps + whole.costlyOps;
  cost_.leastUnrolledNanoseconds =
      whole.indexesByParameters ? simd::infinity : 0.7 * whole.cheapOps + 3 * whole.costlyOps;
  op_ = std::make_shared<LoopOp>(std::move(whole.programs), std::move(operands), std::move(results), options,
                                 cost_.nanoseconds);
}

void CompiledProcedure::record(ir::Recorder& recorder) {
  const std::vector<Procedure::Array>& arrays = procedure_.arrays();
  ir::Graph& graph = recorder.graph();
  std::vector<ir::Operand> operands;
  std::size_t size = 1;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (isGiven(arrays[i])) operands.push_back(graph.operandFor(ir::withoutRepeats(arrays[i].given.cells())));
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
