#include "core/base/version.h"

namespace credence {

std::string_view version() {
  return CREDENCE_VERSION;
}

}  // namespace credence
