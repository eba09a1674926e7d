// Double exponential quadrature (Takahasi and Mori, 1974): the trapezoid rule after a change of variable
// under which the integrand dies fast at both ends, so that singular and infinite limits need no special
// care.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/failure.h"
#include "core/simd/special.h"
#include "core/stanlib/solvers/solver.h"

namespace credence::stanlib {
namespace {

/// Each level halves the spacing.
constexpr int fewestLevels = 4;
constexpr int mostLevels = 12;
/// The last nodes lie within 1e-275 of a finite limit, or at 1e137.
constexpr std::size_t reach = 6;

/// exp(s) and ds/dt for s = pi/2 sinh(t), at the finest spacing of t.
std::span<const std::pair<double, double>> nodeTable() {
  static const auto table = [] {
    std::vector<std::pair<double, double>> nodes((reach << mostLevels) + 1);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const double t = std::ldexp(static_cast<double>(i), -mostLevels);
      nodes[i] = {std::exp(std::numbers::pi / 2 * std::sinh(t)), std::numbers::pi / 2 * std::cosh(t)};
    }
    return nodes;
  }();
  return table;
}

struct Point {
  double x;
  double toLimit;
  double weight;
};

/// A node on the way from the middle of the interval to its upper or lower limit. At most one is infinite.
Point pointAt(double lower, double upper, bool rising, std::pair<double, double> node) {
  const auto [exponential, slope] = node;
  if (std::isinf(lower) || std::isinf(upper)) {
    const double distance = rising == std::isinf(upper) ? exponential : 1 / exponential;
    return {std::isinf(upper) ? lower + distance : upper - distance, simd::notANumber, slope * distance};
  }
  const double gap = 2 / (exponential * exponential + 1);
  const double distance = (upper - lower) / 2 * gap;
  return {rising ? upper - distance : lower + distance, rising ? distance : -distance,
          slope * distance * (2 - gap)};
}

class Quadrature final : public Solver {
public:
  Quadrature(const Callback& callback, Cells limits, double tolerance)
      : Solver(callback, 2, varyingIn(limits), 1), tolerance_(tolerance) {}

private:
  /// A row each: the integrand at a point, its weighted sum and that of its magnitude, and the last estimate.
  struct Sums {
    double* value;
    double* total;
    double* magnitude;
    double* previous;
  };

  [[nodiscard]] Workspace makeWorkspace() const override {
    return {Machine(callback_, directions_.size()), std::nullopt, AlignedNumbers(4 * width())};
  }

  static void evaluate(Machine& machine, double x, double toLimit, double* value) {
    machine.variables()[0] = x;
    machine.variables()[machine.width()] = toLimit;
    machine.evaluate(value);
  }

  /// Adds the nodes that a level brings on one side.
  void addSide(Machine& machine, double lower, double upper, bool rising, int level, const Sums& sums) const {
    const auto nodes = nodeTable();
    const std::size_t lanes = 1 + directions_.size();
    const std::size_t spacing = std::size_t{1} << (mostLevels - level);
    const std::size_t stride = level == fewestLevels - 1 ? spacing : 2 * spacing;
    double lastTerm = simd::infinity;
    for (std::size_t i = stride == spacing && rising ? 0 : spacing; i < nodes.size(); i += stride) {
      const Point point = pointAt(lower, upper, rising, nodes[i]);
      evaluate(machine, point.x, point.toLimit, sums.value);
      if (!std::isfinite(sums.value[0])) {
        // Far out, formulas overflow or meet a singular limit, where what is left no longer counts.
        if (point.x == lower || point.x == upper || lastTerm <= 1e-17 * sums.magnitude[0]) return;
        throw Rejection(fmt::format("the integrand is {} at {}", describeNumber(sums.value[0]), point.x));
      }
      lastTerm = std::abs(point.weight * sums.value[0]);
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double term = point.weight * sums.value[lane];
        if (!std::isfinite(term) && lastTerm <= 1e-17 * sums.magnitude[0]) continue;
        sums.total[lane] += term;
        sums.magnitude[lane] += std::abs(term);
      }
    }
  }

  void addIntegral(Workspace& workspace, double lower, double upper, double* row) const {
    const std::size_t lanes = 1 + directions_.size();
    double* memory = workspace.numbers.data();
    std::fill_n(memory, 4 * width(), 0.0);
    const Sums sums{memory, memory + width(), memory + 2 * width(), memory + 3 * width()};
    for (int level = fewestLevels - 1; level <= mostLevels; ++level) {
      for (const bool rising : {true, false}) addSide(workspace.machine, lower, upper, rising, level, sums);
      const double spacing = std::ldexp(1.0, -level);
      bool agrees = level >= fewestLevels;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double estimate = spacing * sums.total[lane];
        // A derivative that cancels to nothing is rounding error, and is held to the integral's own scale.
        const double scale = spacing * std::max(sums.magnitude[lane], 1e-6 * sums.magnitude[0]);
        agrees = agrees && std::abs(estimate - sums.previous[lane]) <= tolerance_ * scale;
        sums.previous[lane] = estimate;
      }
      // Nothing but zeros may mean that the nodes have missed a narrow peak.
      if (!agrees || (sums.magnitude[0] == 0 && level < 2 * fewestLevels)) continue;
      for (std::size_t lane = 0; lane < lanes; ++lane) row[lane] += sums.previous[lane];
      return;
    }
    throw Rejection(fmt::format("the integral from {} to {} did not settle within the relative tolerance {}",
                                lower, upper, tolerance_));
  }

  void solve(Workspace& workspace, const double* inputs, double* rows) const override {
    const double lower = inputs[0];
    const double upper = inputs[1];
    if (lower == upper && std::isinf(lower)) throw Rejection("both limits are the same infinity");
    workspace.machine.bind(inputs + 2);
    std::fill_n(rows, width(), 0.0);
    // Stan splits at zero too, so the distance to a limit means the same in both.
    if (lower < 0 && upper > 0) {
      addIntegral(workspace, lower, 0, rows);
      addIntegral(workspace, 0, upper, rows);
    } else if (lower < upper) {
      addIntegral(workspace, lower, upper, rows);
    }
    for (std::size_t d = 0; d < directions_.size() && directions_[d] < 2; ++d) {
      const double limit = inputs[directions_[d]];
      if (std::isinf(limit)) continue;
      evaluate(workspace.machine, limit, 0, workspace.numbers.data());
      rows[1 + d] = (directions_[d] == 0 ? -1 : 1) * *workspace.numbers.data();
    }
  }

  double tolerance_;
};

}  // namespace

std::unique_ptr<Solver> makeQuadrature(const Callback& callback, Cells limits, double relativeTolerance) {
  return std::make_unique<Quadrature>(callback, limits, relativeTolerance);
}

}  // namespace credence::stanlib
