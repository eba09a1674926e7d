#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "core/array/table.h"

// What the user has said of a table's columns. It is kept beside the table, which is never changed.
namespace credence::formats {

/// By the sheet, which is empty for a file that has none, and the column's name.
using TableSettings = std::map<std::pair<std::string, std::string>, array::ColumnSettings>;

/// `NAME.xlsx.columns.json` for `NAME.xlsx`.
std::filesystem::path settingsFileOf(const std::filesystem::path& table);
inline constexpr std::string_view settingsEnding = ".columns.json";

/// Empty if none are kept. Throws Error.
TableSettings readTableSettings(const std::filesystem::path& table);
/// Drops those that say nothing, and the file if none is left.
void writeTableSettings(const std::filesystem::path& table, const TableSettings& settings);

/// They override what the file says. As a Number, a date counts the days since 1970, TRUE and FALSE are 1 and
/// 0, and other text is missing, with a note.
void applySettings(const TableSettings& settings, array::Table& table);

}  // namespace credence::formats
