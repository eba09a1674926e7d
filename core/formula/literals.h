#pragma once

#include <span>
#include <string>

// Numbers as a program shows them.
namespace credence::formula {

/// Exact, and a real where it would not fit an int.
std::string literal(double value);
/// `[1, 2.5]`.
std::string rowLiteral(std::span<const double> values);
/// `x - 2`, `x + 2` or `x`.
std::string less(const std::string& code, double value);

/// To the place of the last of `digits` significant digits of `unit`.
double rounded(double value, double unit, int digits);

}  // namespace credence::formula
