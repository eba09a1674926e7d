// For stiff problems: the numerical differentiation formulas of orders 1 to 5, kept as backward differences
// at a step that changes now and then (Shampine and Reichelt, "The MATLAB ODE Suite", 1997). The state and
// its sensitivities are corrected together, by one Newton matrix. Each lane has an order of its own, above
// which its differences are zero.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stanlib/solvers/backward_differences.cpp"
#include <hwy/foreach_target.h>

#include "core/stanlib/solvers/stepping-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

constexpr std::size_t maxOrder = 5;
constexpr std::size_t maxIterations = 4;
/// A Jacobian is renewed at the next change of step after so many steps.
constexpr double jacobianLife = 40;
constexpr double harmonic[maxOrder + 1] = {0, 1, 1.5, 11.0 / 6, 25.0 / 12, 137.0 / 60};
constexpr double kappa[maxOrder + 1] = {0, -0.185, -1.0 / 9, -0.0823, -0.0415, 0};
constexpr double reciprocal[maxOrder + 2] = {0, 1, 1.0 / 2, 1.0 / 3, 1.0 / 4, 1.0 / 5, 1.0 / 6};

/// What depends on the order alone.
template <class Number>
struct Formula {
  HWY_INLINE explicit Formula(Number order) : errorConstant(0.0), leading(0.0), exponent(0.0) {
#pragma GCC unroll 5
    for (std::size_t k = 1; k <= maxOrder; ++k) {
      const auto isIt = order == static_cast<double>(k);
      errorConstant = select(isIt, kappa[k] * harmonic[k] + reciprocal[k + 1], errorConstant);
      leading = select(isIt, 1 / ((1 - kappa[k]) * harmonic[k]), leading);
      exponent = select(isIt, reciprocal[k + 1], exponent);
    }
  }

  /// The log of the factor on the step that would bring the error to a sixth of the tolerance.
  [[nodiscard]] HWY_INLINE Pack gainFor(Number correction) const {
    return -exponent * rough::log(6.0 * errorConstant * correction);
  }

  Number errorConstant;
  Number leading;
  Number exponent;
};

template <class System>
class BackwardDifferences {
public:
  using Number = typename System::Number;
  using Condition = typename System::Condition;

  explicit BackwardDifferences(const typename System::Problems& problem)
      : problem_(problem),
        size_(problem.size),
        width_(problem.slope.layout().width()),
        count_(size_ * width_),
        jacobianWidth_(problem.helper->layout().width()),
        differences_(problem.memory),
        predicted_(difference(maxOrder + 1)),
        history_(predicted_ + count_),
        weights_(history_ + count_),
        correction_(weights_ + count_),
        lastCorrection_(correction_ + count_),
        residual_(lastCorrection_ + count_),
        jacobian_(residual_ + count_),
        newton_(size_, jacobian_ + 2 * size_ * jacobianWidth_),
        system_(problem, history_),
        time_(system_.start),
        step_(atLeast(1e-4 * (system_.first - time_), 1e-12 * abs(time_))),
        rate_(1.0),
        order_(1.0),
        formula_(order_),
        equalSteps_(0.0),
        jacobianAge_(jacobianLife),
        isFactored_(order_ < 0.0) {}

  /// Each pass is one attempt at a step.
  void run() {
    std::fill(differences_, jacobian_ + size_ * jacobianWidth_, 0.0);
    std::copy_n(problem_.slope.variables() + width_, count_, difference(0));
    Number steps = 1.0;
    Number failures = 0.0;
    Number growth = 1.0;
    Condition isNew = steps > 0.0;
    Condition isLast = !isNew;
    Condition restarts = system_.isRunning();
    while (any(system_.isRunning())) {
      system_.limit(steps);
      const Condition reachesEnd = isNew && time_ + step_ * growth >= system_.last;
      isLast = isLast || reachesEnd;
      if (any(reachesEnd)) growth = select(reachesEnd, (system_.last - time_) / step_, growth);
      const Condition changes = system_.isRunning() && !(growth == 1.0);
      if (any(changes)) rescale(changes, growth);
      if (any(restarts)) restart(restarts);
      system_.requireProgress(system_.isRunning(), time_, step_);
      const Number time = select(system_.isRunning(), select(isLast, system_.last, time_ + step_), time_);
      predict();
      const Condition converges = correct(time);
      const Number correction = select(converges, norm(correction_), infinity);
      isNew = system_.isRunning() && formula_.errorConstant * correction <= 1.0;
      // With an old Jacobian, the same step gets another try.
      const Condition fails = system_.isRunning() && !isNew && (converges || jacobianAge_ == 0.0);
      failures = select(isNew, 0.0, failures + zeroUnless(fails, 1.0));
      restarts = fails && failures >= 3.0;
      isLast = isLast && !fails;
      isFactored_ = isFactored_ && converges;
      jacobianAge_ = select(converges, jacobianAge_ + zeroUnless(isNew, 1.0), jacobianLife);
      if (any(isNew)) accept(isNew, time);
      steps = steps + zeroUnless(isNew, 1.0);
      for (Condition isDue; any(isDue = isNew && system_.wanted() <= time_); system_.deliver(isDue)) {
        interpolate(system_.wanted());
        steps = select(isDue, 1.0, steps);
      }
      growth = adapt(isNew && equalSteps_ > order_, fails, correction);
    }
  }

private:
  [[nodiscard]] HWY_INLINE double* difference(std::size_t k) const { return differences_ + k * count_; }
  [[nodiscard]] HWY_INLINE Condition reaches(std::size_t k) const { return order_ >= static_cast<double>(k); }

  /// Sets the time, and returns where the state goes.
  [[nodiscard]] HWY_INLINE double* stateAt(Number time) const {
    System::put(time, problem_.slope.variables());
    return problem_.slope.variables() + width_;
  }

  HWY_INLINE void setOrder(Number order) {
    order_ = order;
    formula_ = Formula<Number>(order);
  }

  /// Forgets the past, and goes on at first order.
  HWY_INLINE void restart(Condition where) {
    std::copy_n(difference(0), count_, stateAt(time_));
    system_.evaluate(problem_.slope, residual_, where);
    for (std::size_t k = 1; k <= maxOrder; ++k) {
      for (std::size_t i = 0; i < count_; i += laneCount) {
        const Pack fresh = k == 1 ? load(residual_ + i) * step_ : Pack();
        store(select(where, fresh, load(difference(k) + i)), difference(k) + i);
      }
    }
    setOrder(select(where, 1.0, order_));
  }

  HWY_INLINE void predict() {
    const Condition isRunning = system_.isRunning();
    const Pack relative = problem_.controls.relativeTolerance;
    const Pack absolute = problem_.controls.absoluteTolerance;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack change;
      Pack history;
#pragma GCC unroll 5
      for (std::size_t k = maxOrder; k > 0; --k) {
        const Pack term = load(difference(k) + i);
        change = change + term;
        history = mulAdd(harmonic[k], term, history);
      }
      const Pack state = load(difference(0) + i);
      store(state + zeroUnless(isRunning, change), predicted_ + i);
      store(history * formula_.leading, history_ + i);
      store(1.0 / mulAdd(relative, abs(state), absolute), weights_ + i);
      store(0.0, correction_ + i);
    }
  }

  /// If a check fails here, it fails for the slope too.
  void renewJacobian(Condition where, Number time) {
    double* variables = problem_.helper->variables();
    System::put(time, variables);
    for (std::size_t i = 0; i < size_; ++i) {
      double* row = variables + (1 + i) * jacobianWidth_;
      System::put(System::get(predicted_ + i * width_), row);
      System::put(1.0, row + (1 + i) * System::span);
    }
    const std::size_t count = size_ * jacobianWidth_;
    problem_.helper->evaluate(jacobian_ + count);
    for (double* kept = jacobian_; kept < jacobian_ + count; kept += System::span)
      System::put(select(where, System::get(kept + count), System::get(kept)), kept);
    jacobianAge_ = select(where, 0.0, jacobianAge_);
  }

  /// I - factor J.
  HWY_INLINE Condition invert(Number factor) {
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < size_; ++j) {
        // An infinite slope, as of a root at zero, would stop the iteration from moving at all.
        const Number slope = System::get(jacobian_ + i * jacobianWidth_ + (1 + j) * System::span);
        newton_.set(i, j, (i == j ? 1.0 : 0.0) - zeroUnless(abs(slope) < infinity, factor * slope));
      }
    }
    return newton_.find();
  }

  /// Adds the Newton step for the residual to the correction, and returns its norm.
  HWY_INLINE Number iterate(Condition where) {
    Largest largest;
    const auto add = [&](std::size_t i, Pack change) __attribute__((always_inline)) HWY_ATTR {
      store(load(correction_ + i) + zeroUnless(where, change), correction_ + i);
      largest.add(change * load(weights_ + i));
    };
    // Two packs of a row share each entry of the matrix.
    for (std::size_t row = 0; row < size_; ++row) {
      for (std::size_t first = 0; first < width_; first += 2 * laneCount) {
        const std::size_t second = first + laneCount < width_ ? first + laneCount : first;
        Pack changes[2];
        for (std::size_t j = 0; j < size_; ++j) {
          changes[0] = mulAdd(newton_.at(row, j), load(residual_ + j * width_ + first), changes[0]);
          changes[1] = mulAdd(newton_.at(row, j), load(residual_ + j * width_ + second), changes[1]);
        }
        add(row * width_ + first, changes[0]);
        if (second > first) add(row * width_ + second, changes[1]);
      }
    }
    return System::valueOf(largest);
  }

  HWY_INLINE Condition correct(Number time) {
    const Number factor = step_ * formula_.leading;
    // A lane whose matrix is up to date gets the same one again.
    if (const Condition isStale = system_.isRunning() && !isFactored_; any(isStale)) {
      if (const Condition isOld = isStale && jacobianAge_ >= jacobianLife; any(isOld))
        renewJacobian(isOld, time);
      isFactored_ = invert(factor);
      rate_ = select(isStale, 1.0, rate_);
    }
    Condition goesOn = system_.isRunning() && isFactored_;
    Condition converges = goesOn && !goesOn;
    Number previous = 0.0;
    for (std::size_t iteration = 0; iteration < maxIterations && any(goesOn); ++iteration) {
      double* state = stateAt(time);
      for (std::size_t i = 0; i < count_; i += laneCount)
        store(load(predicted_ + i) + load(correction_ + i), state + i);
      system_.evaluate(problem_.slope, residual_, goesOn);
      for (std::size_t i = 0; i < count_; i += laneCount)
        store(factor * load(residual_ + i) - (load(history_ + i) + load(correction_ + i)), residual_ + i);
      const Number change = iterate(goesOn);
      goesOn = goesOn && change < infinity;
      // The sensitivities feel a change in the state one iteration later, so the second may be the largest.
      if (iteration > 1) goesOn = goesOn && change <= 2.0 * previous;
      if (iteration > 0) rate_ = select(goesOn, atLeast(change / previous, 0.3 * rate_), rate_);
      converges = converges || (goesOn && change * atMost(rate_, 1.0) * formula_.errorConstant <= 0.05);
      goesOn = goesOn && !converges;
      previous = change;
    }
    return converges;
  }

  HWY_INLINE Number norm(const double* values) const {
    Largest largest;
    for (std::size_t i = 0; i < count_; i += laneCount) largest.add(load(values + i) * load(weights_ + i));
    return System::valueOf(largest);
  }

  /// The correction is the difference above the highest. This leaves the one above that as the residual.
  HWY_INLINE void accept(Condition where, Number time) {
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack total = load(correction_ + i);
      const Pack last = load(lastCorrection_ + i);
      store(total - last, residual_ + i);
      store(select(where, total, last), lastCorrection_ + i);
#pragma GCC unroll 6
      for (std::size_t below = 0; below <= maxOrder; ++below) {
        const std::size_t k = maxOrder - below;
        const Pack old = load(difference(k) + i);
        total = total + old;
        store(select(k < 2 ? where : where && reaches(k), total, old), difference(k) + i);
      }
    }
    time_ = select(where, time, time_);
    equalSteps_ = equalSteps_ + zeroUnless(where, 1.0);
  }

  /// Returns the factor on the step. Where it is time, moves to the neighbouring order that allows the
  /// longest step, if that gains enough.
  HWY_INLINE Number adapt(Condition isTime, Condition fails, Number correction) {
    if (!any(isTime || fails)) return 1.0;
    Number gain = System::valueOf(formula_.gainFor(correction));
    Number best = order_;
#pragma GCC unroll 2
    for (int way = -1; way <= 1; way += 2) {
      const Number order = order_ + static_cast<double>(way);
      const Condition exists = isTime && order >= 1.0 && order <= static_cast<double>(maxOrder);
      if (!any(exists)) continue;
      const Number size = way < 0 ? highestNorm() : norm(residual_);
      const Number other = System::valueOf(Formula<Number>(order).gainFor(size)) - 0.05;
      best = select(exists && other > gain, order, best);
      gain = select(exists && other > gain, other, gain);
    }
    // It changes by a factor from 0.2 to 10, but not by one from 0.9 to 1.3.
    const Number growth = System::valueOf(rough::exp(atMost(atLeast(gain, -1.6), 2.3)));
    const Condition changes = isTime && !(gain > -0.105 && gain < 0.262);
    const Number half = zeroUnless(reaches(2), 1.0) + zeroUnless(reaches(4), 1.0);
    equalSteps_ = select(isTime, half, equalSteps_);
    if (any(changes && !(best == order_))) moveTo(select(changes, best, order_));
    return select(changes, growth, select(fails, atMost(growth, 0.9), 1.0));
  }

  [[nodiscard]] HWY_INLINE Number highestNorm() const {
    Largest largest;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack highest = load(difference(2) + i);
#pragma GCC unroll 3
      for (std::size_t k = 3; k <= maxOrder; ++k)
        highest = select(reaches(k), load(difference(k) + i), highest);
      largest.add(highest * load(weights_ + i));
    }
    return System::valueOf(largest);
  }

  HWY_INLINE void moveTo(Number order) {
    for (std::size_t k = 2; k <= maxOrder; ++k) {
      const Condition will = order >= static_cast<double>(k);
      const Condition changes = (will && !reaches(k)) || (!will && reaches(k));
      for (std::size_t i = 0; i < count_ && any(changes); i += laneCount)
        store(select(changes, zeroUnless(will, load(correction_ + i)), load(difference(k) + i)),
              difference(k) + i);
    }
    setOrder(order);
  }

  /// The differences of the same polynomial at a step `factor` times as long.
  HWY_INLINE void rescale(Condition where, Number factor) {
    // change[j][k] starts as the weight of difference k in the value j new steps back, and is then
    // differenced.
    Number change[maxOrder + 1][maxOrder + 1];
#pragma GCC unroll 6
    for (std::size_t j = 0; j <= maxOrder; ++j) {
      change[j][0] = 1.0;
#pragma GCC unroll 5
      for (std::size_t k = 1; k <= maxOrder; ++k) {
        change[j][k] = change[j][k - 1] *
                       ((static_cast<double>(k - 1) - factor * static_cast<double>(j)) * reciprocal[k]);
      }
    }
#pragma GCC unroll 5
    for (std::size_t k = 1; k <= maxOrder; ++k) {
#pragma GCC unroll 5
      for (std::size_t level = 1; level <= k; ++level) {
#pragma GCC unroll 5
        for (std::size_t j = k; j >= level; --j) change[j][k] = change[j - 1][k] - change[j][k];
      }
    }
    for (std::size_t i = 0; i < count_; i += laneCount) {
#pragma GCC unroll 5
      for (std::size_t j = 1; j <= maxOrder; ++j) {
        Pack total;
#pragma GCC unroll 5
        for (std::size_t k = maxOrder; k >= j; --k)
          total = mulAdd(change[j][k], load(difference(k) + i), total);
        store(select(where, total, load(difference(j) + i)), difference(j) + i);
      }
    }
    step_ = select(where, step_ * factor, step_);
    equalSteps_ = select(where, 0.0, equalSteps_);
    isFactored_ = isFactored_ && !where;
  }

  HWY_INLINE void interpolate(Number time) const {
    double* to = system_.outlet();
    const Number back = (time - time_) / step_;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack total = load(difference(maxOrder) + i);
      for (std::size_t k = maxOrder; k-- > 0;)
        total = mulAdd((back + static_cast<double>(k)) * reciprocal[k + 1], total, load(difference(k) + i));
      store(total, to + i);
    }
  }

  const typename System::Problems& problem_;
  std::size_t size_;
  std::size_t width_;
  std::size_t count_;  ///< Of the doubles in a state.
  std::size_t jacobianWidth_;
  double* differences_;
  double* predicted_;
  double* history_;
  double* weights_;  ///< One over the tolerance of each number.
  double* correction_;
  double* lastCorrection_;
  double* residual_;
  double* jacobian_;  ///< Followed by room for a new one.
  Inverse<System> newton_;
  System system_;
  Number time_;
  Number step_;
  Number rate_;  ///< Of the Newton iteration's convergence.
  Number order_;
  Formula<Number> formula_;
  Number equalSteps_;
  Number jacobianAge_;
  Condition isFactored_;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void differenceAlone(const Alone::Problems& problem) {
  BackwardDifferences<Alone>(problem).run();
}

void differenceAbreast(const Abreast::Problems& problems) {
  if constexpr (hasLanes) BackwardDifferences<Abreast>(problems).run();
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {

void integrateByDifferences(const InitialValueProblems<Machine>& problem) {
  CREDENCE_DISPATCH_FOR(problem.slope, differenceAlone)(problem);
}

void integrateByDifferences(const InitialValueProblems<LaneMachine>& problems) {
  CREDENCE_DISPATCH_FOR(problems.slope, differenceAbreast)(problems);
}

}  // namespace credence::stanlib
#endif
