#include "tests/support/near.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace credence::testing {

bool isNear(double actual, double expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= tolerance * std::max(1.0, std::abs(expected));
}

std::string describeMismatch(double actual, double expected, const std::string& context) {
  return fmt::format("{}: got {}, expected {}", context, actual, expected);
}

}  // namespace credence::testing
