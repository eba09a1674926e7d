#pragma once

#include <functional>
#include <string>

namespace credence::testing {

/// The message of the Error that `action` throws, or "no error".
std::string errorOf(const std::function<void()>& action);

}  // namespace credence::testing

#define VERIFY_HOLDS(text, part) \
  QVERIFY2(std::string(text).find(part) != std::string::npos, std::string(text).c_str())

/// Checks that `statement` throws an Error whose message holds `part`.
#define VERIFY_ERROR(statement, part)                                          \
  do {                                                                         \
    const std::string thrown = credence::testing::errorOf([&] { statement; }); \
    QVERIFY2(thrown.find(part) != std::string::npos, thrown.c_str());          \
  } while (false)
