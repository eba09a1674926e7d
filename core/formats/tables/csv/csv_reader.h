#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/table.h"
#include "core/base/parallel.h"

// Delimited text as people and their programs save it. docs/reference/data.md lists the forms.
namespace credence::formats {

/// What becomes of rows that look like means or totals of the others.
enum class SummaryRows : std::uint8_t { Automatic, LeaveOut, Keep };

/// What is otherwise worked out from the file.
struct CsvOptions {
  char decimalMark = 0;                ///< '.' or ','.
  std::size_t headerRow = 0;           ///< From 1.
  std::vector<std::string> missing{};  ///< If any are given, only these and empty cells are missing values.
  SummaryRows summaryRows = SummaryRows::Automatic;
  std::string sheet{};  ///< Of a workbook, or a data frame of an R workspace. Needed if several have data.

  bool operator==(const CsvOptions&) const = default;
};

/// Throws an Error that names the row for a file that is no table. What is wrong with only some cells is left
/// for whoever needs their column to report.
array::Table readCsv(const std::filesystem::path& path, const CsvOptions& options = {},
                     const WorkOptions& work = {});
/// `text` is as decodeText returns it. The columns named in `exact` hold codes or counts: they keep their
/// spelling, and the delimiter is no evidence of their decimal mark.
array::Table parseCsv(std::string_view text, std::string_view origin, const CsvOptions& options = {},
                      const WorkOptions& work = {}, std::span<const std::string> exact = {});

}  // namespace credence::formats
