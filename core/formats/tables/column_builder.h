#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/table.h"
#include "core/formats/tables/csv/csv_reader.h"
#include "core/formats/tables/dictionary.h"

namespace credence::formats {

/// `2024-03-01`, with any time of day to the millisecond. Nothing outside the years 1 to 9999.
std::optional<std::string> isoDate(double daysSince1970);

/// What a statistical package calls the values of a variable.
struct ValueLabels {
  std::map<double, std::string> ofNumbers{};
  std::map<std::string, std::string, std::less<>> ofTexts{};
};

/// Makes a column, row by row, from cells whose file says what each is.
class ColumnBuilder {
public:
  /// What the options list as missing is so, beside NaN and empty text.
  explicit ColumnBuilder(const CsvOptions& options);

  void addNumber(double value);
  void addText(std::string_view text);
  void addMissing() { addText({}); }
  void addDate(double daysSince1970);

  [[nodiscard]] std::size_t size() const { return column_.numbers.size(); }
  /// Every spelling is still of the kind Text, for csv::interpretCells to judge.
  array::Column takeCells();
  /// Text stays text, but if all of it spells numbers it has their values too. A column whose values all have
  /// labels is of the type `whenLabelled`.
  array::Column take(const ValueLabels& labels = {},
                     array::ColumnType whenLabelled = array::ColumnType::Category);

private:
  const std::vector<std::string>* missing_;
  std::vector<double> missingNumbers_;
  Dictionary texts_;
  array::Column column_;
};

}  // namespace credence::formats
