#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace credence::testing {

/// One of our parsers, with what first uses its result. For any bytes it must return or throw an Error.
struct Parser {
  std::string_view name;
  /// `scratch` is an empty folder, for the parsers that read files.
  void (*read)(std::string_view bytes, const std::filesystem::path& scratch);
};

/// Shared by the fuzzer and by the test that replays what it found.
std::span<const Parser> parsers();

}  // namespace credence::testing
