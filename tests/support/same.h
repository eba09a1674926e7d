#pragma once

#include "tests/support/models.h"

#define VERIFY_SAME(actual, expected, tolerance, context)                              \
  do {                                                                                 \
    const std::string difference = firstDifference((actual), (expected), (tolerance)); \
    QVERIFY2(difference.empty(), (difference + "\n" + (context)).c_str());             \
  } while (false)
