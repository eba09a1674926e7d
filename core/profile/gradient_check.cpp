#include "core/profile/gradient_check.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/simd/random.h"

namespace credence::profile {
namespace {

using Vector = std::vector<double>;

constexpr std::size_t randomDirections = 3;

struct Agreement {
  double error;
  double difference;
};

std::optional<Agreement> bestAgreement(const Differentiable& function, std::span<const double> point,
                                       const Vector& direction, double slope) {
  Vector moved(point.size());
  Vector unused(point.size());
  double largest = 0;
  const auto valueAt = [&](double distance) {
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = point[i] + distance * direction[i];
    const double value = function(moved, unused);
    largest = std::max(largest, std::abs(value));
    return value;
  };
  // An ill-conditioned factorisation rounds far worse than its result's size suggests. Over so short a way,
  // to one side, a second difference shows nothing else.
  const auto noise = [&] {
    double most = 0;
    for (const double at : {2e-9, 5e-9, 8e-9})
      most = std::fmax(most, std::abs(valueAt(at - 1e-9) - 2 * valueAt(at) + valueAt(at + 1e-9)));
    return std::isfinite(most) ? most : 0;
  };
  std::optional<Agreement> best;
  // Long steps suit a solver's noise, and short ones a sharp bend or a nearby kink.
  for (const double step : {1e-3, 1e-4, 1e-2, 1e-5, 1e-6}) {
    largest = 1;
    const double difference =
        (8 * (valueAt(step) - valueAt(-step)) - (valueAt(2 * step) - valueAt(-2 * step))) / (12 * step);
    if (!std::isfinite(difference)) continue;
    double rounding = 8 * std::numeric_limits<double>::epsilon() * largest / step;
    // At the longest step alone, since at a short one it would excuse any slope.
    if (step == 1e-2) rounding += noise() / step;
    const double excess = std::abs(difference - slope) - rounding;
    const double error = !std::isfinite(slope) ? 1
                         : excess <= 0         ? 0
                                               : excess / std::max(std::abs(slope), std::abs(difference));
    if (!best || error < best->error) best = {error, difference};
    if (error <= GradientCheck::tolerance / 100) break;
  }
  return best;
}

}  // namespace

GradientCheck checkGradient(const Differentiable& function, std::span<const double> point) {
  const std::size_t dimension = point.size();
  Vector gradient(dimension);
  function(point, gradient);
  GradientCheck check{.coordinates = std::min(dimension, GradientCheck::maxCoordinates),
                      .directions = dimension > GradientCheck::maxCoordinates ? randomDirections : 0};
  simd::Random random(0);
  for (std::size_t i = 0; i < check.coordinates + check.directions; ++i) {
    Vector direction(dimension);
    std::optional<std::size_t> coordinate;
    if (i < check.coordinates) {
      coordinate = i * (dimension - 1) / std::max<std::size_t>(check.coordinates - 1, 1);
      direction[*coordinate] = 1;
    } else {
      for (double& component : direction)
        component = random.normal() / std::sqrt(static_cast<double>(dimension));
    }
    const double slope = coordinate
                             ? gradient[*coordinate]
                             : std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0);
    const std::optional<Agreement> agreement = bestAgreement(function, point, direction, slope);
    if (!agreement) {
      ++check.skipped;
    } else if (agreement->error > check.error) {
      check.error = agreement->error;
      check.coordinate = coordinate;
      check.slope = slope;
      check.difference = agreement->difference;
    }
  }
  return check;
}

}  // namespace credence::profile
