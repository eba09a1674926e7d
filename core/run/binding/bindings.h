#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/tables/csv/csv_reader.h"

// What a user has said about where a program's data comes from. docs/reference/data.md describes the
// file that keeps it.
namespace credence::run {

/// What the positions along an axis are called, by the axis's size as the program writes it: `J`.
using Labels = std::map<std::string, std::vector<std::string>, std::less<>>;

/// The number that each text of a column stands for.
using TextValues = std::map<std::string, double, std::less<>>;

struct BoundFile {
  std::filesystem::path path{};
  formats::CsvOptions csv{};
  std::string encoding{};  ///< As iconv names it; empty for it to be detected.
  /// The columns that tie its rows to another table's; none for them to pair up by position.
  std::optional<std::vector<std::string>> key{};

  bool operator==(const BoundFile&) const = default;
};

/// How one variable differs from what its name alone would give.
struct VariableChoice {
  std::vector<std::string> from{};  ///< Columns of one table, or one entry or dataset.
  std::filesystem::path file{};     ///< Where to look; empty for every file.
  std::string value{};              ///< A number or an array in JSON, in place of a source.
  bool intercept = false;           ///< A column of ones before those in `from`.
  bool standardize = false;
  bool indices = false;  ///< Every distinct cell is a label, numbers too.
  TextValues values{};

  bool operator==(const VariableChoice&) const = default;
};

struct Bindings {
  std::vector<BoundFile> files{};
  std::map<std::string, VariableChoice, std::less<>> variables{};
  Labels labels{};  ///< In a chosen order. The name of a variable that points into no size is a key too.
  bool dropIncompleteRows = false;

  /// Whatever `later` says overrides this. A file is listed once for each of its sheets.
  void merge(const Bindings& later);
  bool operator==(const Bindings&) const = default;
};

/// `NAME.bindings.json` beside `NAME.stan`.
std::filesystem::path bindingsFileOf(const std::filesystem::path& program);

inline constexpr std::size_t bindingsVersion = 3;
enum class JsonLayout : std::uint8_t { Indented, OneLine };

bool looksLikeBindings(std::string_view text);
/// Paths in the text are relative to `file`. Throws an Error with line and column.
Bindings parseBindings(std::string_view text, const std::filesystem::path& file);
std::string formatBindings(const Bindings& bindings, const std::filesystem::path& file,
                           JsonLayout layout = JsonLayout::Indented);

}  // namespace credence::run
