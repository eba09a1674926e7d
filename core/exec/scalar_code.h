#pragma once

// The part of a plan that is too small for vector kernels, as one scalar program and its adjoint.

#include "core/exec/placement.h"
#include "core/exec/plan.h"
#include "core/exec/scalar/machine.h"

namespace credence::exec {

/// It works on a workspace's own slots, and calls the plan's instructions where they come between its ops.
class ScalarCode {
public:
  /// Runs the instructions [first, last) of the plan.
  class Host {
  public:
    virtual void runInstructions(std::size_t first, std::size_t last) = 0;
    virtual void undoInstructions(std::size_t first, std::size_t last) = 0;

  protected:
    Host() = default;
    ~Host() = default;
  };

  /// What the planner leaves to it.
  struct Work {
    std::span<const Placement> placements;
    std::span<const Plan::Place> places;  ///< By node.
    std::vector<ir::Check> checks{};
    std::vector<std::pair<ir::Cell, double>> terms{};  ///< With their weights.
  };

  /// One workspace's memory.
  class State {
  public:
    State(const ScalarCode& code, Host& host);

    [[nodiscard]] double* values() const { return machine_.memory(); }
    [[nodiscard]] double* adjoints() const { return machine_.memory() + code_.adjointShift_; }
    /// False if a check fails, though everything has been computed.
    bool forward() { return machine_.runOn(*code_.forward_, tape_.data()) == scalar::Outcome::Done; }
    /// The sum of its terms.
    [[nodiscard]] double total() const { return values()[code_.slotCount_ + totalCell]; }
    void backward();

  private:
    const ScalarCode& code_;
    scalar::Machine machine_;
    std::vector<double> tape_;
  };

  /// A plan with more slots cannot have such code, whose offsets have 32 bits.
  static constexpr std::size_t mostSlots = 50'000'000;

  /// The rest of the plan must be complete.
  ScalarCode(const ir::Computation& computation, const Plan& plan, const Work& work, bool isNative);

private:
  class Author;

  /// After the slots.
  static constexpr std::size_t hostCell = 0;
  static constexpr std::size_t totalCell = 1;

  std::size_t slotCount_;
  std::size_t adjointShift_ = 0;
  std::size_t tapeSize_ = 0;
  std::optional<scalar::Routine> forward_;
  std::optional<scalar::Routine> adjoint_;
};

}  // namespace credence::exec
