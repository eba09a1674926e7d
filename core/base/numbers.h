#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers as text, whatever the locale.
namespace credence {

/// Takes a sign, decimal and exponent forms, and NaN, Inf and Infinity in any case. The whole text must be
/// the number. Values too small for a double become zero; values too large are refused.
std::optional<double> parseDouble(std::string_view text);
std::optional<std::int64_t> parseInteger(std::string_view text);

/// Whole, and small enough for a double to tell it from its neighbours.
inline bool isExactInteger(double value) {
  return std::abs(value) < 0x1p53 && value == std::trunc(value);
}

/// The shortest text that parses to the same double. Whole numbers below 2^53 have no point or exponent;
/// non-finite values are NaN, Inf and -Inf.
std::string formatExact(double value);
void appendExact(std::string& text, double value);

/// For people: `digits` significant digits with trailing zeros kept, and an exponent only for extreme values.
std::string formatSignificant(double value, int digits);

}  // namespace credence
