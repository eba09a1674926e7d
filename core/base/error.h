#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace credence {

/// Bad input or failed work. The message is for the user: it names the place and the cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Thrown out of long work whose stop token was triggered.
class Cancelled : public Error {
public:
  Cancelled() : Error("stopped") {}
};

/// Says that `what` was saved by a later release.
std::string newerFormat(std::string_view what, std::uint64_t found, std::uint64_t known);

/// Throws std::logic_error, so that a broken invariant ends one job and not the process.
[[noreturn]] void failAssertion(const char* condition, const char* file, int line);

}  // namespace credence

#define CREDENCE_ASSERT(condition) \
  ((condition) ? void() : ::credence::failAssertion(#condition, __FILE_NAME__, __LINE__))
