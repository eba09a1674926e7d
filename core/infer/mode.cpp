#include "core/infer/mode.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/infer/lbfgs.h"

namespace credence::infer {
namespace {

/// One column of the negative Hessian, by central differences over about a thousandth of a conditional
/// standard deviation. False if no step is valid on both sides.
bool findCurvature(Target& target, const Point& point, std::size_t axis, std::span<double> column) {
  const double at = point.position[axis];
  const double longest = 1e-2 * std::max(1.0, std::abs(at));
  Point above = point;
  Point below = point;
  double step = 1e-2 * longest;
  bool isKnown = false;
  for (int attempt = 0; attempt < 6; ++attempt) {
    above.position[axis] = at + step;
    below.position[axis] = at - step;
    const double width = above.position[axis] - below.position[axis];
    if (width == 0) break;
    if (!evaluate(target, above) || !evaluate(target, below)) {
      step /= 100;
      continue;
    }
    isKnown = true;
    for (std::size_t i = 0; i < column.size(); ++i)
      column[i] = (below.gradient[i] - above.gradient[i]) / width;
    const double wanted = std::clamp(1e-3 / std::sqrt(std::abs(column[axis])), step / 1000, longest);
    if (step < 10 * wanted && step > wanted / 100) break;
    step = wanted;
  }
  return isKnown;
}

/// Those of `axes` on which the point lies furthest from zero, in that order.
std::vector<std::size_t> largestOf(std::vector<std::size_t> axes, const Point& point) {
  constexpr std::size_t most = 20;
  std::ranges::stable_sort(axes, std::greater(), [&](std::size_t i) { return std::abs(point.position[i]); });
  axes.resize(std::min(most, axes.size()));
  return axes;
}

/// Whether next to nothing is to be gained along any one axis. Unlike the size of the gradient, that does not
/// depend on units, and holds at a corner too.
bool isLevel(Target& target, const Point& point) {
  constexpr std::size_t mostAxes = 100;
  constexpr double mostGain = 1e-4;
  const auto slopeOf = [&](std::size_t i) { return std::abs(point.gradient[i]); };
  std::vector<std::size_t> axes(point.position.size());
  std::iota(axes.begin(), axes.end(), std::size_t{0});
  std::erase_if(
      axes, [&](std::size_t i) { return slopeOf(i) * std::max(1.0, std::abs(point.position[i])) < 1e-3; });
  // In the neck of a funnel, the axes that matter have the least of the large slopes, and have not collapsed.
  std::vector<std::size_t> tried =
      axes.size() < mostAxes ? std::vector<std::size_t>() : largestOf(axes, point);
  std::ranges::sort(axes, {}, slopeOf);
  for (std::size_t rank = 0; rank < axes.size(); rank += 1 + axes.size() / mostAxes)
    tried.push_back(axes[rank]);
  std::vector<double> column(point.position.size());
  return std::ranges::all_of(tried, [&](std::size_t axis) {
    return findCurvature(target, point, axis, column) &&
           std::pow(slopeOf(axis), 2) < 2 * mostGain * column[axis];
  });
}

std::optional<Normal> normalAt(Target& target, const Point& point) {
  const std::size_t size = point.position.size();
  std::vector<double> precision(size * size);
  for (std::size_t axis = 0; axis < size; ++axis) {
    if (!findCurvature(target, point, axis, std::span(precision).subspan(axis * size, size)))
      return std::nullopt;
  }
  return Normal::ofCurvature(point, std::move(precision));
}

/// The point a share of the way to `end`; empty if it is not valid.
std::optional<Point> towards(Target& target, Point point, std::span<const double> end, double share) {
  for (std::size_t i = 0; i < end.size(); ++i) point.position[i] += share * (end[i] - point.position[i]);
  return evaluate(target, point) ? std::optional(std::move(point)) : std::nullopt;
}

/// Goes as far towards `end` as does not lower the density by more than its rounding.
bool advance(Target& target, Point& point, std::span<const double> end) {
  const double least = point.logDensity - 1e-13 * std::max(1.0, std::abs(point.logDensity));
  for (int halvings = 0; halvings < 10; ++halvings) {
    std::optional<Point> next = towards(target, point, end, std::ldexp(1.0, -halvings));
    if (!next || next->logDensity < least) continue;
    point = std::move(*next);
    return true;
  }
  return false;
}

/// Along the line through two points of the same density. A faint prior turns it down ahead, a flat direction
/// has no rise behind, and one that reaches its highest value has no slope where little is left to gain.
bool risesForEver(Target& target, const Point& end, const Point& ahead) {
  const auto slopeAt = [&](const Point& point) {
    double slope = 0;
    for (std::size_t i = 0; i < end.position.size(); ++i)
      slope += point.gradient[i] * (ahead.position[i] - end.position[i]);
    return slope;
  };
  const auto behind = [&](double share) { return towards(target, end, ahead.position.values(), -share); };
  const auto stillRises = [&](double share) {
    const std::optional<Point> point = behind(share);
    return point && slopeAt(*point) > 0 && point->logDensity > end.logDensity - 1e-5;
  };
  const std::optional<Point> start = behind(0.99);
  return slopeAt(ahead) >= 0 && start && start->logDensity < end.logDensity - 1e-2 &&
         std::ranges::any_of(std::array{0.0, 0.5, 0.75}, stillRises);
}

}  // namespace

Mode findMode(Target& target, Point start) {
  const bool hasEnded = climb(target, start, {.tolerance = 1e-13, .mostIterations = 5000});
  const bool isConverged = hasEnded && isLevel(target, start);
  return {std::move(start), isConverged};
}

std::optional<Normal> polish(Target& target, Mode& mode) {
  constexpr int mostSteps = 30;
  Point& point = mode.point;
  for (int step = 0; step < mostSteps; ++step) {
    std::optional<Normal> normal = normalAt(target, point);
    if (!normal) return std::nullopt;
    double gain = 0;
    for (std::size_t i = 0; i < point.position.size(); ++i)
      gain += point.gradient[i] * (normal->mean()[i] - point.position[i]) / 2;
    const bool hasMoved = advance(target, point, normal->mean());
    if (gain < 1e-8 || !hasMoved) {
      mode.isConverged = gain < 1e-3;
      return normal;
    }
  }
  mode.isConverged = false;
  return std::nullopt;
}

std::vector<Point> pointsOnAsymptotes(Target& target, const Point& end) {
  const std::span<const double> position = end.position.values();
  std::vector<Point> found;
  const auto staysLevel = [&](std::span<const double> beyond) {
    std::optional<Point> ahead = towards(target, end, beyond, 1);
    if (!ahead || std::abs(ahead->logDensity - end.logDensity) > 1e-6) return false;
    if (risesForEver(target, end, *ahead)) found.push_back(std::move(*ahead));
    return true;
  };
  std::vector<std::size_t> axes(position.size());
  std::iota(axes.begin(), axes.end(), std::size_t{0});
  // The largest coordinates are doubled one at a time, and those that cannot go alone all together.
  std::vector<double> alone(position.begin(), position.end());
  std::vector<double> together = alone;
  for (const std::size_t axis : largestOf(std::move(axes), end)) {
    alone[axis] *= 2;
    if (!staysLevel(alone)) {
      together[axis] *= 2;
      staysLevel(together);
    }
    alone[axis] = position[axis];
  }
  return found;
}

bool areApart(Target& target, const Point& one, const Point& other) {
  return std::ranges::any_of(std::array{0.1, 0.5, 0.9}, [&](double share) {
    const std::optional<Point> between = towards(target, one, other.position.values(), share);
    return !between || between->logDensity < std::min(one.logDensity, other.logDensity) - 1e-3;
  });
}

}  // namespace credence::infer
