#include "core/base/error.h"

#include <fmt/core.h>

namespace credence {

void failAssertion(const char* condition, const char* file, int line) {
  throw std::logic_error(fmt::format("internal error: `{}` does not hold ({}:{})", condition, file, line));
}

}  // namespace credence
