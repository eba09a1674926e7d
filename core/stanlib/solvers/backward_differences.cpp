// For stiff problems: the numerical differentiation formulas of orders 1 to 5, kept as backward differences
// at a step that changes now and then (Shampine and Reichelt, "The MATLAB ODE Suite", 1997). The state and
// its sensitivities are corrected together, by one Newton matrix.

#include "core/ops/kernels/lu.h"
#define CREDENCE_FOUR_LANES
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
constexpr std::size_t jacobianLife = 40;
constexpr double harmonic[maxOrder + 1] = {0, 1, 1.5, 11.0 / 6, 25.0 / 12, 137.0 / 60};
constexpr double kappa[maxOrder + 1] = {0, -0.185, -1.0 / 9, -0.0823, -0.0415, 0};

constexpr double errorConstant(std::size_t order) {
  return kappa[order] * harmonic[order] + 1 / static_cast<double>(order + 1);
}

/// The factor on the step that would bring this error to a sixth of the tolerance.
double growthFor(double error, std::size_t order) {
  return 1 / (std::pow(6 * error, 1 / static_cast<double>(order + 1)) + 1e-6);
}

class BackwardDifferences {
public:
  explicit BackwardDifferences(const InitialValueProblem& problem)
      : problem_(problem),
        machine_(problem.slope),
        size_(problem.size),
        width_(machine_.width()),
        count_(size_ * width_),
        predicted_(difference(maxOrder + 3)),
        history_(predicted_ + count_),
        weights_(history_ + count_),
        correction_(weights_ + count_),
        residual_(correction_ + count_),
        jacobian_(residual_ + count_),
        newton_(jacobian_ + size_ * problem.jacobian->width()),
        time_(problem.start) {}

  void run() {
    const std::span<const double> times = problem_.times;
    std::fill_n(problem_.memory, (maxOrder + 3) * count_, 0.0);
    std::copy_n(stateAt(machine_, time_), count_, difference(0));
    step_ = std::max(1e-4 * (times[0] - time_), 1e-12 * std::abs(time_));
    restart();
    std::size_t next = 0;
    for (double steps = 1; next < times.size(); ++steps) {
      if (steps > problem_.controls.maxSteps) failForSteps(problem_, times[next]);
      const double error = advance(times.back());
      for (; next < times.size() && times[next] <= time_; ++next, steps = 0)
        interpolate(times[next], problem_.states + next * count_);
      if (++equalSteps_ > order_) adapt(error);
    }
  }

private:
  [[nodiscard]] HWY_INLINE double* difference(std::size_t k) const { return problem_.memory + k * count_; }

  /// Forgets the past, and goes on at first order.
  void restart() {
    order_ = 1;
    std::copy_n(difference(0), count_, stateAt(machine_, time_));
    machine_.evaluate(difference(1));
    for (std::size_t i = 0; i < count_; ++i) difference(1)[i] *= step_;
    equalSteps_ = 0;
    isFactored_ = false;
  }

  /// Takes one step, and returns its error as a share of the tolerance.
  double advance(double lastTime) {
    bool isLast = time_ + step_ >= lastTime;
    if (isLast) rescale((lastTime - time_) / step_);
    for (int failures = 0;; isLast = false) {
      requireProgress(time_, step_);
      const double time = isLast ? lastTime : time_ + step_;
      predict();
      bool converged = correct(time);
      if (!converged && jacobianAge_ > 0) {
        jacobianAge_ = jacobianLife;
        isFactored_ = false;
        converged = correct(time);
      }
      const double error = converged ? errorConstant(order_) * norm(correction_) : simd::infinity;
      if (error <= 1) {
        accept();
        time_ = time;
        return error;
      }
      rescale(std::max(0.2, std::min(0.9, growthFor(error, order_))));
      if (++failures >= 3) restart();
      jacobianAge_ += converged ? 0 : jacobianLife;
    }
  }

  HWY_INLINE void predict() {
    const Pack share = 1 / ((1 - kappa[order_]) * harmonic[order_]);
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack change;
      Pack history;
      for (std::size_t k = order_; k > 0; --k) {
        const Pack term = load(difference(k) + i);
        change = change + term;
        history = mulAdd(harmonic[k], term, history);
      }
      const Pack state = load(difference(0) + i);
      store(state + change, predicted_ + i);
      store(history * share, history_ + i);
      store(
          1.0 / mulAdd(problem_.controls.relativeTolerance, abs(state), problem_.controls.absoluteTolerance),
          weights_ + i);
    }
  }

  /// Inverts I - factor J.
  bool factorise(double time, double factor) {
    Machine& machine = *problem_.jacobian;
    const std::size_t width = machine.width();
    if (jacobianAge_ >= jacobianLife) {
      double* state = stateAt(machine, time);
      for (std::size_t i = 0; i < size_; ++i) {
        state[i * width] = predicted_[i * width_];
        state[i * width + 1 + i] = 1;
      }
      machine.evaluate(jacobian_);
      jacobianAge_ = 0;
    }
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < size_; ++j) {
        // An infinite slope, as of a root at zero, would stop the iteration from moving at all.
        const double slope = jacobian_[i * width + 1 + j];
        newton_[i * size_ + j] = (i == j ? 1 : 0) - (std::isfinite(slope) ? factor * slope : 0);
      }
    }
    rate_ = 1;
    return isFactored_ = ops::dense::Factors(newton_, size_).invert(newton_);
  }

  /// Adds the Newton step for the residual to the correction, and returns its norm.
  HWY_INLINE double iterate() {
    Largest largest;
    for (std::size_t row = 0; row < size_; ++row) {
      const double* inverse = newton_ + row * size_;
      for (std::size_t lane = 0; lane < width_; lane += laneCount) {
        Pack change;
        for (std::size_t j = 0; j < size_; ++j)
          change = mulAdd(inverse[j], load(residual_ + j * width_ + lane), change);
        const std::size_t i = row * width_ + lane;
        store(load(correction_ + i) + change, correction_ + i);
        largest.add(change * load(weights_ + i));
      }
    }
    return largest.value();
  }

  bool correct(double time) {
    const double factor = step_ / ((1 - kappa[order_]) * harmonic[order_]);
    if (!isFactored_ && !factorise(time, factor)) return false;
    for (std::size_t i = 0; i < count_; i += laneCount) store(0.0, correction_ + i);
    double previous = 0;
    for (std::size_t iteration = 0; iteration < maxIterations; ++iteration) {
      double* state = stateAt(machine_, time);
      for (std::size_t i = 0; i < count_; i += laneCount)
        store(load(predicted_ + i) + load(correction_ + i), state + i);
      machine_.evaluate(residual_);
      for (std::size_t i = 0; i < count_; i += laneCount)
        store(factor * load(residual_ + i) - (load(history_ + i) + load(correction_ + i)), residual_ + i);
      const double change = iterate();
      // The sensitivities feel a change in the state one iteration later, so the second may be the largest.
      if (change == simd::infinity || (iteration > 1 && change > 2 * previous)) return false;
      if (iteration > 0) rate_ = std::max(0.3 * rate_, change / previous);
      if (change * std::min(1.0, rate_) * errorConstant(order_) <= 0.05) return true;
      previous = change;
    }
    return false;
  }

  HWY_INLINE double norm(const double* values) const {
    Largest largest;
    for (std::size_t i = 0; i < count_; i += laneCount) largest.add(load(values + i) * load(weights_ + i));
    return largest.value();
  }

  HWY_INLINE void accept() {
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack total = load(correction_ + i);
      store(total - load(difference(order_ + 1) + i), difference(order_ + 2) + i);
      store(total, difference(order_ + 1) + i);
      for (std::size_t k = order_ + 1; k-- > 0;) {
        total = total + load(difference(k) + i);
        store(total, difference(k) + i);
      }
    }
    ++jacobianAge_;
  }

  /// Moves to the neighbouring order that allows the longest step, if that gains enough.
  void adapt(double error) {
    std::size_t best = order_;
    double growth = growthFor(error, order_);
    for (const std::size_t order : {order_ - 1, order_ + 1}) {
      if (order == 0 || order > maxOrder) continue;
      const double other = 0.95 * growthFor(errorConstant(order) * norm(difference(order + 1)), order);
      if (other > growth) best = order;
      growth = std::max(growth, other);
    }
    if (growth > 0.9 && growth < 1.3) {
      equalSteps_ = order_ / 2;
      return;
    }
    order_ = best;
    rescale(std::min(growth, 10.0));
  }

  /// The differences of the same polynomial at a step `factor` times as long.
  void rescale(double factor) {
    // change[j][k] starts as the weight of difference k in the value j new steps back, and is then
    // differenced.
    double change[maxOrder + 1][maxOrder + 1];
    for (std::size_t j = 0; j <= order_; ++j) {
      change[j][0] = 1;
      for (std::size_t k = 1; k <= order_; ++k) {
        change[j][k] = change[j][k - 1] * ((static_cast<double>(k - 1) - factor * static_cast<double>(j)) /
                                           static_cast<double>(k));
      }
    }
    for (std::size_t level = 1; level <= order_; ++level) {
      for (std::size_t j = order_; j >= level; --j) {
        for (std::size_t k = level; k <= order_; ++k) change[j][k] = change[j - 1][k] - change[j][k];
      }
    }
    for (std::size_t i = 0; i < count_; i += laneCount) {
      for (std::size_t j = 1; j <= order_; ++j) {
        Pack total;
        for (std::size_t k = order_; k >= j; --k)
          total = mulAdd(change[j][k], load(difference(k) + i), total);
        store(total, difference(j) + i);
      }
    }
    step_ *= factor;
    equalSteps_ = 0;
    isFactored_ = false;
  }

  HWY_INLINE void interpolate(double time, double* to) const {
    const double back = (time - time_) / step_;
    for (std::size_t i = 0; i < count_; i += laneCount) {
      Pack total = load(difference(order_) + i);
      for (std::size_t k = order_; k-- > 0;) {
        const auto steps = static_cast<double>(k);
        total = mulAdd((back + steps) / (steps + 1), total, load(difference(k) + i));
      }
      store(total, to + i);
    }
  }

  const InitialValueProblem& problem_;
  Machine& machine_;
  std::size_t size_;
  std::size_t width_;
  std::size_t count_;  ///< Of the numbers in a state.
  double* predicted_;
  double* history_;
  double* weights_;  ///< One over the tolerance of each number.
  double* correction_;
  double* residual_;
  double* jacobian_;
  double* newton_;
  double time_;
  double step_ = 0;
  double rate_ = 1;  ///< Of the Newton iteration's convergence.
  std::size_t order_ = 1;
  std::size_t equalSteps_ = 0;
  std::size_t jacobianAge_ = jacobianLife;
  bool isFactored_ = false;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void runBackwardDifferences(const InitialValueProblem& problem) {
  BackwardDifferences(problem).run();
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {

void integrateByDifferences(const InitialValueProblem& problem) {
  CREDENCE_DISPATCH(runBackwardDifferences)(problem);
}

}  // namespace credence::stanlib
#endif
