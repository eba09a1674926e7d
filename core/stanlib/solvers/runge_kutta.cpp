// Steps with Dormand and Prince's pair. They are sized by the rule that Stan's ode_rk45 has from
// Boost.Odeint, so that a loose tolerance gives the same answer in both.

#include "core/simd/targets.h"
#include "core/stanlib/solvers/dormand_prince.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stanlib/solvers/runge_kutta.cpp"
#include <hwy/foreach_target.h>

#include "core/stanlib/solvers/stepping-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {
namespace {

using namespace dormand_prince;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

template <class System>
class RungeKutta {
public:
  using Number = typename System::Number;
  using Condition = typename System::Condition;

  explicit RungeKutta(const typename System::Problems& problem)
      : problem_(problem),
        system_(problem, problem.memory),
        width_(problem.slope.layout().width()),
        count_(problem.size * width_),
        state_(problem.memory + count_),
        time_(system_.start),
        step_(0.1) {
    for (std::size_t k = 0; k < stages; ++k) slopes_[k] = state_ + (k + 1) * count_;
    if (problem.helper == nullptr) return;
    end_ = state_;
    slopes_[stages - 1] = end_ + count_;
    findWholeStep();
  }

  void run() {
    std::copy_n(problem_.slope.variables() + width_, count_, state_);
    system_.evaluate(problem_.slope, slopes_[0], system_.isRunning());
    Number steps = 1.0;
    Condition isRetry = steps < 0.0;
    while (any(system_.isRunning())) {
      system_.limit(steps);
      const Condition isLast = !isRetry && time_ + step_ >= system_.last;
      step_ = zeroUnless(system_.isRunning(), select(isLast, system_.last - time_, step_));
      const Number error = attempt();
      isRetry = system_.isRunning() && error > 1.0;
      const Condition isTaken = system_.isRunning() && !isRetry;
      const Number reached = select(isLast, system_.last, time_ + step_);
      const Number step = step_;
      resize(error, isRetry);
      steps = steps + zeroUnless(isTaken, 1.0);
      for (Condition isDue; any(isDue = isTaken && system_.wanted() <= reached); system_.deliver(isDue)) {
        interpolate((system_.wanted() - time_) / step, step);
        steps = select(isDue, 1.0, steps);
      }
      for (std::size_t i = 0; i < count_ && any(isTaken); i += laneCount) {
        store(select(isTaken, load(end_ + i), load(state_ + i)), state_ + i);
        store(select(isTaken, load(slopes_[stages - 1] + i), load(slopes_[0] + i)), slopes_[0] + i);
      }
      time_ = select(isTaken, reached, time_);
    }
  }

private:
  /// A machine may move its variables in any call.
  HWY_INLINE void findWholeStep() {
    state_ = problem_.helper->variables() + 2 * width_;
    slopes_[0] = state_ + count_;
  }

  template <std::size_t Count>
  HWY_INLINE Pack weighted(const double (&weights)[stages], std::size_t i) const {
    Pack total = weights[0] * load(slopes_[0] + i);
#pragma GCC unroll 7
    for (std::size_t k = 1; k < Count; ++k) {
      if (weights[k] != 0) total = mulAdd(weights[k], load(slopes_[k] + i), total);
    }
    return total;
  }

  /// A weighted sum of all the slopes, which a whole step has left among its results.
  HWY_INLINE Pack summed(const double (&weights)[stages], std::size_t result, std::size_t i) const {
    return problem_.helper != nullptr ? load(end_ + result * count_ + i) : weighted<stages>(weights, i);
  }

  template <std::size_t Stage>
  HWY_INLINE void stage() {
    System::put(time_ + nodes[Stage] * step_, problem_.slope.variables());
    double* to = problem_.slope.variables() + width_;
    const Pack step = step_;
    // The newest slope comes last, since everything waits for it.
    const Pack newest = step * tableau[Stage][Stage - 1];
    const std::size_t count = count_;
    for (std::size_t i = 0; i < count; i += laneCount) {
      Pack known = load(state_ + i);
      if constexpr (Stage > 1) known = mulAdd(step, weighted<Stage - 1>(tableau[Stage], i), known);
      store(mulAdd(newest, load(slopes_[Stage - 1] + i), known), to + i);
    }
    system_.evaluate(problem_.slope, slopes_[Stage], system_.isRunning());
    if constexpr (Stage + 1 < stages) stage<Stage + 1>();
  }

  /// Returns the error as a share of the tolerance.
  HWY_INLINE Number attempt() {
    if (problem_.helper != nullptr) {
      System::put(time_, problem_.helper->variables());
      System::put(step_, problem_.helper->variables() + width_);
      system_.evaluate(*problem_.helper, end_, system_.isRunning());
      findWholeStep();
    } else {
      stage<1>();
      end_ = problem_.slope.variables() + width_;
    }
    const Pack step = step_;
    const Pack relative = problem_.controls.relativeTolerance;
    const Pack absolute = problem_.controls.absoluteTolerance;
    Largest error;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      const Pack scale = mulAdd(step, abs(load(slopes_[0] + i)), abs(load(state_ + i)));
      error.add(summed(errorWeights, 2, i) * (step / mulAdd(relative, scale, absolute)));
    }
    return System::valueOf(error);
  }

  HWY_INLINE void resize(Number error, Condition isRetry) {
    const Condition grows = error < 0.5;
    if (any(grows))
      step_ = select(grows, 0.9 * step_ * System::valueOf(rough::inverseRoot<5>(atLeast(error, 1.0 / 3125))),
                     step_);
    if (!any(isRetry)) return;
    const Number share = 0.9 * System::valueOf(rough::inverseRoot<3>(atMost(error, 100.0)));
    step_ = select(isRetry, step_ * atLeast(share, 0.2), step_);
    system_.requireProgress(isRetry, time_, step_);
  }

  HWY_INLINE void interpolate(Pack share, Pack step) const {
    double* to = system_.outlet();
    const Pack rest = 1.0 - share;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      const Pack start = load(state_ + i);
      const Pack change = load(end_ + i) - start;
      const Pack bend = step * load(slopes_[0] + i) - change;
      const Pack twist = change - step * load(slopes_[stages - 1] + i) - bend;
      const Pack inner = mulAdd(rest, step * summed(denseWeights, 3, i), twist);
      store(mulAdd(share, mulAdd(rest, mulAdd(share, inner, bend), change), start), to + i);
    }
  }

  const typename System::Problems& problem_;
  System system_;
  std::size_t width_;
  std::size_t count_;  ///< Of the doubles in a state.
  double* state_;
  double* end_ = nullptr;  ///< The state after the last attempt.
  double* slopes_[stages];
  Number time_;
  Number step_;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void stepAlone(const Alone::Problems& problem) {
  RungeKutta<Alone>(problem).run();
}

void stepAbreast(const Abreast::Problems& problems) {
  if constexpr (hasLanes) RungeKutta<Abreast>(problems).run();
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {

void integrateByRungeKutta(const InitialValueProblems<Machine>& problem) {
  CREDENCE_DISPATCH_FOR(problem.slope, stepAlone)(problem);
}

void integrateByRungeKutta(const InitialValueProblems<LaneMachine>& problems) {
  CREDENCE_DISPATCH_FOR(problems.slope, stepAbreast)(problems);
}

}  // namespace credence::stanlib
#endif
