#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace credence::array {

enum class CellKind : std::uint8_t { Number, Missing, Text };

/// What some cells of a column say, without outer spaces.
struct Spelling {
  std::string text;
  CellKind kind = CellKind::Text;
};

enum class ColumnType : std::uint8_t { Number, Category, Ordered, Date };

/// What a file or the user says of a column, beyond its cells. column_type.h works out the rest.
struct ColumnSettings {
  std::optional<ColumnType> type{};
  std::vector<std::string> levels{};  ///< In order. Some may not occur, and others may.
  std::string reference{};            ///< The level that the others are compared with.

  bool operator==(const ColumnSettings&) const = default;
};

struct Column {
  std::string name{};
  std::vector<double> numbers{};  ///< One for each row; NaN where the cell is missing or text.
  /// Each distinct cell that is not a number, in order of first appearance. A column that holds text keeps
  /// the spelling of its numbers here too, and a number with a value label is spelt as that label.
  std::vector<Spelling> spellings{};
  /// For each row, 1 + its position in `spellings`, or 0 for a number. Empty if there are no spellings.
  std::vector<std::uint32_t> codes{};
  /// Set, as a whole message, if the numbers can be read in two ways. Report it if the column is needed.
  std::string problem{};
  char decimalMark = 0;     ///< The one that its numbers were read with, if any has a point or a comma.
  bool showsMark = false;   ///< Its own cells leave no doubt of that mark.
  bool isAsWritten = true;  ///< `text` gives each cell as the file has it, so that 1.10 is not 1.1.
  bool holdsCodes = false;  ///< Digits that a number would not keep: 007, or more than a double holds.
  ColumnSettings settings{};
  std::string description{};  ///< The variable's label in SPSS, Stata or SAS.

  [[nodiscard]] CellKind kind(std::size_t row) const;
  /// True of NaN and Inf too.
  [[nodiscard]] bool isNumber(std::size_t row) const { return kind(row) == CellKind::Number; }
  [[nodiscard]] bool isMissing(std::size_t row) const { return kind(row) == CellKind::Missing; }
  /// Missing, or NaN, which is how many programs write a missing value.
  [[nodiscard]] bool isAbsent(std::size_t row) const;
  [[nodiscard]] std::string text(std::size_t row) const;
  /// The first row that holds neither a number nor a missing value.
  [[nodiscard]] std::optional<std::size_t> firstText() const;
};

/// Named columns of equal length, in memory.
struct Table {
  std::string origin{};  ///< The file it came from, for messages.
  std::vector<Column> columns{};
  /// What a spreadsheet calls each row: from 1, counting the header, titles and blank rows.
  std::vector<std::uint32_t> rowNumbers{};
  bool hasHeader = true;  ///< Without one, the columns are called V1, V2 and so on.
  /// Whole sentences on what was left out or assumed, for the user to see.
  std::vector<std::string> notes{};
  /// Set, as a whole message, if some rows may be summaries of the others. They are still in the table.
  std::string doubt{};
  std::string sheet{};                ///< Of a workbook, or the name of a data frame in an R workspace.
  std::vector<std::string> sheets{};  ///< All those of its file that have data.

  [[nodiscard]] std::size_t rowCount() const { return rowNumbers.size(); }
  /// `radon.csv: row 7, column "county"`.
  [[nodiscard]] std::string placeOf(std::size_t row, const Column& column) const;
};

}  // namespace credence::array
