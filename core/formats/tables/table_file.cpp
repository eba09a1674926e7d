#include "core/formats/tables/table_file.h"

#include <fmt/core.h>

#include <array>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formats/arrays/storage/zip.h"
#include "core/formats/tables/statistical/packages.h"
#include "core/formats/tables/statistical/r_objects.h"
#include "core/formats/tables/workbook/sheet.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

std::optional<TableFormat> workbookFormat(const fs::path& path) {
  const ZipArchive zip(path);
  if (zip.member("xl/workbook.xml")) return TableFormat::Xlsx;
  const Bytes type = zip.member("mimetype");
  if (type && type->readText(0, 100).starts_with("application/vnd.oasis.opendocument.spreadsheet"))
    return TableFormat::Ods;
  return std::nullopt;
}

/// Before Stata 13 a file began with its version, its byte order and a 1.
bool isOldStata(std::string_view start) {
  return start.size() > 4 && start[0] >= 104 && start[0] <= 115 && (start[1] == 1 || start[1] == 2) &&
         start[2] == 1;
}

std::optional<TableFormat> detect(const fs::path& path) {
  std::string start = fileBytes(path)->readText(0, 256);
  if (start.starts_with("PK\3\4")) return workbookFormat(path);
  if (start.starts_with("$FL2@(#)") || start.starts_with("$FL3@(#)")) return TableFormat::Spss;
  if (start.find("ASCII SPSS PORT FILE") == 40 || start.starts_with("ASCII SPSS PORT FILE"))
    return TableFormat::SpssPortable;
  if (start.starts_with("<stata_dta>") || isOldStata(start)) return TableFormat::Stata;
  if (start.find("\xC2\xEA\x81\x60\xB3\x14\x11\xCF") == 12) return TableFormat::Sas;
  if (start.starts_with("HEADER RECORD*******LIB")) return TableFormat::SasTransport;
  for (const std::string_view packed : {"\x1F\x8B"sv, "BZh"sv, "\xFD\x37zXZ"sv, "\x28\xB5\x2F\xFD"sv}) {
    if (!start.starts_with(packed)) continue;
    start = r::unpackedStart(path);
    break;
  }
  if (start.starts_with("RDX2\n") || start.starts_with("RDX3\n")) return TableFormat::RWorkspace;
  return start.starts_with("X\n\0\0"sv) ? std::optional(TableFormat::RObject) : std::nullopt;
}

std::string describeChoice(std::string_view origin, std::string_view chosen,
                           const std::vector<std::string>& sheets) {
  const std::string names = printable(join(sheets, "\", \""), 400);
  if (!chosen.empty())
    return fmt::format(R"({} has no sheet "{}"; it has "{}")", origin, printable(chosen), names);
  return fmt::format(R"({} has {} tables: "{}". Choose one, with --sheet or as its "sheet" in bindings)",
                     origin, sheets.size(), names);
}

}  // namespace

std::span<const std::string_view> tableFileEndings() {
  static constexpr std::array endings{".xlsx"sv, ".xlsm"sv,     ".ods"sv, ".sav"sv, ".zsav"sv,  ".por"sv,
                                      ".dta"sv,  ".sas7bdat"sv, ".xpt"sv, ".rds"sv, ".rdata"sv, ".rda"sv};
  return endings;
}

std::optional<TableFormat> detectTableFormat(const fs::path& path) {
  try {
    return isFile(path) ? detect(path) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool mayHoldSheets(const fs::path& path) {
  const std::optional<TableFormat> format = detectTableFormat(path);
  return format == TableFormat::Xlsx || format == TableFormat::Ods || format == TableFormat::RWorkspace;
}

array::Table readTableFile(const fs::path& path, TableFormat format, const std::string& origin,
                           const CsvOptions& options, const WorkOptions& work) {
  if (format == TableFormat::Xlsx || format == TableFormat::Ods) {
    workbook::Archive archive(path, origin, work.stop);
    const auto read = format == TableFormat::Xlsx ? workbook::readXlsx : workbook::readOds;
    return workbook::tableOf(read(archive, options.sheet), origin, options);
  }
  const bool isR = format == TableFormat::RObject || format == TableFormat::RWorkspace;
  array::Table table = isR ? r::readFrame(path, origin, options, work.stop)
                           : readPackageFile(path, format, origin, options, work.stop);
  if (table.columns.empty()) throw Error(fmt::format("{} has no columns", origin));
  for (std::uint32_t row = 1; row <= table.columns.front().numbers.size(); ++row)
    table.rowNumbers.push_back(row);
  return table;
}

SheetNeeded::SheetNeeded(std::string_view origin, std::string_view chosen,
                         std::vector<std::string> candidates)
    : Error(describeChoice(origin, chosen, candidates)), sheets(std::move(candidates)) {}

void checkUnpackedBytes(std::uint64_t bytes, std::string_view origin) {
  if (bytes <= mostUnpackedBytes) return;
  throw Error(fmt::format("{} unpacks to more than the limit of {} GiB. Save the table by itself, or as CSV",
                          origin, mostUnpackedBytes >> 30U));
}

void checkCellCount(std::uint64_t rows, std::uint64_t columns, std::string_view origin) {
  if (columns == 0 || rows <= mostTableCells / columns) return;
  throw Error(
      fmt::format("{} has more than the limit of {} million cells. Save fewer columns, or save it as CSV",
                  origin, mostTableCells / 1'000'000));
}

}  // namespace credence::formats
