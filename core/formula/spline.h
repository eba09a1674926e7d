#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace credence::formula {

/// The penalised part of a thin plate regression spline of one variable (Wood 2003), as mgcv's `s(x)` has it.
/// Its basis at x is `|x - knots|^3 weights - centres`. With standard normal coefficients, the curve has the
/// prior that the penalty stands for, mean 0 over the rows, and a mean square of 1 over the knots.
struct Spline {
  std::vector<double> knots{};
  std::vector<std::vector<double>> weights{};  ///< A row for each knot.
  std::vector<double> centres{};
};

/// The basis has `size - 2` functions: a constant and a straight line are not penalised. There are no weights
/// unless `x` has `size` different values.
Spline splineOf(std::span<const double> x, std::size_t size);

}  // namespace credence::formula
