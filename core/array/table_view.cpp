#include "core/array/table_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/array/column_type.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"

namespace credence::array {
namespace {

using Rows = std::vector<std::uint32_t>;

bool hasLevels(ColumnType type) {
  return type == ColumnType::Category || type == ColumnType::Ordered;
}

/// For each row its number, its date in days or the index of its level; NaN where it is absent.
std::vector<double> positionsOf(const Column& column, std::vector<std::string>* levels = nullptr) {
  const ColumnType type = typeOf(column);
  std::vector<double> positions = column.numbers;
  if (hasLevels(type)) {
    Factor factor = factorOf(column);
    std::ranges::transform(factor.indices, positions.begin(),
                           [](std::uint32_t index) { return index == 0 ? std::nan("") : index; });
    if (levels != nullptr) *levels = std::move(factor.levels);
  } else if (type == ColumnType::Date) {
    std::vector<double> days{std::nan("")};
    for (const Spelling& spelling : column.spellings)
      days.push_back(daysOfIsoDate(spelling.text).value_or(days[0]));
    std::ranges::transform(column.codes, positions.begin(),
                           [&days](std::uint32_t code) { return days[code]; });
  }
  return positions;
}

void countBins(std::vector<double> values, ColumnProfile& profile) {
  constexpr double mostBins = 20;
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  if (values.empty()) return;
  profile.least = std::ranges::min(values);
  profile.greatest = std::ranges::max(values);
  // Whole numbers get bins of a whole width, or some bins would hold one more of them than their neighbours.
  const bool areWhole = std::ranges::all_of(values, isExactInteger);
  const double range = profile.greatest / 2 - profile.least / 2;
  const double halfWidth = areWhole ? std::ceil((2 * range + 1) / mostBins) / 2 : range / mostBins;
  const auto binOf = [&](double x) {
    return halfWidth > 0
               ? static_cast<std::size_t>(std::min((x / 2 - profile.least / 2) / halfWidth, mostBins - 1))
               : 0;
  };
  profile.counts.resize(binOf(profile.greatest) + 1);
  for (const double x : values) ++profile.counts[binOf(x)];
}

void countLevels(const Column& column, const std::vector<double>& indices,
                 const std::vector<std::string>& occurring, ColumnProfile& profile) {
  profile.levelCount = occurring.size();
  if (occurring.empty() ||
      std::max(occurring.size(), column.settings.levels.size()) > ColumnProfile::mostLevels)
    return;
  profile.reference = occurring.front();
  std::vector<std::size_t> counts(occurring.size() + 1);
  for (const double index : indices) {
    if (!std::isnan(index)) ++counts[static_cast<std::size_t>(index) - 1];
  }
  for (const auto* list : {&column.settings.levels, &occurring}) {
    for (const std::string& level : *list) {
      if (std::ranges::count(profile.levels, level) > 0) continue;
      profile.levels.push_back(level);
      profile.counts.push_back(
          counts[static_cast<std::size_t>(std::ranges::find(occurring, level) - occurring.begin())]);
    }
  }
}

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool isQuoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return isQuoted ? text.substr(1, text.size() - 2) : text;
}

/// The exact spelling, or else the first in any case.
std::optional<std::size_t> findName(const auto& items, std::string_view name, const auto& nameOf) {
  auto found = std::ranges::find(items, name, nameOf);
  if (found == items.end()) {
    found = std::ranges::find(items, toLowerAscii(name),
                              [&](const auto& item) { return toLowerAscii(std::invoke(nameOf, item)); });
  }
  return found == items.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - items.begin()));
}

void keepHolding(const Table& table, std::string_view text, Rows& rows, const std::stop_token& stop) {
  const std::string sought = toLowerAscii(unquoted(text));
  const bool mayBeDigits = sought.find_first_not_of("0123456789.-") == std::string::npos;
  std::vector<bool> holds(table.rowCount());
  for (const Column& column : table.columns) {
    if (stop.stop_requested()) throw Cancelled();
    std::vector<bool> ofCode{false};
    for (const Spelling& spelling : column.spellings)
      ofCode.push_back(toLowerAscii(spelling.text).find(sought) != std::string::npos);
    for (const std::uint32_t row : rows) {
      const std::uint32_t code = column.codes.empty() ? 0 : column.codes[row];
      if (ofCode[code] || (code == 0 && mayBeDigits && column.text(row).find(sought) != std::string::npos))
        holds[row] = true;
    }
  }
  std::erase_if(rows, [&holds](std::uint32_t row) { return !holds[row]; });
}

void keepComparing(const Column& column, std::string_view sign, std::string_view value, Rows& rows) {
  const auto has = [sign](char mark) { return sign.find(mark) != std::string_view::npos; };
  std::vector<std::string> levels;
  const std::vector<double> positions = positionsOf(column, &levels);
  if (trim(value) == "missing" && !has('<') && !has('>')) {
    std::erase_if(rows, [&](std::uint32_t row) { return std::isnan(positions[row]) == has('!'); });
    return;
  }
  std::string text(unquoted(value));
  const ColumnType type = typeOf(column);
  std::optional<double> bound;
  if (hasLevels(type)) {
    if (const auto level = findName(levels, text, std::identity())) bound = static_cast<double>(*level + 1);
  } else {
    std::ranges::replace(text, ',', '.');
    bound = type == ColumnType::Date ? daysOfIsoDate(text) : parseDouble(text);
  }
  if (!bound) {
    throw Error(fmt::format("\"{}\" is not {} of {}.", printable(unquoted(value)),
                            hasLevels(type)            ? "a level"
                            : type == ColumnType::Date ? "a date, such as 2024-03-01,"
                                                       : "a value",
                            printable(column.name)));
  }
  std::erase_if(rows, [&](std::uint32_t row) {
    const double x = positions[row];
    if (has('!')) return std::isnan(x) || x == *bound;
    return !((has('<') && x < *bound) || (has('>') && x > *bound) || (has('=') && x == *bound));
  });
}

}  // namespace

ColumnProfile profileOf(const Column& column) {
  ColumnProfile profile{typeOf(column)};
  profile.spellsDates = std::ranges::any_of(
      column.spellings, [](const Spelling& each) { return daysOfIsoDate(each.text).has_value(); });
  std::vector<std::string> levels;
  std::vector<double> positions = positionsOf(column, &levels);
  profile.missing =
      static_cast<std::size_t>(std::ranges::count_if(positions, [](double x) { return std::isnan(x); }));
  hasLevels(profile.type) ? countLevels(column, positions, levels, profile)
                          : countBins(std::move(positions), profile);
  return profile;
}

Rows chooseRows(const Table& table, const RowChoice& choice, const std::stop_token& stop) {
  Rows rows(table.rowCount());
  std::iota(rows.begin(), rows.end(), 0U);
  for (const std::string_view condition : split(choice.filter, "&")) {
    const std::size_t sign = std::min(condition.find("!="), condition.find_first_of("<>="));
    const std::string_view name = unquoted(condition.substr(0, sign));
    if (sign == std::string_view::npos || name.empty()) {
      if (!trim(condition).empty()) keepHolding(table, condition, rows, stop);
      continue;
    }
    const std::optional<std::size_t> column = findName(table.columns, name, &Column::name);
    if (!column) throw Error(fmt::format("There is no column \"{}\".", printable(name)));
    const std::size_t length = condition.substr(sign + 1).starts_with('=') ? 2 : 1;
    if (const std::string_view value = condition.substr(sign + length); !trim(value).empty())
      keepComparing(table.columns[*column], condition.substr(sign, length), value, rows);
  }
  if (!choice.sortedBy || *choice.sortedBy >= table.columns.size()) return rows;
  const std::vector<double> positions = positionsOf(table.columns[*choice.sortedBy]);
  const auto absent =
      std::ranges::stable_partition(rows, [&](std::uint32_t row) { return !std::isnan(positions[row]); });
  std::ranges::stable_sort(rows.begin(), absent.begin(), {}, [&](std::uint32_t row) {
    return choice.descends ? -positions[row] : positions[row];
  });
  return rows;
}

}  // namespace credence::array
