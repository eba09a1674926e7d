#pragma once

#include <functional>
#include <optional>
#include <span>

namespace credence::profile {

/// Gives the value at a point and writes the gradient there. A point with no value gives a non-finite one.
using Differentiable = std::function<double(std::span<const double> point, std::span<double> gradient)>;

struct GradientCheck {
  /// The relative error that passes. ODE solvers at their default tolerances need this much.
  static constexpr double tolerance = 1e-4;
  static constexpr std::size_t maxCoordinates = 100;

  std::size_t coordinates = 0;  ///< Checked one at a time, evenly spaced if there are too many.
  std::size_t directions = 0;   ///< Random ones, which involve every coordinate.
  std::size_t skipped = 0;      ///< Of either kind, because every step left the support.

  /// The largest relative error that rounding does not explain, and where: a coordinate from 0, or a
  /// direction.
  double error = 0;
  std::optional<std::size_t> coordinate{};
  double slope = 0;
  double difference = 0;

  [[nodiscard]] bool passes() const { return error <= tolerance; }
};

/// Compares the gradient with central differences of fourth order, at the step that agrees best.
GradientCheck checkGradient(const Differentiable& function, std::span<const double> point);

}  // namespace credence::profile
