#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/tables/csv/csv_reader.h"
#include "core/formats/tables/dictionary.h"
#include "core/formats/tables/workbook/archive.h"

// The cells of a workbook, read with liborcus's XML parser. Its own import is not used, because it silently
// drops cells: see docs/architecture.md.
namespace credence::formats::workbook {

inline constexpr std::uint32_t mostRows = 1U << 24U;
inline constexpr std::uint32_t mostColumns = 1U << 14U;

/// Stands for a formula whose value was never worked out, as in a file that a script wrote.
inline constexpr std::string_view uncalculated = "#UNCALCULATED!";

struct Cell {
  std::uint32_t row = 0;  ///< From 1, as is the column.
  std::uint32_t column = 0;
  std::uint32_t text = 0;  ///< Its code among the workbook's texts, or 0 for a number.
  bool isTime = false;     ///< A time of day or a duration, whose number is in days.
  double number = 0;
};

struct Sheet {
  std::string name{};
  bool isHidden = false;
  std::vector<Cell> cells{};  ///< Those that are not empty, row by row.

  [[nodiscard]] bool isWanted(std::string_view chosen) const {
    return chosen.empty() ? !isHidden : name == chosen;
  }
};

struct Workbook {
  std::vector<Sheet> sheets{};
  Dictionary texts{};

  /// Without outer spaces. 0 if nothing is left.
  std::uint32_t codeOf(std::string_view text);
};

/// Only the `chosen` sheet has its cells read, or if that is empty, all that are not hidden.
Workbook readXlsx(Archive& archive, std::string_view chosen);
Workbook readOds(Archive& archive, std::string_view chosen);

/// The table of the chosen sheet, or of the only one with data, found in it as in a CSV file.
array::Table tableOf(const Workbook& book, const std::string& origin, const CsvOptions& options);

}  // namespace credence::formats::workbook
