#include "core/formats/tables/workbook/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/tables/column_builder.h"
#include "core/formats/tables/csv/body.h"
#include "core/formats/tables/table_file.h"

namespace credence::formats::workbook {
namespace {

using Row = std::span<const Cell>;

std::vector<Row> rowsOf(const Sheet& sheet) {
  std::vector<Row> rows;
  for (auto first = sheet.cells.begin(); first != sheet.cells.end();) {
    const auto last =
        std::find_if(first, sheet.cells.end(), [first](const Cell& cell) { return cell.row != first->row; });
    rows.emplace_back(std::exchange(first, last), last);
  }
  return rows;
}

/// Unlike a few lines of notes.
bool hasData(const Workbook& book, const Sheet& sheet) {
  constexpr std::size_t mostNotes = 30;
  const std::vector<Row> rows = rowsOf(sheet);
  const auto isNumber = [&book](const Cell& cell) {
    return cell.text == 0 || csv::isNumber(book.texts.texts()[cell.text - 1]);
  };
  return rows.size() > mostNotes || std::ranges::count_if(rows, [](Row row) { return row.size() > 1; }) > 1 ||
         (rows.size() > 1 && std::ranges::any_of(sheet.cells, isNumber));
}

const Sheet& choose(const Workbook& book, std::string_view origin, std::string_view chosen,
                    const std::vector<std::string>& offered) {
  std::vector<std::string> names;
  for (const Sheet& sheet : book.sheets) {
    if (chosen.empty() ? hasData(book, sheet) : sheet.name == chosen) names.push_back(sheet.name);
  }
  if (names.empty() && chosen.empty()) names = offered;
  if (names.size() == 1) return *std::ranges::find(book.sheets, names.front(), &Sheet::name);
  if (offered.empty()) throw Error(fmt::format("{}: the workbook is empty; expected a table", origin));
  throw SheetNeeded(origin, chosen, names.empty() ? offered : names);
}

/// A sheet without its empty rows and columns.
class Grid {
public:
  Grid(const Workbook& book, const Sheet& sheet) : texts_(book.texts.texts()), rows_(rowsOf(sheet)) {
    for (const Cell& cell : sheet.cells) places_[cell.column] = 1;
    for (std::size_t& place : places_) place = place == 0 ? 0 : width_++;
  }

  array::Table read(const std::string& origin, const CsvOptions& options) const {
    checkCellCount(rows_.size(), width_, origin);
    const std::string text = sketch(options.headerRow);
    const csv::Layout layout = csv::findLayout(text, origin, options.headerRow, width_ > 1 ? '\t' : '\n');
    const auto lastRow =
        static_cast<std::size_t>(std::count(text.data(), layout.body.data() + layout.body.size(), '\n'));
    csv::Body body{{.origin = origin}, std::vector<csv::Marks>(width_)};
    std::vector<ColumnBuilder> columns;
    for (std::size_t i = 0; i < width_; ++i) columns.emplace_back(options);
    std::set<std::size_t> times;
    std::vector<std::uint32_t>& numbers = body.table.rowNumbers;
    for (const Row row : rows_) {
      if (row.front().row < layout.firstRow || row.front().row > lastRow) continue;
      numbers.push_back(row.front().row);
      for (const Cell& cell : row) {
        ColumnBuilder& column = columns[places_[cell.column]];
        cell.text == 0 ? column.addNumber(cell.number) : column.addText(texts_[cell.text - 1]);
        if (cell.isTime) times.insert(places_[cell.column]);
      }
      for (ColumnBuilder& column : columns) {
        if (column.size() < numbers.size()) column.addMissing();
      }
    }
    if (!numbers.empty()) body.innerBlankRows = numbers.back() - numbers.front() + 1 - numbers.size();
    for (ColumnBuilder& column : columns) body.table.columns.push_back(column.takeCells());
    array::Table table = csv::interpretCells(std::move(body), layout, options);
    for (const std::size_t column : times) {
      table.notes.push_back(
          fmt::format("{}: the times in column \"{}\" are read as they are stored, in days.", origin,
                      printable(layout.names[column])));
    }
    return table;
  }

private:
  /// The first and last rows as text with tabs, which is all that findLayout looks at. The rest are blank.
  [[nodiscard]] std::string sketch(std::size_t fromRow) const {
    constexpr std::size_t headRows = 2200;
    constexpr std::size_t headBytes = 1U << 18U;
    constexpr std::size_t tailRows = 22;
    std::string text;
    std::size_t line = 1;
    std::size_t count = 0;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const bool isHead = count < tailRows || (count < headRows && bytes < headBytes);
      if (rows_[i].front().row < fromRow || (!isHead && i + tailRows < rows_.size())) continue;
      const std::string spelt = spell(rows_[i]);
      text.append(rows_[i].front().row - line, '\n').append(spelt) += '\n';
      line = rows_[i].front().row + 1;
      bytes += spelt.size();
      ++count;
    }
    return text;
  }

  [[nodiscard]] std::string spell(Row row) const {
    constexpr std::size_t mostBytes = 1000;
    std::string line;
    std::size_t place = 0;
    for (const Cell& cell : row) {
      line.append(places_[cell.column] - place, '\t');
      place = places_[cell.column];
      const std::string text =
          cell.text == 0 ? formatExact(cell.number) : std::string(texts_[cell.text - 1].substr(0, mostBytes));
      const std::string_view quote = text.find('"') == std::string::npos ? "" : "\"";
      line += quote;
      for (const char c : text) line.append(c == '"' ? 2 : 1, c == '\t' || c == '\n' || c == '\r' ? ' ' : c);
      line += quote;
    }
    return line.append(width_ - 1 - place, '\t');
  }

  const std::vector<std::string_view>& texts_;
  std::vector<Row> rows_;
  std::vector<std::size_t> places_ = std::vector<std::size_t>(mostColumns + 1);
  std::size_t width_ = 0;
};

void markUncalculated(array::Table& table) {
  for (array::Column& column : table.columns) {
    const auto found = std::ranges::find(column.spellings, uncalculated, &array::Spelling::text);
    if (found == column.spellings.end()) continue;
    const auto cell =
        std::ranges::find(column.codes, static_cast<std::uint32_t>(found - column.spellings.begin() + 1));
    column.problem = table.placeOf(static_cast<std::size_t>(cell - column.codes.begin()), column) +
                     " holds a formula with no stored value. Open the workbook in a spreadsheet, recalculate "
                     "it and save it";
  }
}

}  // namespace

std::uint32_t Workbook::codeOf(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  // Text that was pasted from the web has no-break spaces, which no one can tell from others in a sheet.
  std::string plain(text);
  for (std::size_t at = 0; (at = plain.find("\u00A0", at)) != std::string::npos;)
    plain.erase(at, 1)[at] = ' ';
  return texts.codeOf(plain);
}

array::Table tableOf(const Workbook& book, const std::string& origin, const CsvOptions& options) {
  std::vector<std::string> offered;
  for (const Sheet& sheet : book.sheets) {
    if (!sheet.cells.empty() || (!options.sheet.empty() && !sheet.isHidden)) offered.push_back(sheet.name);
  }
  const Sheet& sheet = choose(book, origin, options.sheet, offered);
  const std::string place = options.sheet.empty() || offered.size() == 1
                                ? origin
                                : fmt::format("{}, sheet \"{}\"", origin, printable(sheet.name));
  if (sheet.cells.empty()) throw Error(fmt::format("{}: the sheet is empty; expected a table", place));
  array::Table table = Grid(book, sheet).read(place, options);
  markUncalculated(table);
  table.sheet = sheet.name;
  table.sheets = std::move(offered);
  return table;
}

}  // namespace credence::formats::workbook
