#include "tests/support/failure.h"

#include "core/base/error.h"

namespace credence::testing {

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace credence::testing
