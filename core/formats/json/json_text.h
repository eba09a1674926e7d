#pragma once

#include <string>
#include <string_view>

// Pieces for writing JSON without a document in memory.
namespace credence::formats {

/// A JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view text);

/// An exact number, or the string "NaN", "Inf" or "-Inf".
std::string jsonNumber(double value);

}  // namespace credence::formats
