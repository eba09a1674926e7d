#pragma once

#include <span>
#include <string>
#include <string_view>

namespace credence::lang {

/// "; did you mean 'NAME'?" for the candidate that `word` is most likely a slip for, or nothing.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates);

/// The same among the names of types.
std::string suggestType(std::string_view word);

}  // namespace credence::lang
