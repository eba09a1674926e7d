#include "core/array/column_type.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "core/base/numbers.h"
#include "core/base/text/utf8.h"

namespace credence::array {
namespace {

/// Punctuation, digits and then letters, with accents and then case deciding only ties. The same in every
/// locale.
std::u32string dictionaryKey(std::string_view text) {
  constexpr std::u32string_view marks = U"\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
  constexpr std::u32string_view latin = U"aaaaaaaceeeeiiiidnooooo~ouuuuyzsaaaaaaaceeeeiiiidnooooo~ouuuuyzy";
  std::u32string letters;
  std::u32string accents;
  std::u32string cases;
  for (const char32_t c : toUtf32(text)) {
    const bool isAccented = c >= 0xC0 && c <= 0xFF;
    const bool isCapital = (c >= 'A' && c <= 'Z') || (c >= 0xC0 && c < 0xDF);
    const char32_t small = isCapital ? c + 0x20 : c;
    const char32_t plain = isAccented ? latin[c - 0xC0] : small;
    const std::size_t mark = marks.find(plain);
    letters += mark == std::u32string_view::npos ? plain : static_cast<char32_t>(mark + 1);
    accents += isAccented ? small : U'0';
    cases += isCapital ? U'1' : U'0';
  }
  return letters + U'\0' + accents + cases;
}

/// In order of first appearance. `firstRows` gets that of each level.
Factor distinctCells(const Column& column, std::vector<std::size_t>& firstRows) {
  Factor factor;
  std::unordered_map<std::string, std::uint32_t> ofText;
  std::unordered_map<double, std::uint32_t> ofNumber;
  std::vector<std::uint32_t> ofCode(column.spellings.size() + 1);
  factor.indices.resize(column.numbers.size());
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (column.isAbsent(row)) continue;
    const std::uint32_t code = column.codes.empty() ? 0 : column.codes[row];
    std::uint32_t& index = code == 0 ? ofNumber[column.numbers[row]] : ofCode[code];
    if (index == 0) {
      const auto [known, isNew] = ofText.emplace(column.text(row), ofText.size() + 1);
      index = known->second;
      if (isNew) {
        factor.levels.push_back(known->first);
        firstRows.push_back(row);
      }
    }
    factor.indices[row] = index;
  }
  return factor;
}

}  // namespace

ColumnType typeOf(const Column& column) {
  if (column.settings.type) return *column.settings.type;
  if (!column.firstText()) return ColumnType::Number;
  const auto isDate = [](const Spelling& spelling) {
    return spelling.kind == CellKind::Missing || daysOfIsoDate(spelling.text);
  };
  const bool areDates = std::ranges::all_of(column.spellings, isDate) && std::ranges::min(column.codes) > 0;
  return areDates ? ColumnType::Date : ColumnType::Category;
}

std::optional<double> daysOfIsoDate(std::string_view text) {
  constexpr std::string_view form = "0000-00-00 00:00:00";
  if (text.size() != 10 && text.size() != 16 && text.size() < form.size()) return std::nullopt;
  for (std::size_t i = 0; i < std::min(text.size(), form.size()); ++i) {
    const bool fits = form[i] == '0' ? text[i] >= '0' && text[i] <= '9' : text[i] == form[i];
    if (!fits && (i != 10 || text[i] != 'T')) return std::nullopt;
  }
  const auto field = [text](std::size_t at, std::size_t length) {
    int value = 0;
    if (at < text.size()) std::from_chars(&text[at], &text[at] + length, value);
    return value;
  };
  const std::chrono::year_month_day date = std::chrono::year(field(0, 4)) / field(5, 2) / field(8, 2);
  const std::optional<double> seconds = text.size() > 16 ? parseDouble(text.substr(17)) : 0.0;
  if (!date.ok() || !seconds) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
         (3600 * field(11, 2) + 60 * field(14, 2) + *seconds) / 86400;
}

Factor factorOf(const Column& column) {
  std::vector<std::size_t> firstRows;
  Factor factor = distinctCells(column, firstRows);
  std::unordered_map<std::string_view, std::size_t> given;
  if (typeOf(column) != ColumnType::Ordered) given.emplace(column.settings.reference, 0);
  for (const std::string& level : column.settings.levels) given.emplace(level, given.size());
  const bool areNumbers =
      std::ranges::none_of(firstRows, [&](std::size_t row) { return std::isnan(column.numbers[row]); });
  std::vector<std::tuple<std::size_t, double, std::u32string, std::size_t>> order;
  for (std::size_t i = 0; i < firstRows.size(); ++i) {
    const auto place = given.find(factor.levels[i]);
    order.emplace_back(place == given.end() ? given.size() : place->second,
                       areNumbers ? column.numbers[firstRows[i]] : 0, dictionaryKey(factor.levels[i]), i);
  }
  std::ranges::sort(order);
  std::vector<std::string> sorted;
  std::vector<std::uint32_t> moved(order.size() + 1);
  for (const auto& key : order) {
    sorted.push_back(std::move(factor.levels[std::get<3>(key)]));
    moved[std::get<3>(key) + 1] = static_cast<std::uint32_t>(sorted.size());
  }
  for (std::uint32_t& index : factor.indices) index = moved[index];
  factor.levels = std::move(sorted);
  return factor;
}

}  // namespace credence::array
