#include <fmt/core.h>
#include <xlsxwriter.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/utf8.h"
#include "core/formats/arrays/storage/library.h"
#include "core/formats/tables/results/result_table.h"

#define XLSX(name) CREDENCE_IMPORT(XlsxWriter, name)

namespace credence::formats {
namespace {

class Writer {
public:
  explicit Writer(const ResultTable& table) : table_(table) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (book_ != nullptr) XLSX(lxw_workbook_free)(book_);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string write() {
    // The library writes only to a file, and no other user may see into or plant one in this folder.
    if (!std::filesystem::create_directory(folder_)) throw Error("cannot make a temporary folder");
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
    const std::filesystem::path file = folder_ / "table.xlsx";
    book_ = XLSX(workbook_new)(file.c_str());
    sheet_ = book_ == nullptr ? nullptr : XLSX(workbook_add_worksheet)(book_, "Table");
    if (sheet_ == nullptr) throw Error("cannot start a workbook");
    for (std::size_t column = 0; column < table_.columns.size(); ++column)
      writeColumn(static_cast<lxw_col_t>(column));
    const auto below = static_cast<lxw_row_t>(table_.rows.size() + 2);
    if (!table_.capNote.empty())
      check(XLSX(worksheet_write_string)(sheet_, below, 0, table_.capNote.c_str(), nullptr));
    XLSX(worksheet_freeze_panes)(sheet_, 1, 0);
    XLSX(worksheet_gridlines)(sheet_, LXW_HIDE_ALL_GRIDLINES);
    XLSX(worksheet_fit_to_pages)(sheet_, 1, 0);
    check(XLSX(workbook_close)(std::exchange(book_, nullptr)));
    return readBytes(file);
  }

private:
  static void check(lxw_error error) {
    if (error != LXW_NO_ERROR)
      throw Error(fmt::format("cannot write the workbook: {}", XLSX(lxw_strerror)(error)));
  }

  void writeColumn(lxw_col_t column) {
    const bool isLeft = table_.columns[column].kind == ResultColumn::Kind::Text;
    std::size_t width = 0;
    for (lxw_row_t row = 0; row <= table_.rows.size(); ++row) {
      const ResultCell cell =
          row == 0 ? textCell(table_.columns[column].heading) : table_.rows[row - 1][column];
      const bool isNumber = std::isfinite(cell.number) && cell.exact.empty();
      lxw_format* look = lookOf(isNumber ? patternOf(cell.shown) : "@", isLeft, row);
      // A spreadsheet may show a minus before a zero, and shows every digit left of the point.
      const bool isCoarse =
          cell.shown.find_first_of("123456789") == std::string::npos ||
          (cell.shown.ends_with('0') && cell.shown.find_first_of(".e") == std::string::npos);
      check(isNumber
                ? XLSX(worksheet_write_number)(
                      sheet_, row, column,
                      isCoarse ? parseDouble(cell.shown).value_or(cell.number) : cell.number, look)
                : XLSX(worksheet_write_string)(sheet_, row, column, repairUtf8(cell.shown).c_str(), look));
      width = std::max(width, countCharacters(cell.shown));
    }
    check(XLSX(worksheet_set_column)(sheet_, column, column,
                                     static_cast<double>(std::min<std::size_t>(width, 80) + 3), nullptr));
  }

  lxw_format* lookOf(const std::string& pattern, bool isLeft, lxw_row_t row) {
    const bool isRuled = row == 0 || row == table_.rows.size();
    lxw_format*& look = looks_[{pattern, isLeft, row == 0, isRuled}];
    if (look != nullptr) return look;
    look = XLSX(workbook_add_format)(book_);
    XLSX(format_set_num_format)(look, pattern.c_str());
    XLSX(format_set_align)(look, isLeft ? LXW_ALIGN_LEFT : LXW_ALIGN_RIGHT);
    if (isRuled) XLSX(format_set_bottom)(look, LXW_BORDER_THIN);
    if (row == 0) {
      XLSX(format_set_top)(look, LXW_BORDER_THIN);
      XLSX(format_set_bold)(look);
    }
    return look;
  }

  const ResultTable& table_;
  std::filesystem::path folder_ = hiddenBeside(std::filesystem::temp_directory_path() / "credence", "table");
  lxw_workbook* book_ = nullptr;
  lxw_worksheet* sheet_ = nullptr;
  std::map<std::tuple<std::string, bool, bool, bool>, lxw_format*> looks_;
};

}  // namespace

std::string toXlsx(const ResultTable& table) {
  if (table.rows.size() + 3 > LXW_ROW_MAX || table.columns.size() > LXW_COL_MAX)
    throw Error("the table is larger than a sheet can be. Save it as CSV");
  return Writer(table).write();
}

}  // namespace credence::formats
