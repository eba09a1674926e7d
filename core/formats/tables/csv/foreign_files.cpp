#include "core/formats/tables/csv/foreign_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <tuple>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform/file.h"
#include "core/formats/arrays/storage/zip.h"
#include "core/formats/tables/table_file.h"

namespace credence::formats {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view start;
  std::string_view within;  ///< Must also occur near either end, where a zip file lists its members.
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view saveAsXlsx =
    "Open it in your spreadsheet, choose File > Save As, and save it as .xlsx or CSV, with no password";
constexpr std::string_view exportAsCsv = "Export it from that program as CSV";
constexpr std::string_view pickle = "a Python pickle";
constexpr std::string_view fromPython =
    "Loading one can run code. Save a table with to_csv, an array with numpy.save, or a trace with ArviZ's "
    "to_netcdf";
constexpr std::string_view classicNetcdf = "a classic NetCDF-3 file";
constexpr std::string_view saveAsNetcdf = "Save it as NetCDF-4, as ArviZ's to_netcdf does";

constexpr std::array foreignFormats{
    ForeignFormat{"PK\3\4", "xl/workbook.bin", "a binary Excel workbook", saveAsXlsx},
    ForeignFormat{"PK\3\4", "Index/Document.iwa", "a Numbers workbook", exportAsCsv},
    ForeignFormat{"\xD0\xCF\x11\xE0", "", "an old Excel workbook, or one with a password", saveAsXlsx},
    ForeignFormat{"PAR1\x15", "", "a Parquet file",
                  R"(Save it as CSV: pandas.read_parquet(FILE).to_csv("data.csv") in Python, or )"
                  R"(write.csv(arrow::read_parquet(FILE), "data.csv") in R)"},
    ForeignFormat{"ARROW1\0"sv, "", "an Arrow (Feather) file",
                  R"(Save it as CSV: pandas.read_feather(FILE).to_csv("data.csv") in Python)"},
    ForeignFormat{"MATLAB 5.0 MAT-file", "", "a MATLAB file", exportAsCsv},
    ForeignFormat{"SQLite format 3\0"sv, "", "an SQLite database", "Export the table as CSV"},
    ForeignFormat{"\x1F\x8B", "", "a compressed file", "Unpack it first"},
    ForeignFormat{"RDA", "\nA\n", "an R workspace saved as text", "Save it again without ascii = TRUE"},
    ForeignFormat{"\x80\x02", "", pickle, fromPython},
    ForeignFormat{"\x80\x03", "", pickle, fromPython},
    ForeignFormat{"\x80\x04", "", pickle, fromPython},
    ForeignFormat{"\x80\x05", "", pickle, fromPython},
    ForeignFormat{"CDF\x01", "", classicNetcdf, saveAsNetcdf},
    ForeignFormat{"CDF\x02", "", classicNetcdf, saveAsNetcdf},
    ForeignFormat{"CDF\x05", "", classicNetcdf, saveAsNetcdf},
};

std::string readEnds(const std::filesystem::path& path) {
  constexpr std::uint64_t reach = 16384;
  const platform::File file(path, platform::File::Mode::Read);
  const std::size_t length = std::min(file.size(), reach);
  std::string ends(2 * length, '\0');
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(ends));
  file.readAt(0, bytes.first(length));
  file.readAt(file.size() - length, bytes.last(length));
  return ends;
}

}  // namespace

void refuseForeignTable(const std::filesystem::path& path) {
  if (!isFile(path)) return;
  if (detectTableFormat(path))
    throw Error(
        fmt::format("{} is a table of data, and neither a trace nor a file of arrays", path.string()));
  const std::string ends = readEnds(path);
  if (ends.starts_with("PK\3\4")) std::ignore = ZipArchive(path);  // Says if it is damaged.
  for (const ForeignFormat& format : foreignFormats) {
    if (!ends.starts_with(format.start) || ends.find(format.within) == std::string::npos) continue;
    throw Error(
        fmt::format("{} is {}, which Credence does not read. {}", path.string(), format.what, format.advice));
  }
}

}  // namespace credence::formats
