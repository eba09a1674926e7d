#pragma once

#include <optional>
#include <string>
#include <string_view>

// What the system's shared libraries offer.
namespace credence::platform {

/// Converts from a named encoding to UTF-8. Empty if `bytes` is not valid in it.
std::optional<std::string> convertToUtf8(std::string_view bytes, const char* encoding);

/// The address of a function or variable in a shared library, which is loaded if need be and then stays.
void* loadSymbol(const char* library, const char* name);

}  // namespace credence::platform
