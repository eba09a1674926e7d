#include "core/exec/loop_op.h"

#include <deque>
#include <numeric>

#include "core/base/team.h"
#include "core/exec/scalar/machine.h"
#include "core/simd/rows.h"

namespace credence::exec {
namespace {

using ir::Procedure;
using scalar::Outcome;

/// A value in the memory of one of the parts.
struct Home {
  std::uint32_t part;
  std::uint32_t address;
};

/// Where each part has an array that is given.
struct Operand {
  std::size_t first;
  std::size_t size;
  std::size_t copies;  ///< Of each element, side by side: one, or one for each lane.
  bool isResult;
  bool isTotal = false;       ///< Each copy holds a share, from zero on.
  std::vector<Home> homes{};  ///< Of each element in the end, unless there is only one copy in all.
};

std::size_t passesPerPart(const Series& series, const scalar::Resources& resources,
                          const ProcedureCost& cost) {
  constexpr double mostParts = 16;
  const std::size_t lanes = resources.lanes;
  // Less would not repay waking a thread, or setting up the part's own memory.
  const double least = std::max(100'000.0, 10 * static_cast<double>(resources.memorySize));
  const auto parts = static_cast<std::size_t>(std::clamp(cost.nanoseconds / least, 1.0, mostParts));
  return (series.count + parts * lanes - 1) / (parts * lanes) * lanes;
}

class LoopOp : public ops::Op {
public:
  LoopOp(const Procedure& procedure, const Dependence& varying, Lowered lowered, const Series* series,
         const ProcedureOptions& options, const ProcedureCost& cost)
      : Op(definitionOfAll(), {}),
        plain_(std::move(lowered.programs.plain), options.isNative),
        forward_(std::move(lowered.programs.forward), options.isNative),
        replay_(std::move(lowered.programs.replay), options.isNative),
        adjoint_(std::move(lowered.programs.adjoint), options.isNative),
        carefulAdjoint_(std::move(lowered.programs.carefulAdjoint), options.isNative),
        adjointShift_(lowered.programs.adjointShift),
        rangeAddress_(static_cast<std::size_t>(lowered.range.first)),
        stop_(options.stop),
        nanoseconds_(cost.nanoseconds) {
    const std::size_t lanes = plain_.program().resources->lanes;
    const std::size_t step =
        series != nullptr ? passesPerPart(*series, *plain_.program().resources, cost) : 1;
    for (std::size_t pass = 0; series != nullptr && pass < series->count; pass += step) {
      ranges_.push_back({series->first + static_cast<double>(pass),
                         series->first + static_cast<double>(std::min(pass + step, series->count) - 1)});
    }
    for (std::size_t i = 0; i < lowered.arrays.size(); ++i) {
      const Procedure::Array& array = procedure.arrays()[i];
      if (!array.isGiven()) continue;
      Operand& operand =
          operands_.emplace_back(Operand{static_cast<std::size_t>(lowered.arrays[i].area.first),
                                         array.given.size(), lowered.arrays[i].isInLanes ? lanes : 1,
                                         array.role == Procedure::Array::Role::State && varying.arrays[i]});
      if (series == nullptr || array.role != Procedure::Array::Role::State) continue;
      operand.isTotal = series->states[i].use == Series::Use::Accumulated;
      if (!operand.isResult || operand.copies * ranges_.size() == 1) continue;
      for (const std::size_t pass : series->states[i].lastWriters) {
        const std::size_t address =
            operand.first + operand.homes.size() * operand.copies + pass % operand.copies;
        operand.homes.push_back(
            {static_cast<std::uint32_t>(pass / step), static_cast<std::uint32_t>(address)});
      }
    }
  }

private:
  class State : public ops::BlockState {
  public:
    State(const LoopOp& op, bool hasAdjoint)
        : op_(op),
          routine_(hasAdjoint && op.adjointShift_ > 0 ? op.forward_ : op.plain_),
          outcomes_(std::max<std::size_t>(1, op.ranges_.size()), Outcome::Fault) {
      while (machines_.size() < outcomes_.size())
        machines_.emplace_back(*op.plain_.program().resources, op.stop_);
      for (std::size_t part = 0; part < op.ranges_.size(); ++part)
        std::ranges::copy(op.ranges_[part], values(part) + op.rangeAddress_);
    }

    void forward(ops::KernelArguments arguments, double* results) override {
      forEachPart([&](std::size_t part) {
        for (std::size_t k = 0; k < arguments.size(); ++k) give(op_.operands_[k], arguments[k], values(part));
        outcomes_[part] = machines_[part].run(isRecorded_ ? op_.replay_ : routine_);
      });
      const Outcome outcome = firstFailure();
      if (outcome == Outcome::Done)
        isRecorded_ = &routine_ == &op_.forward_ && !op_.replay_.program().blocks.empty();
      *results++ = outcome == Outcome::Done ? 0 : outcome == Outcome::Rejected ? 1 : -1;
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        const Operand& operand = op_.operands_[k];
        if (!operand.isResult) continue;
        if (outcome == Outcome::Done) {
          collect(operand, arguments[k], results);
        } else {
          std::fill_n(results, operand.size, simd::notANumber);
        }
        results += operand.size;
      }
    }

    void backward(ops::KernelArguments arguments, const double* ofResults) override {
      if (firstFailure() != Outcome::Done || &routine_ != &op_.forward_) return;
      ++ofResults;
      forEachPart([&](std::size_t part) {
        if (!unwind(part, op_.adjoint_, arguments, ofResults))
          unwind(part, op_.carefulAdjoint_, arguments, ofResults);
      });
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        const Operand& operand = op_.operands_[k];
        if (arguments[k].adjoints != nullptr && operand.isTotal && operand.isResult)
          addRuns(ofResults, operand.size, 1, arguments[k]);
        for (std::size_t part = 0;
             arguments[k].adjoints != nullptr && !operand.isTotal && part < machines_.size(); ++part)
          addRuns(adjoints(part) + operand.first, operand.size, operand.copies, arguments[k]);
        if (operand.isResult) ofResults += operand.size;
      }
    }

  private:
    [[nodiscard]] double* values(std::size_t part) const { return machines_[part].memory(); }
    [[nodiscard]] double* adjoints(std::size_t part) const { return values(part) + op_.adjointShift_; }

    [[nodiscard]] Outcome firstFailure() const {
      const auto failed = std::ranges::find_if(outcomes_, [](Outcome one) { return one != Outcome::Done; });
      return failed == outcomes_.end() ? Outcome::Done : *failed;
    }

    template <class Body>
    void forEachPart(const Body& body) {
      machines_.size() == 1 ? body(0) : Team::forEach(machines_.size(), std::cref(body));
    }

    void spread(const double* from, const Operand& operand, double* to) const {
      if (operand.copies == 1) return static_cast<void>(std::copy_n(from, operand.size, to));
      for (std::size_t i = 0; i < operand.size; ++i)
        std::fill_n(to + i * operand.copies, operand.copies, from[i]);
    }

    void give(const Operand& operand, const ops::KernelArgument& argument, double* memory) const {
      if (argument.size > 1 && !operand.isTotal)
        return spread(argument.values, operand, memory + operand.first);
      kernels_.fill(operand.isTotal ? -0.0 : *argument.values, operand.size * operand.copies,
                    memory + operand.first);
    }

    /// Adds the sum of each run of values to an element's adjoint.
    void addRuns(const double* from, std::size_t size, std::size_t run, const ops::KernelArgument& to) const {
      if (to.size == 1) {
        *to.adjoints += size * run == 1 ? *from : kernels_.sum(from, size * run);
      } else if (run == 1) {
        kernels_.add(from, size, to.adjoints);
      } else {
        for (std::size_t i = 0; i < size; ++i)
          to.adjoints[i] += std::reduce(from + i * run, from + (i + 1) * run);
      }
    }

    void collect(const Operand& operand, const ops::KernelArgument& argument, double* to) const {
      if (operand.isTotal) {
        for (std::size_t i = 0; i < operand.size; ++i) to[i] = argument.values[argument.size == 1 ? 0 : i];
        for (std::size_t part = 0; part < machines_.size(); ++part) {
          addRuns(values(part) + operand.first, operand.size, operand.copies,
                  {.adjoints = to, .size = static_cast<std::uint32_t>(operand.size)});
        }
      } else if (operand.homes.empty()) {
        std::copy_n(values(0) + operand.first, operand.size, to);
      } else {
        for (const Home home : operand.homes) *to++ = values(home.part)[home.address];
      }
    }

    /// False if it gives a NaN.
    bool unwind(std::size_t part, const scalar::Routine& routine, ops::KernelArguments arguments,
                const double* ofResults) {
      double* own = adjoints(part);
      std::fill_n(own, op_.adjointShift_, 0.0);
      for (const Operand& operand : op_.operands_) {
        if (!operand.isResult) continue;
        if (operand.homes.empty()) spread(ofResults, operand, own + operand.first);
        for (std::size_t i = 0; i < operand.homes.size(); ++i) {
          if (operand.homes[i].part == part) own[operand.homes[i].address] = ofResults[i];
        }
        ofResults += operand.size;
      }
      machines_[part].unwind(routine);
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        const Operand& operand = op_.operands_[k];
        if (arguments[k].adjoints != nullptr &&
            !kernels_.allWithin(own + operand.first, operand.size * operand.copies, -simd::infinity,
                                simd::infinity))
          return false;
      }
      return true;
    }

    const LoopOp& op_;
    const scalar::Routine& routine_;
    const simd::RowKernels& kernels_ = simd::rowKernels();
    bool isRecorded_ = false;        ///< The tapes hold all that data give.
    std::vector<Outcome> outcomes_;  ///< By part, as are the machines.
    std::deque<scalar::Machine> machines_;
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
  scalar::Routine replay_;
  scalar::Routine adjoint_;
  scalar::Routine carefulAdjoint_;
  std::size_t adjointShift_;
  std::vector<Operand> operands_;
  std::vector<std::array<double, 2>> ranges_;  ///< Of the counter, by part, if there are series.
  std::size_t rangeAddress_;
  std::stop_token stop_;
  double nanoseconds_;
};

}  // namespace

std::shared_ptr<const ops::Op> makeLoopOp(const Procedure& procedure, const Dependence& varying,
                                          Lowered lowered, const Series* series,
                                          const ProcedureOptions& options, const ProcedureCost& cost) {
  return std::make_shared<LoopOp>(procedure, varying, std::move(lowered), series, options, cost);
}

}  // namespace credence::exec
