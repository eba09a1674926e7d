#include "core/infer/lbfgs.h"

#include <LBFGS.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace credence::infer {
namespace {

using Eigen::VectorXd;

Eigen::Map<VectorXd> mapOf(Vector& vector) {
  return {vector.data(), static_cast<Eigen::Index>(vector.size())};
}

/// What the library minimises.
struct Objective {
  double operator()(const VectorXd& position, VectorXd& slope) {
    mapOf(tried.position) = position;
    // Left to itself, a line search that is down to rounding spends all of its attempts.
    const double promise = std::abs(mapOf(reached.gradient).dot(position - mapOf(reached.position)));
    if (promise > 0 && promise < 1e-16 * std::abs(reached.logDensity)) throw std::underflow_error("no gain");
    isAtWork = true;
    const bool isValid = evaluate(target, tried);
    isAtWork = false;
    if (!isValid) return HUGE_VAL;
    slope = -mapOf(tried.gradient);
    return -tried.logDensity;
  }

  void accept() {
    reached = tried;
    ++iterations;
    isAtWork = true;
    if (options.visit) options.visit(reached);
    isAtWork = false;
  }

  Target& target;
  const ClimbOptions& options;
  Point& reached;
  Point tried = reached;
  int iterations = 0;
  bool isAtWork = false;  ///< Tells our exceptions from the library's, which have the same types.
};

/// Only the line search sees each iterate. Of the library's, bisection alone can back off from a rejection.
template <class Scalar>
struct ReportingSearch {
  // NOLINTNEXTLINE(readability-identifier-naming): the library's name
  static void LineSearch(Objective& objective, auto&... state) {
    LBFGSpp::LineSearchBracketing<Scalar>::LineSearch(objective, state...);
    objective.accept();
  }
};

}  // namespace

bool evaluate(Target& target, Point& point) {
  point.logDensity = target.logDensity(point.position.values(), point.gradient.values());
  return std::isfinite(point.logDensity) &&
         std::ranges::all_of(point.gradient.values(), [](double slope) { return std::isfinite(slope); });
}

bool climb(Target& target, Point& point, const ClimbOptions& options) {
  LBFGSpp::LBFGSParam<double> settings;
  settings.m = 10;
  settings.epsilon = 1e-12;
  settings.epsilon_rel = 0;
  settings.past = 10;
  settings.delta = options.tolerance;
  settings.linesearch = LBFGSpp::LBFGS_LINESEARCH_BACKTRACKING_WOLFE;
  settings.max_linesearch = 50;
  Objective objective{target, options, point};
  while (objective.iterations < options.mostIterations) {
    settings.max_iterations = options.mostIterations - objective.iterations;
    const double before = point.logDensity;
    VectorXd position = mapOf(point.position);
    double value = 0;
    try {
      LBFGSpp::LBFGSSolver<double, ReportingSearch>(settings).minimize(objective, position, value);
      return objective.iterations < options.mostIterations;
    } catch (const std::exception&) {
      if (objective.isAtWork) throw;
      // A line search failed: at the top through rounding, and elsewhere through stale curvature.
      if (point.logDensity - before <= options.tolerance * std::max(1.0, std::abs(before))) return true;
    }
  }
  return false;
}

}  // namespace credence::infer
