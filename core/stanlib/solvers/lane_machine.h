#pragma once

#include "core/stanlib/solvers/machine.h"

namespace credence::stanlib {

/// A bit for each lane.
using LaneSet = std::uint32_t;

/// A callback with both arms of each branch, for a point in each lane. Threads share it.
struct LaneProgram {
  /// Null if the callback cannot be traced for all points at once.
  static std::unique_ptr<LaneProgram> of(const Callback& callback, std::size_t directions);

  Callback callback;
  RowLayout layout;
  std::unique_ptr<Subprogram> code;
};

/// Evaluates such a program, for one thread. No lane's results depend on another's.
class LaneMachine {
public:
  explicit LaneMachine(const LaneProgram& program);

  [[nodiscard]] const RowLayout& layout() const { return program_.layout; }
  /// For the caller to fill: a row for each variable, and a pack for each parameter.
  [[nodiscard]] double* variables() const { return machine_->memory(); }
  [[nodiscard]] double* parameters() const {
    return variables() + program_.callback.variableCount * layout().width();
  }

  /// Starts a solve, once the parameters are set.
  void bind() { unsuited_ = run(code_.prelude, nullptr); }
  /// Fills a row for each result, and returns the lanes that fail a check. Throws Cancelled.
  LaneSet evaluate(double* results) { return run(code_.body, results) | unsuited_; }

private:
  LaneSet run(const Subprogram::Part& part, double* results) {
    const bool isDone =
        ++calls_ % callsPerPoll != 0 && machine_->runOn(part.quick, results) == exec::scalar::Outcome::Done;
    return isDone ? 0 : runSlowly(part, results);
  }
  LaneSet runSlowly(const Subprogram::Part& part, double* results);

  const LaneProgram& program_;
  const Subprogram& code_;
  std::unique_ptr<exec::scalar::Machine> machine_;
  LaneSet unsuited_ = 0;
  std::uint32_t calls_ = 0;
};

}  // namespace credence::stanlib
