#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/formats/tables/csv/csv_reader.h"

// Tables that are not text: workbooks, and the files of statistical packages. docs/reference/data.md says
// what is kept of each.
namespace credence::formats {

enum class TableFormat : std::uint8_t {
  Xlsx,
  Ods,
  Spss,
  SpssPortable,
  Stata,
  Sas,
  SasTransport,
  RObject,
  RWorkspace
};

inline constexpr std::uint64_t mostUnpackedBytes = std::uint64_t{1} << 30U;
inline constexpr std::uint64_t mostTableCells = 50'000'000;

/// With their dots and in lower case, for dialogs. What a file is depends on its content alone.
std::span<const std::string_view> tableFileEndings();

/// Nothing for text, for any other file and for what is not a plain file.
std::optional<TableFormat> detectTableFormat(const std::filesystem::path& path);
/// Whether it is a workbook or an R workspace.
bool mayHoldSheets(const std::filesystem::path& path);

/// Throws Error, or SheetNeeded.
array::Table readTableFile(const std::filesystem::path& path, TableFormat format, const std::string& origin,
                           const CsvOptions& options = {}, const WorkOptions& work = {});

/// Several sheets have data and none was chosen, or the chosen one is not there.
class SheetNeeded : public Error {
public:
  SheetNeeded(std::string_view origin, std::string_view chosen, std::vector<std::string> candidates);

  std::vector<std::string> sheets;
};

/// Both throw an Error that states the limit if it is passed.
void checkUnpackedBytes(std::uint64_t bytes, std::string_view origin);
void checkCellCount(std::uint64_t rows, std::uint64_t columns, std::string_view origin);

}  // namespace credence::formats
