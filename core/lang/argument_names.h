#pragma once

#include <string>
#include <string_view>

namespace credence::lang {

/// A library function's signature with a name after each argument's type, where names are known.
std::string withArgumentNames(std::string_view function, std::string_view signature);

}  // namespace credence::lang
