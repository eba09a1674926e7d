#pragma once

#include "core/simd/aligned.h"
#include "core/simd/lanes.h"
#include "core/stanlib/solvers/subprogram.h"

namespace credence::stanlib {

/// Zeroed doubles with a spare pack, since kernels read and write whole ones.
class AlignedNumbers {
public:
  explicit AlignedNumbers(std::size_t count) : values_(simd::padded(count + 1) + simd::maxLanes) {}
  double* data() { return values_.data(); }

private:
  simd::AlignedVector values_;
};

/// How often a machine looks whether it should stop.
inline constexpr std::uint32_t callsPerPoll = 4096;

/// Evaluates a callback and its derivatives, for one thread. The callback is traced once, or if it branches
/// on its inputs, once for each path that is met.
class Machine {
public:
  /// Throws whatever is wrong with the callback for all inputs.
  Machine(Callback callback, std::size_t directions);

  [[nodiscard]] const RowLayout& layout() const { return layout_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Before the first solve, this is null if the callback branches on its inputs.
  [[nodiscard]] const Subprogram* program() const {
    return paths_.empty() ? nullptr : paths_[0].program.get();
  }

  /// Starts a solve.
  void bind(const double* parameters);
  /// A row for each variable, for the caller to fill. `evaluate` keeps their contents but may move them.
  [[nodiscard]] double* variables() const { return rows_; }

  /// Fills a row for each result. Throws Rejection, and Cancelled.
  void evaluate(double* results) {
    if (++calls_ % callsPerPoll == 0 || ready_ == nullptr || !ready_->run(ready_->program->body, results))
      evaluateSlowly(results);
  }

private:
  struct Path {
    /// False if a check fails.
    bool run(const Subprogram::Part& part, double* results, bool isTrusted = false) const {
      using exec::scalar::Outcome;
      const Outcome outcome = isTrusted ? Outcome::Fault : machine->runOn(part.quick, results);
      if (outcome == Outcome::Fault) [[unlikely]]
        machine->runOn(part.careful, results);
      return outcome != Outcome::Rejected;
    }

    std::unique_ptr<Subprogram> program;
    std::unique_ptr<exec::scalar::Machine> machine;
    std::uint64_t solve = 0;  ///< The one that its prelude last ran for.
    bool suitsParameters = false;
  };

  void evaluateSlowly(double* results);
  [[nodiscard]] Path trace(const double* point) const;
  [[nodiscard]] Value inputs() const;
  bool tryPath(std::size_t index, bool isTrusted, double* results);

  Callback callback_;
  RowLayout layout_;
  std::size_t width_ = layout_.width();
  std::vector<Path> paths_;
  AlignedNumbers firstRows_;  ///< Holds the variables until there is a path.
  std::size_t current_ = 0;
  double* rows_ = firstRows_.data();
  const Path* ready_ = nullptr;  ///< The current path, if its prelude has passed in this solve.
  std::uint32_t calls_ = 0;
  std::uint64_t solve_ = 0;
  const double* parameters_ = nullptr;
};

}  // namespace credence::stanlib
