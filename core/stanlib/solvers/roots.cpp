// Solves f(x) = 0 by Newton's method, shortened or damped (Levenberg and Marquardt) until it reduces |f|. The
// derivatives follow from the implicit function theorem. A lane that needs damping is solved again alone.

#include <fmt/core.h>

#include "core/ops/failure.h"
#include "core/simd/targets.h"
#include "core/stanlib/solvers/solver.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stanlib/solvers/roots.cpp"
#include <hwy/foreach_target.h>

#include "core/stanlib/solvers/lane_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {
namespace {

/// The search from one guess, or one in each lane. The machine's directions are the unknowns, then the
/// parameters.
template <class Form>
class Search {
public:
  using Number = typename Form::Number;
  using Condition = typename Form::Condition;

  Search(WorkspaceWith<typename Form::Evaluator>& workspace, std::size_t size)
      : machine_(workspace.machine),
        size_(size),
        width_(machine_.layout().width()),
        rows_(workspace.numbers.data()),
        trialRows_(rows_ + size * width_),
        point_(trialRows_ + size * width_),
        step_(point_ + size * span),
        descent_(step_ + size * span),
        inverse_(size, descent_ + size * span),
        residual_(infinity) {}

  /// Spare lanes repeat the last job.
  void run(std::span<Job> jobs, const RootControls& controls) {
    for (std::size_t i = 0; i < size_ * span; ++i) {
      point_[i] = jobs[std::min(i % span, jobs.size() - 1)].inputs[i / span];
      step_[i] = 0;
    }
    Condition goesOn = tryStep(0, residual_ > 0.0);
    if (givesUp(!goesOn)) throw Rejection("the function is not finite at the first guess");
    for (double steps = 0; any(goesOn = goesOn && residual_ > 0.0); ++steps) {
      if (steps >= controls.maxSteps) {
        if (!givesUp(goesOn && residual_ > controls.functionTolerance)) break;
        throw Rejection(fmt::format("no solution was found within {} steps", controls.maxSteps));
      }
      const Condition moves = newtonStep(controls, goesOn);
      const bool isStuck = givesUp(goesOn && !moves && residual_ > controls.functionTolerance);
      goesOn = moves;
      if constexpr (span == 1) goesOn = moves || (isStuck && dampedStep(controls));
    }
  }

  /// Writes the solution and its derivatives in `count` parameters, as rows of this width.
  void write(std::size_t count, std::size_t width, std::span<Job> jobs) {
    if (count > 0 && givesUp(!invertJacobian())) throw Rejection("the Jacobian is singular at the solution");
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t k = 0; k <= count; ++k) {
        Form::put(k == 0 ? at(point_, i) : -timesInverse(i, rows_ + (size_ + k) * span, width_), step_);
        for (std::size_t lane = 0; lane < jobs.size(); ++lane) jobs[lane].rows[i * width + k] = step_[lane];
      }
    }
    for (std::size_t lane = 0; lane < jobs.size(); ++lane)
      jobs[lane].ending = (lost_ >> lane & 1U) != 0 ? Ending::Unclear : Ending::Solved;
  }

private:
  static constexpr std::size_t span = Form::span;

  /// Lanes are only marked.
  bool givesUp(bool where) { return where; }
  bool givesUp(Mask where) {
    lost_ |= setOf(where);
    return false;
  }

  static HWY_INLINE Number at(const double* vector, std::size_t i) { return Form::get(vector + i * span); }
  [[nodiscard]] HWY_INLINE Number slope(std::size_t i, std::size_t j) const {
    return at(rows_ + i * width_, 1 + j);
  }

  [[nodiscard]] HWY_INLINE Number timesInverse(std::size_t row, const double* vector,
                                               std::size_t stride) const {
    Number total = 0.0;
    for (std::size_t j = 0; j < size_; ++j)
      total = total + inverse_.at(row, j) * Form::get(vector + j * stride);
    return total;
  }

  [[nodiscard]] HWY_INLINE Number norm(const double* vector, std::size_t stride) const {
    Number total = 0.0;
    for (std::size_t i = 0; i < size_ * stride; i += stride)
      total = total + Form::get(vector + i) * Form::get(vector + i);
    return sqrt(total);
  }

  Condition invertJacobian() {
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < size_; ++j) inverse_.set(i, j, slope(i, j));
    }
    return inverse_.find();
  }

  /// Moves by this share of the step where that reduces the residual.
  Condition tryStep(double share, Condition where) {
    for (std::size_t i = 0; i < size_; ++i) {
      double* row = machine_.variables() + i * width_;
      Form::put(at(point_, i) + zeroUnless(where, share * at(step_, i)), row);
      Form::put(1.0, row + (1 + i) * span);
    }
    if constexpr (span == 1) {
      machine_.evaluate(trialRows_);
    } else {
      lost_ |= machine_.evaluate(trialRows_) & setOf(where);
    }
    const Number residual = norm(trialRows_, width_);
    const Condition moves = where && residual < residual_;
    if (!any(moves)) return moves;
    for (std::size_t i = 0; i < size_; ++i)
      Form::put(select(moves, Form::get(machine_.variables() + i * width_), at(point_, i)),
                point_ + i * span);
    std::swap(rows_, trialRows_);
    for (std::size_t i = 0; i < size_ * width_ && any(!moves); i += span)
      Form::put(select(moves, Form::get(rows_ + i), Form::get(trialRows_ + i)), rows_ + i);
    residual_ = select(moves, residual, residual_);
    return moves;
  }

  /// False where it gets no further, or need not.
  Condition newtonStep(const RootControls& controls, Condition where) {
    where = where && invertJacobian();
    for (std::size_t i = 0; i < size_; ++i) Form::put(-timesInverse(i, rows_, width_), step_ + i * span);
    // A loose tolerance would leave steps in the log density, and the last digits cost one iteration.
    const Condition isLast =
        residual_ <= controls.functionTolerance &&
        norm(step_, span) <= std::min(controls.stepTolerance, 1e-10) * norm(point_, span);
    Condition moves = where && !where;
    for (double share = 1; share >= 0x1p-11 && any(where); share /= 2) {
      moves = (moves || tryStep(share, where)) && !isLast;
      where = where && !moves && !isLast;
    }
    return moves;
  }

  /// For one problem. Throws if no step helps.
  bool dampedStep(const RootControls& controls) {
    double scale = 0;
    for (std::size_t j = 0; j < size_; ++j) {
      descent_[j] = 0;
      for (std::size_t i = 0; i < size_; ++i) descent_[j] -= slope(i, j) * rows_[i * width_];
      scale = std::max(scale, norm(rows_ + 1 + j, width_));
    }
    for (int power = -8; power <= 16; ++power) {
      for (std::size_t a = 0; a < size_; ++a) {
        for (std::size_t b = 0; b < size_; ++b) {
          double entry = a == b ? std::pow(10, power) * scale * scale : 0;
          for (std::size_t i = 0; i < size_; ++i) entry += slope(i, a) * slope(i, b);
          inverse_.set(a, b, entry);
        }
      }
      if (!inverse_.find()) continue;
      for (std::size_t i = 0; i < size_; ++i) step_[i] = timesInverse(i, descent_, 1);
      if (tryStep(1, true)) return true;
    }
    throw Rejection(fmt::format("no solution was found: the norm of the function stays at {:g}, above {}",
                                residual_, controls.functionTolerance));
  }

  typename Form::Evaluator& machine_;
  std::size_t size_;
  std::size_t width_;
  double* rows_;  ///< The function at the point.
  double* trialRows_;
  double* point_;
  double* step_;
  double* descent_;
  Inverse<Form> inverse_;
  Number residual_;
  LaneSet lost_ = 0;
};

template <class Form>
HWY_INLINE void search(WorkspaceWith<typename Form::Evaluator>& workspace, std::span<Job> jobs,
                       const RootControls& controls) {
  const Callback& callback = jobs[0].solver->callback();
  Search<Form> search(workspace, callback.variableCount);
  search.run(jobs, controls);
  search.write(callback.varyingCount, RowLayout::single(callback.varyingCount).width(), jobs);
}

}  // namespace

#if HWY_TARGET == HWY_STATIC_TARGET
void searchAlone(WorkspaceWith<Machine>& workspace, Job job, const RootControls& controls) {
  search<OneProblem>(workspace, {&job, 1}, controls);
}
#endif

void searchAbreast(LaneWorkspace& workspace, std::span<Job> jobs, const RootControls& controls) {
  if constexpr (hasLanes) search<ProblemPerLane>(workspace, jobs, controls);
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {
namespace {

class RootFinder final : public Solver {
public:
  RootFinder(const Callback& callback, RootControls controls)
      : Solver(callback, callback.variableCount, {}, callback.variableCount), controls_(controls) {}

private:
  /// Larger systems fill lanes by themselves.
  static constexpr std::size_t largestInLanes = 12;

  [[nodiscard]] std::size_t allDirections() const { return valueCount_ + directions_.size(); }
  [[nodiscard]] std::size_t memoryFor(RowLayout layout) const {
    return valueCount_ * (2 * layout.width() + (3 + 2 * valueCount_) * layout.span());
  }

  [[nodiscard]] bool hasControlsOf(const Solver& other) const override {
    return controls_ == static_cast<const RootFinder&>(other).controls_;
  }

  [[nodiscard]] bool gainsFromLanes(std::size_t count) const override {
    return count >= 3 && valueCount_ <= largestInLanes;
  }

  [[nodiscard]] Workspace makeWorkspace() const override {
    return {Machine(callback_, allDirections()), std::nullopt,
            AlignedNumbers(memoryFor(RowLayout::single(allDirections())))};
  }

  [[nodiscard]] std::unique_ptr<LaneSolver> inLanes(const Callback& common) const override {
    return LaneSolver::of(*this, LaneProgram::of(common, allDirections()), nullptr,
                          memoryFor(RowLayout::abreast(allDirections())));
  }

  void solve(Workspace& workspace, const double* inputs, double* rows) const override {
    workspace.machine.bind(inputs + valueCount_);
    HWY_STATIC_DISPATCH(searchAlone)(workspace, {this, inputs, {}, rows, Ending::Unclear}, controls_);
  }

  void solve(LaneWorkspace& workspace, std::span<Job> jobs) const override {
    bind(workspace, jobs);
    CREDENCE_DISPATCH_FOR(workspace.machine, searchAbreast)(workspace, jobs, controls_);
  }

  RootControls controls_;
};

}  // namespace

std::unique_ptr<Solver> makeRootFinder(const Callback& callback, RootControls controls) {
  return std::make_unique<RootFinder>(callback, controls);
}

}  // namespace credence::stanlib
#endif
