#pragma once

#include <string_view>

namespace credence {

std::string_view version();

}  // namespace credence
