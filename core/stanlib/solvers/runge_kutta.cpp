// The explicit pair of Dormand and Prince, of orders 5 and 4, with its continuous extension (Hairer, Norsett
// and Wanner, "Solving Ordinary Differential Equations I", II.5 and II.6). Steps are sized by the rule that
// Stan's ode_rk45 has from Boost.Odeint, so that a loose tolerance gives the same answer in both.

#define CREDENCE_FOUR_LANES
#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stanlib/solvers/runge_kutta.cpp"
#include <hwy/foreach_target.h>

#include "core/stanlib/solvers/stepping-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

constexpr std::size_t stages = 7;
constexpr double nodes[stages] = {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1};
constexpr double tableau[stages][stages] = {
    {},
    {0.2},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};
constexpr double errorWeights[stages] = {71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                         -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
constexpr double denseWeights[stages] = {-12715105075.0 / 11282082432,  0,
                                         87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                                         701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                                         69997945.0 / 29380423};

class RungeKutta {
public:
  explicit RungeKutta(const InitialValueProblem& problem)
      : problem_(problem),
        machine_(problem.slope),
        count_(problem.size * machine_.width()),
        state_(problem.memory),
        time_(problem.start) {
    for (std::size_t k = 0; k < stages; ++k) slopes_[k] = problem.memory + (k + 1) * count_;
  }

  void run() {
    const std::span<const double> times = problem_.times;
    keep(stateAt(machine_, time_));
    machine_.evaluate(slopes_[0]);
    std::size_t next = 0;
    for (double steps = 1; next < times.size(); ++steps) {
      if (steps > problem_.controls.maxSteps) failForSteps(problem_, times[next]);
      bool isLast = time_ + step_ >= times.back();
      if (isLast) step_ = times.back() - time_;
      double error = attempt();
      for (; error > 1; error = attempt()) {
        step_ *= std::max(0.9 / std::cbrt(error), 0.2);
        requireProgress(time_, step_);
        isLast = false;
      }
      const double reached = isLast ? times.back() : time_ + step_;
      const double* end = machine_.variables() + machine_.width();
      for (; next < times.size() && times[next] <= reached; ++next, steps = 0)
        interpolate((times[next] - time_) / step_, end, problem_.states + next * count_);
      keep(end);
      std::swap(slopes_[0], slopes_[stages - 1]);
      time_ = reached;
      if (error < 0.5) step_ *= 0.9 * std::pow(std::max(error, 1.0 / 3125), -0.2);
    }
  }

private:
  HWY_INLINE void keep(const double* state) {
    for (std::size_t i = 0; i < count_; i += laneCount) store(load(state + i), state_ + i);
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

  template <std::size_t Stage>
  HWY_INLINE void stage() {
    double* to = stateAt(machine_, time_ + nodes[Stage] * step_);
    const Pack step = step_;
    // The newest slope comes last, since everything waits for it.
    const Pack newest = step * tableau[Stage][Stage - 1];
    const std::size_t count = count_;
    for (std::size_t i = 0; i < count; i += laneCount) {
      Pack known = load(state_ + i);
      if constexpr (Stage > 1) known = mulAdd(step, weighted<Stage - 1>(tableau[Stage], i), known);
      store(mulAdd(newest, load(slopes_[Stage - 1] + i), known), to + i);
    }
    machine_.evaluate(slopes_[Stage]);
    if constexpr (Stage + 1 < stages) stage<Stage + 1>();
  }

  /// Leaves the new state in the machine's variables, and returns its error as a share of the tolerance.
  HWY_NOINLINE double attempt() {
    stage<1>();
    const Pack step = step_;
    Largest error;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      const Pack scale = mulAdd(step, abs(load(slopes_[0] + i)), abs(load(state_ + i)));
      error.add(weighted<stages>(errorWeights, i) * (step / mulAdd(problem_.controls.relativeTolerance, scale,
                                                                   problem_.controls.absoluteTolerance)));
    }
    return error.value();
  }

  HWY_INLINE void interpolate(double share, const double* end, double* to) const {
    const Pack step = step_;
    const Pack rest = 1 - share;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      const Pack start = load(state_ + i);
      const Pack change = load(end + i) - start;
      const Pack bend = step * load(slopes_[0] + i) - change;
      const Pack twist = change - step * load(slopes_[stages - 1] + i) - bend;
      const Pack inner = mulAdd(rest, step * weighted<stages>(denseWeights, i), twist);
      store(mulAdd(share, mulAdd(rest, mulAdd(share, inner, bend), change), start), to + i);
    }
  }

  const InitialValueProblem& problem_;
  Machine& machine_;
  std::size_t count_;  ///< Of the numbers in a state.
  double* state_;
  double* slopes_[stages];
  double time_;
  double step_ = 0.1;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void runRungeKutta(const InitialValueProblem& problem) {
  RungeKutta(problem).run();
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {

void integrateByRungeKutta(const InitialValueProblem& problem) {
  CREDENCE_DISPATCH(runRungeKutta)(problem);
}

}  // namespace credence::stanlib
#endif
