#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace credence::formats {

/// Parses JSON as JsonScanner does, so with bare NaN and Infinity, a nesting limit and Errors that name the
/// place. Integers stay exact over the whole of int64 and uint64. Of two equal keys the last counts.
nlohmann::json parseJsonDocument(std::string_view text, std::string_view origin);

}  // namespace credence::formats
