#include "core/stanlib/solvers/solver.h"

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ops/failure.h"
#include "core/simd/special.h"

namespace credence::stanlib {

std::unique_ptr<LaneSolver> LaneSolver::of(const Solver& example, std::unique_ptr<LaneProgram> program,
                                           std::unique_ptr<LaneProgram> helper, std::size_t memorySize) {
  if (!program) return nullptr;
  auto solver = std::make_unique<LaneSolver>();
  solver->example_ = &example;
  solver->program_ = std::move(program);
  solver->helper_ = std::move(helper);
  solver->memorySize_ = memorySize;
  return solver;
}

void LaneSolver::solve(std::span<Job> jobs) const {
  const auto make = [this] {
    return LaneWorkspace{LaneMachine(*program_),
                         helper_ ? std::optional(LaneMachine(*helper_)) : std::nullopt,
                         AlignedNumbers(memorySize_)};
  };
  example_->solve(*pool_.borrow(make), jobs);
}

Solver::Solver(Callback callback, std::size_t ownCount, std::vector<std::uint32_t> varying,
               std::size_t valueCount, std::size_t extraCount)
    : SolverOp(
          valueCount * (1 + RowLayout::single(varying.size() + callback.varyingCount).width()) + extraCount,
          callback.family),
      callback_(std::move(callback)),
      ownCount_(ownCount),
      valueCount_(valueCount),
      directions_(std::move(varying)) {
  for (std::size_t k = 0; k < callback_.varyingCount; ++k)
    directions_.push_back(static_cast<std::uint32_t>(ownCount + k));
  width_ = RowLayout::single(directions_.size()).width();
}

std::vector<std::uint32_t> Solver::varyingIn(Cells cells) {
  std::vector<std::uint32_t> positions;
  for (std::uint32_t i = 0; i < cells.size(); ++i) {
    if (cells[i].isReference()) positions.push_back(i);
  }
  return positions;
}

void Solver::bind(LaneWorkspace& workspace, std::span<const Job> jobs) {
  for (LaneMachine* machine : {&workspace.machine, workspace.helper ? &*workspace.helper : nullptr}) {
    if (machine == nullptr) break;
    const std::size_t lanes = machine->layout().lanes;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Job& job = jobs[std::min(lane, jobs.size() - 1)];
      const std::span own(job.inputs + job.solver->ownCount_, job.inputs + job.solver->inputCount());
      double* to = machine->parameters() + lane;
      for (const double number : own) *std::exchange(to, to + lanes) = number;
      for (const double number : job.data) *std::exchange(to, to + lanes) = number;
    }
    machine->bind();
  }
}

void Solver::run(const double* inputs, double* results) const {
  const auto loan = pool_.borrow([this] {
    // First, since this throws what is wrong with the callback.
    Workspace workspace = makeWorkspace();
    return std::pair(std::move(workspace), suitsLanes(1) ? inLanes(callback_) : nullptr);
  });
  Job job{this, inputs, {}, rowsIn(results), Ending::Unclear};
  if (loan->second) loan->second->solve({&job, 1});
  if (job.ending != Ending::Solved) solve(loan->first, inputs, job.rows);
  finish(results, true);
}

void Solver::finish(double* results, bool isSolved) const {
  if (!isSolved) return static_cast<void>(std::fill_n(results, resultCount(), simd::notANumber));
  for (std::size_t i = 0; i < valueCount_; ++i) results[i] = rowsIn(results)[i * width_];
}

void Solver::forward(const double* inputs, double* results) const {
  try {
    run(inputs, results);
  } catch (const Rejection&) {
    finish(results, false);
  }
}

void Solver::backward(const double* results, const double* adjoints, double* inputAdjoints) const {
  constexpr std::size_t lanes = RowLayout::narrowLanes;
  const double* rows = results + valueCount_;
  for (std::size_t first = 0; first <= directions_.size(); first += lanes) {
    std::array<double, lanes> totals{};
    for (std::size_t i = 0; i < valueCount_; ++i) {
      if (adjoints[i] == 0) continue;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < lanes; ++k) totals[k] += adjoints[i] * rows[i * width_ + first + k];
    }
    for (std::size_t k = first == 0 ? 1 : 0; k < lanes && first + k <= directions_.size(); ++k)
      inputAdjoints[directions_[first + k - 1]] += totals[k];
  }
  addExtraAdjoints(rows + valueCount_ * width_, adjoints, inputAdjoints);
}

Value Solver::apply(const Value& inputs) const {
  if (!inputs.isConstant()) return part(applyBlock(*this, {inputs}), 0, Kind::Vector, {valueCount_});
  Value results(Kind::Vector, {resultCount()});
  run(numbersOf(inputs.cells().data()), numbersOf(results.write().data()));
  return part(results, 0, Kind::Vector, {valueCount_});
}

}  // namespace credence::stanlib
