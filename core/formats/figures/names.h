#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace credence::formats {

/// What a model's quantities, levels and columns are called in print.
struct Names {
  std::map<std::string, std::string, std::less<>> given{};

  /// The name given to the whole label, or else the label with its variable and each index renamed.
  [[nodiscard]] std::string of(std::string_view label) const;
  /// Takes `LABEL=TEXT`, whose label may have an equals sign inside brackets. Throws Error.
  void assign(std::string_view assignment);

  bool operator==(const Names&) const = default;
};

/// None if there is no such file. Throws Error if it is damaged, or of a later version.
Names readNames(const std::filesystem::path& file);
/// Throws Error, and changes nothing, if what it would replace cannot be read.
void keepNames(const std::filesystem::path& file, const Names& names);

}  // namespace credence::formats
