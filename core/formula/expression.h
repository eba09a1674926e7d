#pragma once

#include <functional>

#include "core/formula/frame.h"

// Arithmetic on columns, as in `I(x^2)` and `log(x + 1)`: its values, and the Stan that gives them.
namespace credence::formula {

/// Throws Mistake, also if it is not finite in some row. `bounds` are as for Frame::numbers.
Quantity evaluate(const Node& node, Frame& frame, std::string_view bounds = {});

/// The columns of `poly(x, degree)`.
std::vector<Quantity> polynomials(const Node& call, Frame& frame);

/// Throws a Mistake at the node for the first row that fails the test: `NODE is 3 in row 7, but NEED`.
void require(const Node& node, const Quantity& quantity, const Frame& frame,
             const std::function<bool(double value, std::size_t row)>& test, std::string_view need);

}  // namespace credence::formula
