#pragma once

#include <optional>

#include "core/infer/normal.h"
#include "core/infer/target.h"

namespace credence::infer {

/// Where a search for a maximum ended.
struct Mode {
  Point point{0};
  bool isConverged = false;  ///< Otherwise the density still rises there, or ends in a wall.
};

/// From a valid point, by L-BFGS.
Mode findMode(Target& target, Point start);

/// Takes Newton steps, which do not mind the scales and correlations that stall L-BFGS, and returns the
/// Laplace approximation if the density falls in every direction. Each takes two gradients for each
/// dimension.
std::optional<Normal> polish(Target& target, Mode& mode);

/// Points beyond the end of a search, towards which the density rises without ever turning. The search then
/// ended only because the gain was lost to rounding.
std::vector<Point> pointsOnAsymptotes(Target& target, const Point& end);

/// Whether the density dips between them.
bool areApart(Target& target, const Point& one, const Point& other);

}  // namespace credence::infer
