#include "core/formula/literals.h"

#include <fmt/core.h>

#include <cmath>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"

namespace credence::formula {

std::string literal(double value) {
  if (std::isinf(value)) return value > 0 ? "positive_infinity()" : "negative_infinity()";
  const std::string text = formatExact(value + 0.0);
  return std::abs(value) >= 0x1p31 && text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string rowLiteral(std::span<const double> values) {
  return '[' + join(values, ", ", literal) + ']';
}

std::string less(const std::string& code, double value) {
  return value == 0 ? code : fmt::format("{} {} {}", code, value > 0 ? '-' : '+', literal(std::abs(value)));
}

double rounded(double value, double unit, int digits) {
  if (!std::isnormal(unit) || !std::isfinite(value)) return value;
  const double step = std::pow(10.0, std::floor(std::log10(std::abs(unit))) + 1 - digits);
  // Through text, so that the result prints with no more digits than it should have.
  return parseDouble(fmt::format("{:.15g}", std::round(value / step) * step)).value_or(value) + 0.0;
}

}  // namespace credence::formula
