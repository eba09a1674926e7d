#include "core/base/error.h"

#include <fmt/core.h>

namespace credence {

std::string newerFormat(std::string_view what, std::uint64_t found, std::uint64_t known) {
  return fmt::format("{} has format version {}, but this Credence reads up to {}; use a newer one", what,
                     found, known);
}

void failAssertion(const char* condition, const char* file, int line) {
  throw std::logic_error(fmt::format("internal error: `{}` does not hold ({}:{})", condition, file, line));
}

}  // namespace credence
