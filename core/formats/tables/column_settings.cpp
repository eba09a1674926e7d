#include "core/formats/tables/column_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/array/column_type.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/json/document.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;
using array::CellKind;
using array::ColumnType;

constexpr int settingsVersion = 1;
constexpr std::array<std::string_view, 4> typeNames{"number", "category", "ordered", "date"};

std::optional<double> numberOf(std::string_view text) {
  const std::string word = toLowerAscii(text);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  const std::optional<double> days = array::daysOfIsoDate(text);
  return days ? days : parseDouble(text);
}

/// Returns how many cells became missing.
std::size_t makeNumbers(array::Column& column) {
  std::vector<std::optional<double>> values;
  for (const auto& [text, kind] : column.spellings)
    values.push_back(kind == CellKind::Text ? numberOf(text) : std::nullopt);
  std::size_t lost = 0;
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (column.kind(row) != CellKind::Text) continue;
    const std::optional<double> value = values[column.codes[row] - 1];
    column.numbers[row] = value.value_or(std::nan(""));
    if (!value) ++lost;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    CellKind& kind = column.spellings[i].kind;
    if (kind == CellKind::Text) kind = values[i] ? CellKind::Number : CellKind::Missing;
  }
  return lost;
}

/// A level that came after the order was set has no place in it.
void checkOrder(const array::Table& table, array::Column& column) {
  const std::vector<std::string>& listed = column.settings.levels;
  if (column.settings.type != ColumnType::Ordered || listed.empty() || !column.problem.empty()) return;
  const std::vector<std::string> levels = array::factorOf(column).levels;
  if (levels.empty() || std::ranges::count(listed, levels.back()) > 0) return;
  column.problem = fmt::format(
      "{}: column \"{}\" has the level \"{}\", which the order that was set for it lacks. Set it again on "
      "the table's page",
      table.origin, printable(column.name), printable(levels.back()));
}

}  // namespace

fs::path settingsFileOf(const fs::path& table) {
  return fs::path(table) += settingsEnding;
}

TableSettings readTableSettings(const fs::path& table) {
  const std::string file = settingsFileOf(table).string();
  if (!isFile(file)) return {};
  const Json json = parseJson(readText(file), file, Leniency::Strict);
  try {
    if (const int version = json.at("credence_columns"); version > settingsVersion)
      throw Error(newerFormat(file, static_cast<std::uint64_t>(version), settingsVersion));
    TableSettings all;
    for (const Json& entry : json.at("columns")) {
      array::ColumnSettings& settings = all[{entry.value("sheet", ""), entry.at("name").get<std::string>()}];
      settings.levels = entry.value("levels", std::vector<std::string>());
      settings.reference = entry.value("reference", "");
      if (!entry.contains("type")) continue;
      const std::string type = entry.at("type");
      const auto* known = std::ranges::find(typeNames, type);
      if (known == typeNames.end()) {
        throw Error(fmt::format("{}: \"{}\" is no type; expected number, category, ordered or date", file,
                                printable(type)));
      }
      settings.type = static_cast<ColumnType>(known - typeNames.begin());
    }
    return all;
  } catch (const Json::exception& error) {
    throw Error(fmt::format("{} is damaged: {}", file, error.what()));
  }
}

void writeTableSettings(const fs::path& table, const TableSettings& settings) {
  Json columns = Json::array();
  for (const auto& [place, column] : settings) {
    if (column == array::ColumnSettings{}) continue;
    Json& entry = columns.emplace_back();
    if (!place.first.empty()) entry["sheet"] = place.first;
    entry["name"] = place.second;
    if (column.type) entry["type"] = typeNames.at(static_cast<std::size_t>(*column.type));
    if (!column.levels.empty()) entry["levels"] = column.levels;
    if (!column.reference.empty()) entry["reference"] = column.reference;
  }
  if (columns.empty()) return removePath(settingsFileOf(table));
  replaceFile(settingsFileOf(table),
              dumpJson({{"credence_columns", settingsVersion}, {"columns", columns}}, 2) + '\n',
              Durability::Power);
}

void applySettings(const TableSettings& settings, array::Table& table) {
  for (array::Column& column : table.columns) {
    const auto found = settings.find({table.sheet, column.name});
    if (found == settings.end()) continue;
    const auto& [type, levels, reference] = found->second;
    if (type == ColumnType::Date) {
      column.settings.type.reset();
    } else if (type) {
      column.settings.type = type;
    } else if (!column.settings.type && (!levels.empty() || !reference.empty())) {
      column.settings.type = ColumnType::Category;
    }
    if (!levels.empty()) column.settings.levels = levels;
    column.settings.reference = reference;
    checkOrder(table, column);
    if (const std::size_t lost = type == ColumnType::Number ? makeNumbers(column) : 0; lost > 0) {
      table.notes.push_back(fmt::format(
          "{}: column \"{}\" is set to numbers, so its {} cell{} of text {} missing.", table.origin,
          printable(column.name), lost, lost == 1 ? "" : "s", lost == 1 ? "counts as" : "count as"));
    }
  }
}

}  // namespace credence::formats
