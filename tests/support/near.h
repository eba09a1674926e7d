#pragma once

#include <string>

namespace credence::testing {

/// Whether `actual` is within `tolerance` of `expected`, relative to the larger of 1 and |expected|.
/// Infinities must be equal, and NaN matches only NaN.
bool isNear(double actual, double expected, double tolerance);

std::string describeMismatch(double actual, double expected, const std::string& context);

}  // namespace credence::testing

#define VERIFY_NEAR(actual, expected, tolerance, context)                                       \
  do {                                                                                          \
    const double nearActual = (actual);                                                         \
    const double nearExpected = (expected);                                                     \
    QVERIFY2(credence::testing::isNear(nearActual, nearExpected, (tolerance)),                  \
             credence::testing::describeMismatch(nearActual, nearExpected, (context)).c_str()); \
  } while (false)
