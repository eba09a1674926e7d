#include "core/formats/tables/csv/csv_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/formats/tables/csv/body.h"
#include "core/formats/tables/csv/csv_text.h"
#include "core/formats/tables/csv/foreign_files.h"
#include "core/formats/tables/csv/summary_rows.h"

namespace credence::formats {
namespace {

using array::CellKind;
using array::Column;
using array::Spelling;
using namespace csv;

constexpr Marks anyPoint = surePoint | maybePoint;
constexpr Marks anyComma = sureComma | maybeComma;

/// The mark that is sure, or 0 if neither or both are.
char sureMark(Marks marks) {
  const Marks sure = marks & (surePoint | sureComma);
  if (sure == surePoint) return '.';
  return sure == sureComma ? ',' : '\0';
}

/// A column's decimal mark, by its own cells or else by the delimiter. Another column may hold anything, such
/// as dates or lists, so none has a say. 0 if a cell such as `1,234` is left in doubt.
char decimalMarkOf(Marks marks, char delimiter, bool isExact) {
  if (const char mark = sureMark(marks)) return mark;
  const char customary = delimiter == ';' ? ',' : '.';
  if ((marks & (surePoint | sureComma)) != 0 || (marks & (maybePoint | maybeComma)) == 0) return customary;
  // Beside 987, 1.234 is as likely a thousand, unless it stands between commas as programs print it.
  const bool mayGroup = (marks & bareWhole) != 0 && (delimiter != ',' || (marks & finalZero) != 0);
  return isExact || mayGroup || (marks & (customary == '.' ? anyComma : anyPoint)) != 0 ? '\0' : customary;
}

bool isListed(std::string_view cell, const CsvOptions& options) {
  if (options.missing.empty()) return isMissing(cell);
  return cell.empty() || std::ranges::find(options.missing, cell) != options.missing.end();
}

/// Whether the plain numbers of a column were read rightly, and their spelling is of no interest.
bool isSettled(const Column& column, Marks plain, char mark, const CsvOptions& options) {
  if (!column.codes.empty() && std::ranges::find(column.codes, 0U) == column.codes.end()) return true;
  if (mark == 0 || (plain & (mark == '.' ? anyComma : anyPoint)) != 0) return false;
  const bool losesSpelling = (plain & (anyPoint | anyComma | oddlySpelt)) != 0;
  return std::ranges::none_of(options.missing, isNumber) &&
         std::ranges::all_of(column.spellings, [&](const Spelling& spelling) {
           return isListed(spelling.text, options) || isPlaceholder(spelling.text) ||
                  (!losesSpelling && isCode(spelling.text));
         });
}

/// Settles what each spelling is.
void interpret(Column& column, char mark, const CsvOptions& options) {
  std::vector<double> values(column.spellings.size(), std::numeric_limits<double>::quiet_NaN());
  bool hasWords = false;
  bool hasNumbers = std::ranges::find(column.codes, 0U) != column.codes.end();
  for (std::size_t i = 0; i < values.size(); ++i) {
    Spelling& spelling = column.spellings[i];
    if (isListed(spelling.text, options)) {
      spelling.kind = CellKind::Missing;
    } else if (const auto value = readNumber(spelling.text, mark)) {
      spelling.kind = CellKind::Number;
      values[i] = *value;
      hasNumbers = true;
      column.holdsCodes = column.holdsCodes || isCode(spelling.text);
    } else {
      hasWords = hasWords || !isPlaceholder(spelling.text);
    }
  }
  if (hasNumbers && !hasWords && options.missing.empty()) {
    for (Spelling& spelling : column.spellings) {
      if (spelling.kind == CellKind::Text) spelling.kind = CellKind::Missing;
    }
  }
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (column.codes[row] != 0) column.numbers[row] = values[column.codes[row] - 1];
  }
}

std::string describeDoubt(const array::Table& table, const Column& column) {
  std::size_t row = 0;
  while (column.codes[row] == 0 || marksOf(column.text(row)) == 0) ++row;
  const std::string cell = column.text(row);
  const auto reading = [&cell](char mark) { return readNumber(cell, mark).value_or(0); };
  return fmt::format(
      "{}: \"{}\" may mean {} or {}, and no other cell of the column shows which. Choose the file's decimal "
      "mark, or save "
      "it with a decimal point and no thousands separator",
      table.placeOf(row, column), printable(cell), reading('.'), reading(','));
}

std::string nameOf(const Layout& layout, std::size_t column) {
  const std::string_view name = withoutFormulaGuard(layout.names[column]);
  return name.empty() ? fmt::format("V{}", column + 1) : std::string(name);
}

void nameColumns(array::Table& table, const Layout& layout) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    Column& column = table.columns[i];
    const bool isEmpty =
        std::ranges::all_of(column.spellings, &std::string::empty, &Spelling::text) &&
        (table.rowCount() == 0 || (!column.codes.empty() && std::ranges::min(column.codes) > 0));
    if (!layout.names[i].empty() || !isEmpty) column.name = nameOf(layout, i);
  }
}

/// `marks` are those of each column's cells, and a decimal mark of 0 is in doubt.
array::Table finish(Body body, const Layout& layout, const std::vector<Marks>& marks,
                    const std::vector<char>& decimalMarks, const CsvOptions& options) {
  const std::size_t width = body.table.columns.size();
  array::Table& table = body.table;
  nameColumns(table, layout);
  for (std::size_t i = 0; i < width; ++i) {
    Column& column = table.columns[i];
    const char mark = decimalMarks[i] == 0 ? '.' : decimalMarks[i];
    interpret(column, mark, options);
    if (decimalMarks[i] == 0) column.problem = describeDoubt(table, column);
    column.decimalMark = (marks[i] & (anyPoint | anyComma)) != 0 ? mark : '\0';
    column.showsMark = sureMark(marks[i]) == mark;
    column.isAsWritten = (body.marks[i] & (anyPoint | anyComma | oddlySpelt)) == 0;
  }
  table.hasHeader = layout.hasHeader;
  table.notes = layout.notes;
  if (settleSummaryRows(table, options.summaryRows)) {
    // With their captions gone, a column may be one of numbers, in which a dash is a missing value.
    for (std::size_t i = 0; i < width; ++i)
      interpret(table.columns[i], decimalMarks[i] == 0 ? '.' : decimalMarks[i], options);
  }
  std::erase_if(table.columns, [](const Column& column) { return column.name.empty(); });
  if (table.columns.size() == 1 && body.innerBlankRows > 0) {
    table.notes.push_back(fmt::format("{}: {} blank row{} left out; write NA for a missing value.",
                                      table.origin, body.innerBlankRows,
                                      body.innerBlankRows == 1 ? " was" : "s were"));
  }
  return std::move(table);
}

}  // namespace

array::Table readCsv(const std::filesystem::path& path, const CsvOptions& options, const WorkOptions& work) {
  refuseForeignTable(path);
  return parseCsv(readText(path), path.string(), options, work);
}

array::Table parseCsv(std::string_view text, std::string_view origin, const CsvOptions& options,
                      const WorkOptions& work, std::span<const std::string> exact) {
  const Layout layout = findLayout(text, origin, options.headerRow);
  std::vector<bool> asText(layout.names.size());
  Body body = readBody(layout, origin, asText, work);
  const std::size_t width = body.table.columns.size();

  std::vector<Marks> marks = body.marks;
  std::vector<char> decimalMarks(width, options.decimalMark);
  for (std::size_t i = 0; i < width; ++i) {
    const Column& column = body.table.columns[i];
    const bool isExact = !exact.empty() && std::ranges::count(exact, nameOf(layout, i)) > 0;
    for (const Spelling& spelling : column.spellings) marks[i] |= marksOf(spelling.text);
    if (options.decimalMark == 0) decimalMarks[i] = decimalMarkOf(marks[i], layout.delimiter, isExact);
    asText[i] = isExact || !isSettled(column, body.marks[i], decimalMarks[i], options);
  }
  if (std::ranges::count(asText, true) > 0) {
    body = {};
    body = readBody(layout, origin, asText, {work.threads, work.stop});
  }

  return finish(std::move(body), layout, marks, decimalMarks, options);
}

array::Table csv::interpretCells(Body body, const Layout& layout, const CsvOptions& options) {
  std::vector<Marks> marks;
  std::vector<char> decimalMarks;
  for (const Column& column : body.table.columns) {
    Marks& found = marks.emplace_back();
    for (const Spelling& spelling : column.spellings) found |= marksOf(spelling.text);
    decimalMarks.push_back(options.decimalMark != 0 ? options.decimalMark : decimalMarkOf(found, '\t', true));
  }
  return finish(std::move(body), layout, marks, decimalMarks, options);
}

}  // namespace credence::formats
