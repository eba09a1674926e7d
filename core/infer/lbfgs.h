#pragma once

#include <functional>

#include "core/infer/target.h"
#include "core/infer/vector.h"

namespace credence::infer {

/// Fills in the log density and the gradient at the point's position. False unless all are finite.
bool evaluate(Target& target, Point& point);

struct ClimbOptions {
  double tolerance = 0;  ///< It ends once ten iterations gain less than this share of the log density.
  int mostIterations = 0;
  std::function<void(const Point&)> visit{};  ///< After each iteration.
};

/// Moves a valid point uphill by L-BFGS. False if the iterations ran out.
bool climb(Target& target, Point& point, const ClimbOptions& options);

}  // namespace credence::infer
