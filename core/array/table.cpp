#include "core/array/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/base/text/display.h"

namespace credence::array {

CellKind Column::kind(std::size_t row) const {
  return codes.empty() || codes[row] == 0 ? CellKind::Number : spellings[codes[row] - 1].kind;
}

bool Column::isAbsent(std::size_t row) const {
  if (!std::isnan(numbers[row])) return false;
  // Nan is also a name.
  return isMissing(row) || (isNumber(row) && text(row) != "Nan");
}

std::string Column::text(std::size_t row) const {
  return codes.empty() || codes[row] == 0 ? formatExact(numbers[row]) : spellings[codes[row] - 1].text;
}

std::optional<std::size_t> Column::firstText() const {
  const auto spelling = std::ranges::find(spellings, CellKind::Text, &Spelling::kind);
  if (spelling == spellings.end()) return std::nullopt;
  const auto code = static_cast<std::uint32_t>(spelling - spellings.begin() + 1);
  return static_cast<std::size_t>(std::ranges::find(codes, code) - codes.begin());
}

std::string Table::placeOf(std::size_t row, const Column& column) const {
  return fmt::format("{}: row {}, column \"{}\"", origin, rowNumbers[row], printable(column.name));
}

}  // namespace credence::array
