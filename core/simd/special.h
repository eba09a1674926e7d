#pragma once

// Special functions of one double. None throws or sets errno: outside its domain each gives NaN.
// They are marked const so that a kernel which needs only a value does not pay for the slope.

#include <limits>
#include <numbers>

namespace credence::simd {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
inline constexpr double logSqrtTwoPi = 0.91893853320467274178;

[[gnu::const]] double logGamma(double x);
[[gnu::const]] double digamma(double x);
[[gnu::const]] double trigamma(double x);
/// Accurate also when one argument dwarfs the other, where three log gammas would cancel.
[[gnu::const]] double logBeta(double a, double b);
/// The partial of logBeta in `a`.
[[gnu::const]] double logBetaSlope(double a, double b);

[[gnu::const]] double normalCdf(double x);
/// Finite as far as x squared is.
[[gnu::const]] double logNormalCdf(double x);
[[gnu::const]] double logNormalCdfSlope(double x);
[[gnu::const]] double normalQuantile(double probability);

}  // namespace credence::simd
