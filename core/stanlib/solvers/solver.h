#pragma once

// Ops that call a function of the program: differential equations, integrals and roots.

#include <memory>
#include <mutex>
#include <optional>

#include "core/stanlib/solvers/lane_machine.h"

namespace credence::stanlib {

/// Lends each thread working memory of its own.
template <class Workspace>
class Pool {
public:
  template <class Make>
  auto borrow(Make make) const {
    const auto giveBack = [this](Workspace* workspace) {
      const std::scoped_lock lock(mutex_);
      idle_.emplace_back(workspace);
    };
    std::unique_ptr<Workspace, decltype(giveBack)> loan(takeIdle(), giveBack);
    if (!loan) loan.reset(new Workspace(make()));
    return loan;
  }

private:
  Workspace* takeIdle() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    Workspace* workspace = idle_.back().release();
    idle_.pop_back();
    return workspace;
  }

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

template <class Evaluator>
struct WorkspaceWith {
  Evaluator machine;
  std::optional<Evaluator> helper;
  AlignedNumbers numbers;
};

using LaneWorkspace = WorkspaceWith<LaneMachine>;

class Solver;

/// How a lane ends. Where that is unclear, its problem has to be solved alone.
enum class Ending : std::uint8_t { Solved, Failed, Unclear };

struct Job {
  const Solver* solver;
  const double* inputs;
  std::span<const double> data;  ///< The common callback's parameters after the solver's own.
  double* rows;
  Ending ending;
};

/// Solves up to a pack of problems that are like an example, to the same tolerances as each alone.
class LaneSolver {
public:
  /// Null if there is no program.
  static std::unique_ptr<LaneSolver> of(const Solver& example, std::unique_ptr<LaneProgram> program,
                                        std::unique_ptr<LaneProgram> helper, std::size_t memorySize);
  void solve(std::span<Job> jobs) const;

private:
  const Solver* example_ = nullptr;
  std::unique_ptr<LaneProgram> program_;
  std::unique_ptr<LaneProgram> helper_;
  std::size_t memorySize_ = 0;
  Pool<LaneWorkspace> pool_;
};

/// The operand is the problem's own inputs, then the callback's parameters. The solution's derivatives come
/// with it, as further results that only the backward rule reads.
class Solver : public SolverOp {
public:
  /// The solution, as a vector. On numbers, throws Rejection if there is none.
  [[nodiscard]] Value apply(const Value& inputs) const;
  void forward(const double* inputs, double* results) const override;
  void backward(const double* results, const double* adjoints, double* inputAdjoints) const override;

  [[nodiscard]] const Callback& callback() const { return callback_; }
  [[nodiscard]] std::size_t inputCount() const { return ownCount_ + callback_.parameterCount; }
  [[nodiscard]] double* rowsIn(double* results) const { return results + valueCount_; }
  /// Completes the results after its rows have been filled, or after a failure.
  void finish(double* results, bool isSolved) const;

  /// Whether another of its family could share lanes with it, as far as that is not up to the callbacks.
  [[nodiscard]] bool isLike(const Solver& other) const {
    return hasControlsOf(other) && std::ranges::equal(ownDirections(), other.ownDirections());
  }
  /// Whether so many like it are quicker in lanes.
  [[nodiscard]] bool suitsLanes(std::size_t count) const {
    return simd::usesAvx2() && !callback_.echoes && gainsFromLanes(count);
  }
  /// For those, with a callback that serves them all. Null if the callback does not suit lanes.
  [[nodiscard]] virtual std::unique_ptr<LaneSolver> inLanes(const Callback& common) const = 0;
  /// Fills the jobs' rows, and says how each has ended.
  virtual void solve(LaneWorkspace& workspace, std::span<Job> jobs) const = 0;

protected:
  using Workspace = WorkspaceWith<Machine>;

  /// `varying` are the positions of the own inputs whose derivatives are wanted.
  Solver(Callback callback, std::size_t ownCount, std::vector<std::uint32_t> varying, std::size_t valueCount,
         std::size_t extraCount = 0);

  /// The positions of the references.
  static std::vector<std::uint32_t> varyingIn(Cells cells);
  /// Starts a solve with each job's parameters in its lane, and the last job's in any spare ones.
  static void bind(LaneWorkspace& workspace, std::span<const Job> jobs);
  /// Those that come before the parameters'.
  [[nodiscard]] std::span<const std::uint32_t> ownDirections() const {
    return std::span(directions_).first(directions_.size() - callback_.varyingCount);
  }

  [[nodiscard]] virtual bool hasControlsOf(const Solver& other) const = 0;
  [[nodiscard]] virtual bool gainsFromLanes(std::size_t count) const = 0;
  [[nodiscard]] virtual Workspace makeWorkspace() const = 0;
  /// Fills a row for each value of the solution, with its derivatives, and then the extra results.
  virtual void solve(Workspace& workspace, const double* inputs, double* rows) const = 0;
  virtual void addExtraAdjoints(const double* /*extras*/, const double* /*adjoints*/,
                                double* /*inputAdjoints*/) const {}
  [[nodiscard]] std::size_t width() const { return width_; }

  Callback callback_;
  std::size_t ownCount_;
  std::size_t valueCount_;
  std::vector<std::uint32_t> directions_;  ///< As positions among the inputs.

private:
  void run(const double* inputs, double* results) const;

  std::size_t width_;
  Pool<std::pair<Workspace, std::unique_ptr<LaneSolver>>> pool_;
};

struct OdeControls {
  bool isStiff = false;
  double relativeTolerance = 0;
  double absoluteTolerance = 0;
  double maxSteps = 0;  ///< Between two of the times.

  bool operator==(const OdeControls&) const = default;
};

/// The inputs are the initial time, the initial state and the times; `initial` shows which of them vary. The
/// callback's variables are the time and the state. The solution is the state at each time.
std::unique_ptr<Solver> makeOdeSolver(const Callback& callback, Cells initial, OdeControls controls);

/// The inputs are the two limits. The callback's variables are x, and the nearer limit less x.
std::unique_ptr<Solver> makeQuadrature(const Callback& callback, Cells limits, double relativeTolerance);

struct RootControls {
  double stepTolerance = 0;
  double functionTolerance = 0;
  double maxSteps = 0;

  bool operator==(const RootControls&) const = default;
};

/// The inputs are the first guess, and the callback's variables are the unknowns.
std::unique_ptr<Solver> makeRootFinder(const Callback& callback, RootControls controls);

}  // namespace credence::stanlib
