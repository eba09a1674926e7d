#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "core/exec/scalar_code.h"
#include "core/simd/rows.h"

namespace credence::exec {

/// The memory in which one thread runs a plan. Running allocates nothing.
class Workspace final : ScalarCode::Host {
public:
  explicit Workspace(const std::shared_ptr<const Plan>& plan);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// The target and its gradient, or nothing if a check fails. With `trusted`, checks are skipped. An empty
  /// `gradient` saves the backward pass.
  std::optional<double> target(std::span<const double> point, std::span<double> gradient,
                               bool trusted = false) {
    // Returning an optional from a call stalls for a fifth of a small gradient's time.
    double total = 0;
    return runTarget(point, gradient, trusted, total) ? std::optional(total) : std::nullopt;
  }
  /// False, with `results` untouched, if a check fails.
  bool outputs(std::span<const double> point, std::span<double> results);

  /// Whether the last run failed one of the plan's `printChecks`, or of its `faultChecks`.
  [[nodiscard]] bool wouldPrint() const { return !passes(plan_.printChecks); }
  [[nodiscard]] bool hasMetFault() const { return !passes(plan_.faultChecks); }

  /// For measuring a plan that isRowByRow: its terms for any number of rows, whose parameters are read in
  /// place from padded columns `stride` apart. After this the workspace serves for nothing else.
  void terms(const double* columns, std::size_t stride, std::span<double> results);
  /// For measuring: called each time that an instruction has run, in either direction.
  std::function<void(const Plan::Instruction&)> observer;

private:
  /// A share of the rows of a large stage, with sums of its own.
  struct Part {
    std::unique_ptr<Workspace> workspace;
    double total = 0;
    bool passed = false;
  };

  struct Pass {
    bool isTrusted;
    bool hasGradient;
  };

  Workspace(std::shared_ptr<const Plan> plan, bool isPart);
  void ran(const Plan::Instruction& instruction) const {
    if (observer) [[unlikely]]
      observer(instruction);
  }
  void runInstructions(std::size_t first, std::size_t last) override;
  void undoInstructions(std::size_t first, std::size_t last) override;
  /// False if a check of the scalar code fails.
  bool runForward(std::span<const double> point);
  bool runTarget(std::span<const double> point, std::span<double> gradient, bool trusted, double& total);
  [[nodiscard]] bool passesEach(std::span<const Plan::Check> checks) const;
  [[nodiscard]] bool passes(std::span<const Plan::Check> checks) const {
    return checks.empty() || passesEach(checks);
  }
  [[nodiscard]] bool passesChecks() const {
    return passes(std::span(plan_.checks).first(plan_.wholeCheckCount));
  }
  bool runStage(const Plan::Stage& stage, double& total, Pass pass);
  bool runTiles(const Plan::Stage& stage, std::size_t first, std::size_t end, double& total, Pass pass);
  void forward(const Plan::Instruction& instruction, ops::Rows rows);
  void backward(const Plan::Instruction& instruction, ops::Rows rows);
  [[nodiscard]] ops::KernelArguments argumentsOf(const Plan::Instruction& instruction) const {
    return {&arguments_[instruction.first], instruction.last - instruction.first};
  }
  [[nodiscard]] std::size_t slotOf(const Plan::Place& place) const {
    return place.offset + (place.isTile ? plan_.firstTileSlot : 0);
  }

  std::shared_ptr<const Plan> owner_;
  const Plan& plan_;
  const simd::RowKernels& kernels_ = simd::rowKernels();
  std::optional<ScalarCode::State> scalars_;
  simd::AlignedVector memory_;  ///< Unless the scalar code has the slots.
  double* values_ = nullptr;
  double* adjoints_ = nullptr;
  std::vector<ops::KernelArgument> arguments_;  ///< The plan's places, as addresses.
  std::vector<Part> parts_;
  std::unordered_map<const Plan::Instruction*, std::unique_ptr<ops::BlockState>> states_;
};

}  // namespace credence::exec
