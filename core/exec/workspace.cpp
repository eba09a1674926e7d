#include "core/exec/workspace.h"

#include <algorithm>
#include <ranges>

#include "core/base/team.h"
#include "core/simd/lanes.h"

namespace credence::exec {
namespace {

using Form = Plan::Instruction::Form;

constexpr Plan::Instruction scalarWork{.form = Form::Scalars};

/// memmove's wide loads would wait for the single stores of scalar code to reach the cache.
void copy(const double* from, std::size_t count, double* to) {
  constexpr std::size_t few = 12;
  if (count > few) return static_cast<void>(std::copy_n(from, count, to));
  for (std::size_t i = 0; i < count; ++i) to[i] = from[i];
}

/// Depends on the plan alone, so that sums are rounded alike with any number of threads.
std::size_t partsOf(const Plan& plan, const Plan::Stage& stage) {
  constexpr std::size_t mostParts = 16;
  constexpr std::size_t fewestRows = 16384;
  // Each part copies and adds up all the slots outside tiles, which must cost little beside its rows.
  const std::size_t rows = std::max({fewestRows, 16 * plan.firstTileSlot, stage.tileRows});
  return std::min(mostParts, stage.rows / rows);
}

std::size_t partsOf(const Plan& plan) {
  std::size_t most = 0;
  for (const Plan::Stage& stage : plan.stages) most = std::max(most, partsOf(plan, stage));
  return most > 1 ? most : 0;
}

}  // namespace

Workspace::Workspace(const std::shared_ptr<const Plan>& plan) : Workspace(plan, false) {
  for (std::size_t parts = partsOf(plan_); parts_.size() < parts;)
    parts_.push_back({std::unique_ptr<Workspace>(new Workspace(owner_, true))});
}

Workspace::Workspace(std::shared_ptr<const Plan> plan, bool isPart)
    : owner_(std::move(plan)), plan_(*owner_) {
  if (plan_.scalarCode && !isPart) {
    Host& host = *this;
    values_ = scalars_.emplace(*plan_.scalarCode, host).values();
    adjoints_ = scalars_->adjoints();
  } else {
    memory_.resize(2 * plan_.slotCount);
    values_ = memory_.data();
    adjoints_ = values_ + plan_.slotCount;
  }
  for (const auto& [slot, number] : plan_.presets) values_[slot] = number;
  arguments_.reserve(plan_.places.size());
  for (const Plan::Place& place : plan_.places) {
    arguments_.push_back(
        {.values = place.isConstant ? &plan_.constants[place.offset] : values_ + slotOf(place),
         .adjoints = place.isConstant ? nullptr : adjoints_ + slotOf(place),
         .size = place.size,
         .broadcast = place.size == 1,
         .advances = !place.isTile});
  }
}

void Workspace::forward(const Plan::Instruction& instruction, ops::Rows rows) {
  double* results = values_ + slotOf(instruction.result);
  switch (instruction.form) {
    case Form::GatherSlots: {
      const std::uint32_t* slots = &plan_.sources[instruction.first + rows.first];
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows.count; ++row) results[row] = values_[slots[row]];
      break;
    }
    case Form::GatherRuns: {
      const Plan::Run* run = &plan_.runs[plan_.sources[instruction.first + rows.first / Plan::tileGrain]];
      for (std::size_t row = 0; row < rows.count; row += run++->length) {
        if (run->repeats) {
          kernels_.fill(values_[run->slot], run->length, results + row);
        } else {
          std::copy_n(values_ + run->slot, run->length, results + row);
        }
      }
      break;
    }
    case Form::Elementwise:
      return instruction.op->elementwise().forward(argumentsOf(instruction), rows, results);
    case Form::Block:
      if (const auto makeState = instruction.op->block().makeState) {
        std::unique_ptr<ops::BlockState>& state = states_[&instruction];
        if (!state) state = makeState(*instruction.op, instruction.hasAdjoint);
        return state->forward(argumentsOf(instruction), results);
      }
      return instruction.op->block().forward(*instruction.op, argumentsOf(instruction), results);
    case Form::BlockRows:
      return instruction.op->block().forwardRows(*instruction.op, argumentsOf(instruction), rows, results);
    case Form::Scalars:
    case Form::Term:
    case Form::Check:
      break;
  }
}

void Workspace::backward(const Plan::Instruction& instruction, ops::Rows rows) {
  const double* results = values_ + slotOf(instruction.result);
  const double* adjoints = adjoints_ + slotOf(instruction.result);
  switch (instruction.form) {
    case Form::GatherSlots: {
      const std::uint32_t* slots = &plan_.sources[instruction.first + rows.first];
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows.count; ++row) adjoints_[slots[row]] += adjoints[row];
      break;
    }
    case Form::GatherRuns: {
      const Plan::Run* run = &plan_.runs[plan_.sources[instruction.first + rows.first / Plan::tileGrain]];
      for (std::size_t row = 0; row < rows.count; row += run++->length) {
        if (run->repeats) {
          adjoints_[run->slot] += kernels_.sum(adjoints + row, run->length);
        } else {
          kernels_.add(adjoints + row, run->length, adjoints_ + run->slot);
        }
      }
      break;
    }
    case Form::Elementwise:
      return instruction.op->elementwise().backward(argumentsOf(instruction), rows, results, adjoints);
    case Form::Block:
      // In an arm that is not taken, or an impossible state, its operands may be invalid and its slopes NaN.
      if (std::all_of(adjoints, adjoints + instruction.result.size, [](double x) { return x == 0; })) break;
      if (instruction.op->block().makeState != nullptr)
        return states_.at(&instruction)->backward(argumentsOf(instruction), adjoints);
      return instruction.op->block().backward(*instruction.op, argumentsOf(instruction), results, adjoints);
    case Form::BlockRows:
      return instruction.op->block().backwardRows(*instruction.op, argumentsOf(instruction), rows, adjoints);
    case Form::Scalars:
    case Form::Term:
    case Form::Check:
      break;
  }
}

void Workspace::runInstructions(std::size_t first, std::size_t last) {
  if (scalars_) ran(scalarWork);
  for (const Plan::Instruction& instruction : std::span(plan_.instructions).subspan(first, last - first)) {
    forward(instruction, {0, instruction.result.size});
    ran(instruction);
  }
}

void Workspace::undoInstructions(std::size_t first, std::size_t last) {
  if (scalars_) ran(scalarWork);
  while (last-- > first) {
    const Plan::Instruction& instruction = plan_.instructions[last];
    if (!instruction.hasAdjoint) continue;
    backward(instruction, {0, instruction.result.size});
    ran(instruction);
  }
}

bool Workspace::runForward(std::span<const double> point) {
  copy(point.data(), plan_.dimension, values_);
  if (!scalars_) runInstructions(0, plan_.instructions.size());
  const bool passed = !scalars_ || scalars_->forward();
  if (scalars_) ran(scalarWork);
  return passed;
}

bool Workspace::passesEach(std::span<const Plan::Check> checks) const {
  return std::ranges::all_of(checks, [&](const Plan::Check& check) {
    const double* values = values_ + check.slot;
    if (check.size == 1) return *values >= check.lower && *values <= check.upper;
    return kernels_.allWithin(values, check.size, check.lower, check.upper);
  });
}

bool Workspace::runStage(const Plan::Stage& stage, double& total, Pass pass) {
  const std::size_t count = parts_.empty() || observer ? 0 : partsOf(plan_, stage);
  if (count < 2) return runTiles(stage, 0, stage.rows, total, pass);
  const std::size_t tiles = (stage.rows + stage.tileRows - 1) / stage.tileRows;
  const auto startOf = [&](std::size_t i) {
    return std::min(stage.rows, tiles * i / count * stage.tileRows);
  };
  const auto runPart = [&](std::size_t i) {
    Workspace& own = *parts_[i].workspace;
    std::copy_n(values_, plan_.firstTileSlot, own.values_);
    std::fill_n(own.adjoints_, plan_.firstTileSlot, 0.0);
    double sum = 0;
    parts_[i].passed = own.runTiles(stage, startOf(i), startOf(i + 1), sum, pass);
    parts_[i].total = sum;
  };
  Team::forEach(count, std::cref(runPart));
  for (const Part& part : std::span(parts_).first(count)) {
    if (!part.passed) return false;
    total += part.total;
    kernels_.add(part.workspace->adjoints_, plan_.firstTileSlot, adjoints_);
  }
  return true;
}

bool Workspace::runTiles(const Plan::Stage& stage, std::size_t first, std::size_t end, double& total,
                         Pass pass) {
  for (; first < end; first += stage.tileRows) {
    const ops::Rows rows{first, std::min(stage.tileRows, end - first)};
    std::fill_n(adjoints_ + plan_.firstTileSlot, stage.tileSlots, 0.0);
    for (const Plan::Instruction& instruction : stage.instructions) {
      if (instruction.form == Form::Term) {
        total +=
            instruction.op->elementwise().term(argumentsOf(instruction), rows, arguments_[instruction.last]);
      } else if (instruction.form != Form::Check) {
        forward(instruction, rows);
      } else if (const Plan::Check& check = plan_.checks[instruction.first];
                 !pass.isTrusted && !kernels_.allWithin(values_ + slotOf(instruction.result), rows.count,
                                                        check.lower, check.upper)) {
        return false;
      }
      ran(instruction);
    }
    if (!pass.hasGradient) continue;
    for (const Plan::Instruction& instruction : std::views::reverse(stage.instructions)) {
      if (!instruction.hasAdjoint) continue;
      backward(instruction, rows);
      ran(instruction);
    }
  }
  return true;
}

bool Workspace::runTarget(std::span<const double> point, std::span<double> gradient, bool trusted,
                          double& total) {
  std::fill_n(adjoints_, plan_.firstTileSlot, 0.0);
  if (!(runForward(point) && passesChecks()) && !trusted) return false;
  total = plan_.constant + (scalars_ ? scalars_->total() : 0);
  for (const Plan::Stage& stage : plan_.stages) {
    if (!runStage(stage, total, {trusted, !gradient.empty()})) return false;
  }
  if (gradient.empty()) return true;
  if (scalars_) {
    scalars_->backward();
    ran(scalarWork);
  } else {
    undoInstructions(0, plan_.instructions.size());
  }
  copy(adjoints_, plan_.dimension, gradient.data());
  return true;
}

void Workspace::terms(const double* columns, std::size_t stride, std::span<double> results) {
  const Plan::Stage& stage = plan_.stages[0];
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Plan::Place& place = plan_.places[i];
    if (!place.isConstant && !place.isTile)
      arguments_[i].values = columns + place.offset / stage.rows * stride;
  }
  for (std::size_t first = 0; first < results.size(); first += stage.tileRows) {
    const ops::Rows rows{first, std::min(stage.tileRows, results.size() - first)};
    for (const Plan::Instruction& instruction : stage.instructions) {
      instruction.op->elementwise().forward(
          argumentsOf(instruction), rows,
          instruction.form == Form::Term ? &results[first] : values_ + slotOf(instruction.result));
      ran(instruction);
    }
  }
}

bool Workspace::outputs(std::span<const double> point, std::span<double> results) {
  if (!runForward(point) || !passesChecks()) return false;
  std::ranges::transform(plan_.outputs, results.begin(), [&](SlotIndex slot) { return values_[slot]; });
  return true;
}

}  // namespace credence::exec
