// Integrals. Lanes take the nodes of one integral, if its function suits them.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/failure.h"
#include "core/simd/special.h"
#include "core/stanlib/solvers/quadrature_nodes.h"
#include "core/stanlib/solvers/solver.h"

namespace credence::stanlib {
namespace {

/// Only zeros at the levels before this may mean that the nodes have missed a narrow peak.
constexpr int levelForZeros = 8;

template <class Evaluator>
class Integration {
public:
  /// The machine's rows come first in memory: one for results, and two for sums in lanes.
  explicit Integration(WorkspaceWith<Evaluator>& workspace)
      : machine_(workspace.machine),
        layout_(machine_.layout()),
        count_(1 + layout_.directions),
        values_(workspace.numbers.data()),
        previous_(values_ + 3 * layout_.width()),
        sums_{previous_ + count_, previous_ + 2 * count_, 0} {}

  static std::size_t memorySize(RowLayout layout) { return 3 * (layout.width() + 1 + layout.directions); }

  /// The integrand. Its derivatives follow in `values_`.
  double evaluate(double x, double toLimit) {
    std::fill_n(machine_.variables(), layout_.span(), x);
    std::fill_n(machine_.variables() + layout_.width(), layout_.span(), toLimit);
    if constexpr (isInLanes) {
      if (machine_.evaluate(values_) != 0) throw Rejection("a check has failed");
    } else {
      machine_.evaluate(values_);
    }
    return values_[0];
  }

  void add(double lower, double upper, double tolerance, double* row) {
    std::fill_n(previous_, 3 * count_, 0.0);
    for (int level = firstLevel; level <= lastLevel; ++level) {
      for (const bool rising : {true, false})
        addSide({lower, upper, rising, level}, lower, upper, rising && level == firstLevel);
      const double spacing = 1.0 / (1 << level);
      bool agrees = level > firstLevel;
      for (std::size_t k = 0; k < count_; ++k) {
        const double estimate = spacing * sums_.total[k];
        // A derivative that cancels to nothing is rounding error, and is held to the integral's own scale.
        const double scale = spacing * std::max(sums_.magnitude[k], 1e-6 * sums_.magnitude[0]);
        agrees = agrees && std::abs(estimate - previous_[k]) <= tolerance * scale;
        previous_[k] = estimate;
      }
      if (!agrees || (sums_.magnitude[0] == 0 && level < levelForZeros)) continue;
      for (std::size_t k = 0; k < count_; ++k) row[k] += previous_[k];
      return;
    }
    throw Rejection(fmt::format("the integral from {} to {} did not settle within the relative tolerance {}",
                                lower, upper, tolerance));
  }

private:
  static constexpr bool isInLanes = std::is_same_v<Evaluator, LaneMachine>;

  void addSide(const Side& side, double lower, double upper, bool withMiddle) {
    sums_.lastTerm = simd::infinity;
    if (withMiddle && !addNode(side, side.middle, lower, upper)) return;
    std::size_t i = 0;
    if constexpr (isInLanes) i = addInLanes(machine_, side, values_, sums_);
    while (i < side.units.size() && addNode(side, {side.units[i], side.weights[i]}, lower, upper)) ++i;
  }

  /// False if the side ends here.
  bool addNode(const Side& side, Side::Node node, double lower, double upper) {
    const double x = side.origin + side.scale * node.unit;
    const double value = evaluate(x, side.toLimit * node.unit);
    const auto isNegligible = [&] { return sums_.lastTerm <= 1e-17 * sums_.magnitude[0]; };
    if (!std::isfinite(value)) {
      // Far out, formulas overflow or meet a singular limit, where what is left no longer counts.
      if (x == lower || x == upper || isNegligible()) return false;
      throw Rejection(fmt::format("the integrand is {} at {}", describeNumber(value), x));
    }
    const double weight = std::abs(side.scale) * node.weight;
    sums_.lastTerm = std::abs(weight * value);
    for (std::size_t k = 0; k < count_; ++k) {
      const double term = weight * values_[k * layout_.span()];
      if (!std::isfinite(term) && isNegligible()) continue;
      sums_.total[k] += term;
      sums_.magnitude[k] += std::abs(term);
    }
    return true;
  }

  Evaluator& machine_;
  RowLayout layout_;
  std::size_t count_;  ///< Of the numbers in a row.
  double* values_;
  double* previous_;  ///< The last estimates.
  Sums sums_;
};

class Quadrature final : public Solver {
public:
  Quadrature(const Callback& callback, Cells limits, double tolerance)
      : Solver(callback, 2, varyingIn(limits), 1), tolerance_(tolerance) {}

private:
  [[nodiscard]] bool hasControlsOf(const Solver& other) const override {
    return tolerance_ == static_cast<const Quadrature&>(other).tolerance_;
  }

  [[nodiscard]] bool gainsFromLanes(std::size_t /*count*/) const override { return true; }

  [[nodiscard]] Workspace makeWorkspace() const override {
    return {Machine(callback_, directions_.size()), std::nullopt,
            AlignedNumbers(Integration<Machine>::memorySize(RowLayout::single(directions_.size())))};
  }

  [[nodiscard]] std::unique_ptr<LaneSolver> inLanes(const Callback& common) const override {
    return LaneSolver::of(*this, LaneProgram::of(common, directions_.size()), nullptr,
                          Integration<LaneMachine>::memorySize(RowLayout::abreast(directions_.size())));
  }

  void solve(Workspace& workspace, const double* inputs, double* rows) const override {
    workspace.machine.bind(inputs + 2);
    integrate(Integration(workspace), inputs, rows);
  }

  void solve(LaneWorkspace& workspace, std::span<Job> jobs) const override {
    for (Job& job : jobs) {
      bind(workspace, {&job, 1});
      try {
        integrate(Integration(workspace), job.inputs, job.rows);
        job.ending = Ending::Solved;
      } catch (const Rejection&) {
        job.ending = Ending::Unclear;
      }
    }
  }

  template <class Evaluator>
  void integrate(Integration<Evaluator> integration, const double* limits, double* row) const {
    const double lower = limits[0];
    const double upper = limits[1];
    if (lower == upper && std::isinf(lower)) throw Rejection("both limits are the same infinity");
    std::fill_n(row, width(), 0.0);
    // Stan splits at zero too, so the distance to a limit means the same in both.
    if (lower < 0 && upper > 0) {
      integration.add(lower, 0, tolerance_, row);
      integration.add(0, upper, tolerance_, row);
    } else if (lower < upper) {
      integration.add(lower, upper, tolerance_, row);
    }
    for (const std::uint32_t input : ownDirections()) {
      ++row;
      if (!std::isinf(limits[input])) *row = (input == 0 ? -1 : 1) * integration.evaluate(limits[input], 0);
    }
  }

  double tolerance_;
};

}  // namespace

std::unique_ptr<Solver> makeQuadrature(const Callback& callback, Cells limits, double relativeTolerance) {
  return std::make_unique<Quadrature>(callback, limits, relativeTolerance);
}

}  // namespace credence::stanlib
