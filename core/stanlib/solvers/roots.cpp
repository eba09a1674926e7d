// Solves f(x) = 0 by Newton's method, shortened or damped (Levenberg and Marquardt) until it reduces |f|. The
// derivatives follow from the implicit function theorem.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/failure.h"
#include "core/ops/kernels/lu.h"
#include "core/stanlib/solvers/solver.h"

namespace credence::stanlib {
namespace {

/// The search from one guess. The machine's directions are the unknowns, then the parameters.
class Search {
public:
  Search(Machine& machine, std::size_t size, double* memory)
      : machine_(machine),
        size_(size),
        width_(machine.width()),
        rows_(memory),
        trialRows_(rows_ + size * width_),
        point_(trialRows_ + size * width_),
        step_(point_ + size),
        descent_(step_ + size),
        matrix_(descent_ + size) {}

  static std::size_t memorySize(std::size_t size, std::size_t width) { return size * (2 * width + 3 + size); }

  void run(const double* guess, const RootControls& controls) {
    std::copy_n(guess, size_, point_);
    std::fill_n(step_, size_, 0.0);
    if (!tryStep(0)) throw Rejection("the function is not finite at the first guess");
    for (double steps = 0; residual_ > 0; ++steps) {
      if (steps >= controls.maxSteps) {
        if (residual_ <= controls.functionTolerance) return;
        throw Rejection(fmt::format("no solution was found within {} steps", controls.maxSteps));
      }
      if (newtonStep(controls)) continue;
      if (residual_ <= controls.functionTolerance) return;
      if (!dampedStep()) {
        throw Rejection(fmt::format("no solution was found: the norm of the function stays at {:g}, above {}",
                                    residual_, controls.functionTolerance));
      }
    }
  }

  /// Writes the solution and its derivatives in `count` parameters.
  void write(std::size_t count, std::size_t width, double* rows) {
    if (count > 0 && !invertJacobian()) throw Rejection("the Jacobian is singular at the solution");
    for (std::size_t i = 0; i < size_; ++i) {
      std::fill_n(rows + i * width, width, 0.0);
      rows[i * width] = point_[i];
      for (std::size_t k = 0; k < count; ++k)
        rows[i * width + 1 + k] = -timesInverse(i, rows_ + 1 + size_ + k, width_);
    }
  }

private:
  [[nodiscard]] double slope(std::size_t i, std::size_t j) const { return rows_[i * width_ + 1 + j]; }

  [[nodiscard]] double timesInverse(std::size_t row, const double* vector, std::size_t stride) const {
    double total = 0;
    for (std::size_t j = 0; j < size_; ++j) total += matrix_[row * size_ + j] * vector[j * stride];
    return total;
  }

  [[nodiscard]] double norm(const double* vector, std::size_t stride) const {
    double total = 0;
    for (std::size_t i = 0; i < size_; ++i) total += vector[i * stride] * vector[i * stride];
    return std::sqrt(total);
  }

  bool invert() { return ops::dense::Factors(matrix_, size_).invert(matrix_); }

  bool invertJacobian() {
    for (std::size_t i = 0; i < size_; ++i) std::copy_n(rows_ + i * width_ + 1, size_, matrix_ + i * size_);
    return invert();
  }

  /// Moves by this share of the step if that reduces the residual.
  bool tryStep(double share) {
    for (std::size_t i = 0; i < size_; ++i) {
      machine_.variables()[i * width_] = point_[i] + share * step_[i];
      machine_.variables()[i * width_ + 1 + i] = 1;
    }
    machine_.evaluate(trialRows_);
    const double residual = norm(trialRows_, width_);
    if (!(residual < residual_)) return false;
    for (std::size_t i = 0; i < size_; ++i) point_[i] += share * step_[i];
    std::swap(rows_, trialRows_);
    residual_ = residual;
    return true;
  }

  /// False if it gets no further, or need not.
  bool newtonStep(const RootControls& controls) {
    if (!invertJacobian()) return false;
    for (std::size_t i = 0; i < size_; ++i) step_[i] = -timesInverse(i, rows_, width_);
    // A loose tolerance would leave steps in the log density, and the last digits cost one iteration.
    const bool isTiny = norm(step_, 1) <= std::min(controls.stepTolerance, 1e-10) * norm(point_, 1);
    if (residual_ <= controls.functionTolerance && isTiny) {
      tryStep(1);
      return false;
    }
    for (int halvings = 0; halvings < 12; ++halvings) {
      if (tryStep(std::ldexp(1.0, -halvings))) return true;
    }
    return false;
  }

  bool dampedStep() {
    double scale = 0;
    for (std::size_t j = 0; j < size_; ++j) {
      descent_[j] = 0;
      for (std::size_t i = 0; i < size_; ++i) descent_[j] -= slope(i, j) * rows_[i * width_];
      scale = std::max(scale, norm(rows_ + 1 + j, width_));
    }
    for (int power = -8; power <= 16; ++power) {
      for (std::size_t a = 0; a < size_; ++a) {
        for (std::size_t b = 0; b < size_; ++b) {
          double& entry = matrix_[a * size_ + b] = a == b ? std::pow(10, power) * scale * scale : 0;
          for (std::size_t i = 0; i < size_; ++i) entry += slope(i, a) * slope(i, b);
        }
      }
      if (!invert()) continue;
      for (std::size_t i = 0; i < size_; ++i) step_[i] = timesInverse(i, descent_, 1);
      if (tryStep(1)) return true;
    }
    return false;
  }

  Machine& machine_;
  std::size_t size_;
  std::size_t width_;
  double* rows_;  ///< The function at the point.
  double* trialRows_;
  double* point_;
  double* step_;
  double* descent_;
  double* matrix_;
  double residual_ = std::numeric_limits<double>::infinity();
};

class RootFinder final : public Solver {
public:
  RootFinder(const Callback& callback, RootControls controls)
      : Solver(callback, callback.variableCount, {}, callback.variableCount), controls_(controls) {}

private:
  [[nodiscard]] Workspace makeWorkspace() const override {
    const std::size_t directions = valueCount_ + directions_.size();
    return {Machine(callback_, directions), std::nullopt,
            AlignedNumbers(Search::memorySize(valueCount_, RowLayout::single(directions).width()))};
  }

  void solve(Workspace& workspace, const double* inputs, double* rows) const override {
    workspace.machine.bind(inputs + valueCount_);
    Search search(workspace.machine, valueCount_, workspace.numbers.data());
    search.run(inputs, controls_);
    search.write(directions_.size(), width(), rows);
  }

  RootControls controls_;
};

}  // namespace

std::unique_ptr<Solver> makeRootFinder(const Callback& callback, RootControls controls) {
  return std::make_unique<RootFinder>(callback, controls);
}

}  // namespace credence::stanlib
