// OpenDocument spreadsheets, after OpenDocument 1.3, part 3, section 9.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/array/column_type.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/tables/column_builder.h"
#include "core/formats/tables/table_file.h"
#include "core/formats/tables/workbook/sheet.h"

namespace credence::formats::workbook {
namespace {

/// Of `PT14H30M00S` or `-P1DT2H`.
std::optional<double> daysOfDuration(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  double seconds = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of("-PT", at)) != std::string_view::npos; ++at) {
    const std::size_t unit = text.find_first_of("DHMS", at);
    const std::optional<double> count = parseDouble(text.substr(at, unit - at));
    if (unit == std::string_view::npos || !count) return std::nullopt;
    seconds += *count * (text[unit] == 'D' ? 86400 : text[unit] == 'H' ? 3600 : text[unit] == 'M' ? 60 : 1);
    at = unit;
  }
  return sign * seconds / 86400;
}

std::uint64_t countOf(std::string_view repeats) {
  return static_cast<std::uint64_t>(std::clamp<std::int64_t>(parseInteger(repeats).value_or(1), 1, mostRows));
}

class ContentReader final : public XmlHandler {
public:
  ContentReader(const Archive& archive, std::string_view chosen) : archive_(archive), chosen_(chosen) {}

  void start(const Element& element) override {
    const std::string_view name = element.name;
    if (skipped_ > 0) {
      ++skipped_;
    } else if (isInCell_) {
      startInCell(element);
    } else if (name == "style") {
      style_ = element["name"];
    } else if (name == "table-properties" && element["display"] == "false") {
      hiddenStyles_.insert(style_);
    } else if (name == "table") {
      book.sheets.push_back({std::string(element["name"]), hiddenStyles_.contains(element["style-name"])});
      skipped_ = book.sheets.back().isWanted(chosen_) ? 0 : 1;
      row_ = 1;
    } else if (name == "shapes" || name == "dde-links" || name == "tracked-changes") {
      skipped_ = 1;
    } else if (name == "table-row") {
      rowRepeats_ = countOf(element["number-rows-repeated"]);
      column_ = 1;
    } else if (name == "table-cell" || name == "covered-table-cell") {
      startCell(element);
    }
  }

  void end(std::string_view name) override {
    if (skipped_ > 0) {
      --skipped_;
    } else if (name == "p" || name == "h") {
      text("\n");
      isInParagraph_ = false;
    } else if (isInCell_ && (name == "table-cell" || name == "covered-table-cell")) {
      endCell();
    } else if (name == "table-row" && !book.sheets.empty()) {
      endRow();
    }
  }

  void text(std::string_view piece) override {
    if (skipped_ == 0 && isInParagraph_) shown_ += piece;
  }

  Workbook book;

private:
  /// Comments and drawings have paragraphs too, which are no part of the value.
  void startInCell(const Element& element) {
    constexpr std::uint64_t mostSpaces = 100;
    const std::string_view name = element.name;
    if (name == "p" || name == "h") {
      isInParagraph_ = true;
    } else if (!isInParagraph_ || name == "annotation") {
      skipped_ = 1;
    } else if (name == "s") {
      shown_.append(std::min(countOf(element["c"]), mostSpaces), ' ');
    } else if (name == "tab" || name == "line-break") {
      shown_ += name == "tab" ? '\t' : '\n';
    }
  }

  void startCell(const Element& element) {
    isInCell_ = true;
    columnRepeats_ = countOf(element["number-columns-repeated"]);
    shown_.clear();
    cell_ = {};
    // LibreOffice adds a type of its own, by which an error differs from its stored 0.
    const bool isError = std::ranges::any_of(element.attributes, [](const Element::Attribute& each) {
      return each.name == "value-type" && each.value == "error";
    });
    const std::string_view type = isError ? "string" : element["value-type"];
    isNumber_ = type == "float" || type == "percentage" || type == "currency" || type == "time";
    lacksValue_ = type.empty() && !element["formula"].empty();
    if (isNumber_) {
      cell_.isTime = type == "time";
      const std::string_view stored = element[cell_.isTime ? "time-value" : "value"];
      const std::optional<double> number = cell_.isTime ? daysOfDuration(stored) : parseDouble(stored);
      if (!number)
        archive_.fail(fmt::format("\"{}\" in row {} is stored as a number", printable(stored), row_));
      cell_.number = *number;
    } else if (type == "date") {
      const std::string stored(element["date-value"]);
      cell_.text = book.codeOf(isoDate(array::daysOfIsoDate(stored).value_or(HUGE_VAL)).value_or(stored));
    } else if (type == "boolean") {
      const std::string_view stored = element["boolean-value"];
      cell_.text = book.codeOf(stored == "true" || stored == "1" ? "TRUE" : "FALSE");
    } else {
      cell_.text = book.codeOf(element["string-value"]);
    }
  }

  void endCell() {
    isInCell_ = false;
    if (!isNumber_ && cell_.text == 0) cell_.text = book.codeOf(shown_);
    if (lacksValue_ && shown_.empty()) cell_.text = book.codeOf(uncalculated);
    const std::uint64_t first = std::exchange(column_, column_ + columnRepeats_);
    if (!isNumber_ && cell_.text == 0) return;
    if (column_ - 1 > mostColumns) archive_.fail(fmt::format("row {} is wider than a sheet can be", row_));
    for (cell_.column = static_cast<std::uint32_t>(first); cell_.column < column_; ++cell_.column)
      rowCells_.push_back(cell_);
  }

  void endRow() {
    const std::uint64_t first = std::exchange(row_, row_ + rowRepeats_);
    if (rowCells_.empty()) return;
    checkCellCount(cellCount_ += rowRepeats_ * rowCells_.size(), 1, archive_.origin());
    std::vector<Cell>& cells = book.sheets.back().cells;
    const auto overlaps = [](const Cell& a, const Cell& b) { return a.column >= b.column; };
    if (row_ - 1 > mostRows || std::ranges::adjacent_find(rowCells_, overlaps) != rowCells_.end())
      archive_.fail(fmt::format("row {} does not fit in a sheet", first));
    for (auto row = static_cast<std::uint32_t>(first); row < row_; ++row) {
      for (const Cell& cell : rowCells_) cells.emplace_back(cell).row = row;
    }
    rowCells_.clear();
  }

  const Archive& archive_;
  std::string_view chosen_;
  std::string style_;
  std::set<std::string, std::less<>> hiddenStyles_;
  std::size_t skipped_ = 0;  ///< The depth inside an element that is of no interest.
  std::uint64_t row_ = 1;
  std::uint64_t column_ = 1;
  std::uint64_t rowRepeats_ = 1;
  std::uint64_t columnRepeats_ = 1;
  std::uint64_t cellCount_ = 0;
  std::vector<Cell> rowCells_;
  Cell cell_;
  std::string shown_;
  bool isInCell_ = false;
  bool isInParagraph_ = false;
  bool isNumber_ = false;
  bool lacksValue_ = false;
};

}  // namespace

Workbook readOds(Archive& archive, std::string_view chosen) {
  ContentReader reader(archive, chosen);
  archive.parse("content.xml", reader);
  return std::move(reader.book);
}

}  // namespace credence::formats::workbook
