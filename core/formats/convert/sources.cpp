#include "core/formats/convert/sources.h"

#include <fmt/format.h>
#include <bit>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/array/accelerator.h"
#include "core/array/dataset_tree.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/words.h"
#include "core/formats/arrays/containers.h"
#include "core/formats/tables/csv/csv_reader.h"
#include "core/formats/tables/csv/foreign_files.h"
#include "core/formats/tables/table_file.h"
#include "core/formats/traces/draw_arrays/variable_dataset.h"
#include "core/formats/traces/registry.h"
#include "core/formats/traces/run_folder.h"
#include "core/trace/views.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;
using array::DType;

/// As int64 if `areWhole`, and otherwise as they are.
array::Array arrayOf(bool areWhole, array::Shape shape, std::span<const double> values) {
  array::Array stored(areWhole ? DType::Int64 : DType::Float64, std::move(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t bits =
        areWhole ? static_cast<std::int64_t>(values[i]) : std::bit_cast<std::int64_t>(values[i]);
    std::memcpy(&stored.bytes()[i * sizeof bits], &bits, sizeof bits);
  }
  return stored;
}

/// A name that is one part of a path and is not yet taken in `group`.
std::string freePath(const array::Container& tree, std::string_view group, std::string name) {
  std::ranges::replace(name, '/', '_');
  if (name.empty() || name == "." || name == "..") name += "unnamed";
  std::string path = array::joinPath(group, name);
  for (int copy = 2; tree.kindOf(path); ++copy)
    path = array::joinPath(group, fmt::format("{}_{}", name, copy));
  return path;
}

void addTraceGroup(const trace::Group& group, array::DatasetTree& tree, std::vector<std::string>& notes) {
  std::vector<std::size_t> chains;
  std::size_t draws = std::numeric_limits<std::size_t>::max();
  for (std::size_t chain = 0; group.hasDraws && chain < group.lengths.size(); ++chain) {
    if (group.lengths[chain] == 0) continue;
    chains.push_back(chain);
    draws = std::min(draws, group.lengths[chain]);
  }
  if (group.hasDraws && chains.empty()) return;
  std::vector<std::string> losses;
  for (const std::size_t chain : chains) {
    if (group.lengths[chain] > draws)
      losses.push_back(fmt::format("{} to {} of chain {}", draws + 1, group.lengths[chain], chain + 1));
  }
  if (group.name == trace::posteriorGroup && chains.size() < group.lengths.size())
    notes.push_back(fmt::format("only {} of the {} chains have draws", chains.size(), group.lengths.size()));
  if (!losses.empty() && (group.name == trace::posteriorGroup || group.name == trace::warmupPosteriorGroup)) {
    notes.push_back(fmt::format(
        "the chains of {} differ in length and are cut to the shortest, which leaves out draws {}. Convert "
        "the whole trace to .nc to keep them",
        group.name, fmt::join(losses, ", ")));
  }
  std::vector<trace::DrawSlice> slices;
  for (const std::size_t chain : chains) slices.push_back({.chain = chain, .count = draws});
  const auto cut =
      std::make_shared<const trace::Group>(group.hasDraws ? trace::withDraws(group, slices) : group);
  for (const trace::Variable& variable : cut->variables) {
    const std::string path = freePath(tree, group.name, variable.name);
    array::DatasetInfo info{.origin = array::describePlace(tree.origin(), path)};
    if (group.hasDraws) info.axes = {"chain", "draw"};
    for (const trace::Dimension& dimension : variable.dimensions) info.axes.push_back(dimension.name);
    tree.add(path, [cut, &variable, info] {
      array::DatasetInfo typed = info;
      // An int64 has a mark for a missing value, which spares reading it all to choose a type.
      typed.dtype = variable.dtype == DType::Int64
                        ? DType::Int64
                        : draw_arrays::storedType(*cut, variable, draw_arrays::Chains::InOneArray, {});
      return draw_arrays::datasetOf(*cut, variable, std::move(typed));
    });
  }
}

ArraySource fromTrace(const fs::path& path) {
  const trace::Trace opened = openTrace(path);
  auto tree = std::make_shared<array::DatasetTree>(path.string());
  array::Attributes attributes;
  for (const auto& [name, text] : opened.attributes) attributes.set(name, text);
  tree->setAttributes("", std::move(attributes));
  std::vector<std::string> notes = opened.warnings;
  for (const trace::Group& group : opened.groups) addTraceGroup(group, *tree, notes);
  return {std::move(tree), "Trace", false, std::move(notes)};
}

array::DatasetPtr columnDataset(const array::Column& column, std::string origin, bool asText) {
  if (!column.problem.empty()) throw Error(column.problem);
  const std::size_t rows = column.numbers.size();
  if (asText) {
    std::vector<std::string> texts(rows);
    for (std::size_t row = 0; row < rows; ++row) texts[row] = column.text(row);
    return array::inMemory(std::move(texts), {rows}, {.origin = std::move(origin)});
  }
  const bool whole = std::ranges::all_of(
      column.numbers, [](double x) { return isExactInteger(x) && !(x == 0 && std::signbit(x)); });
  return array::inMemory(arrayOf(whole, {rows}, column.numbers), {.origin = std::move(origin)});
}

/// Whether its numbers are short enough to be codes with a point, such as 1.10 or 250.00.
bool mayHoldDottedCodes(const array::Column& column) {
  const auto isShort = [](double x) { return std::isnan(x) || (x >= 0 && std::round(x * 1e3) / 1e3 == x); };
  return column.decimalMark == '.' && !column.isAsWritten && column.problem.empty() &&
         std::ranges::all_of(column.numbers, isShort);
}

/// Whether a cell ends in a zero that its number would lose, and all are digits and points.
bool losesZeros(const array::Column& spelt) {
  bool loses = false;
  for (const auto& [text, kind] : spelt.spellings) {
    if (kind != array::CellKind::Number) continue;
    if (text.find_first_not_of("0123456789.") != std::string::npos) return false;
    loses = loses || (text.ends_with('0') && text.find('.') < text.size() - 2);
  }
  return loses;
}

/// `1.1 and 1.10`, if the column has such a pair.
std::optional<std::string> findCodesOfOneNumber(const array::Column& spelt) {
  std::map<double, std::string_view> seen;
  for (const auto& [text, kind] : spelt.spellings) {
    const std::optional<double> number = parseDouble(text);
    if (kind != array::CellKind::Number || !number || text.find('.') == std::string::npos) continue;
    if (const auto [first, isNew] = seen.emplace(*number, text); !isNew)
      return fmt::format("{} and {}", first->second, text);
  }
  return std::nullopt;
}

/// For each column, the same with its spelling if that may be of codes. Totals that were left out stay out.
std::vector<std::optional<array::Column>> readSpellings(const array::Table& table, std::string_view text,
                                                        const WorkOptions& work) {
  std::vector<std::optional<array::Column>> spelt(table.columns.size());
  std::vector<std::string> names;
  for (const array::Column& column : table.columns) {
    if (mayHoldDottedCodes(column)) names.push_back(column.name);
  }
  if (names.empty()) return spelt;
  const array::Table again =
      parseCsv(text, table.origin, {.summaryRows = SummaryRows::Keep}, {work.threads, work.stop}, names);
  for (std::size_t i = 0; i < spelt.size(); ++i) {
    if (!mayHoldDottedCodes(table.columns[i])) continue;
    const array::Column& all = again.columns.at(i);
    array::Column column{.numbers = table.columns[i].numbers};
    std::vector<std::uint32_t> codes(all.spellings.size());
    std::size_t row = 0;
    for (const std::uint32_t number : table.rowNumbers) {
      while (again.rowNumbers.at(row) != number) ++row;
      const std::size_t spelling = all.codes.at(row) - 1;
      if (codes[spelling] == 0) {
        column.spellings.push_back(all.spellings[spelling]);
        codes[spelling] = static_cast<std::uint32_t>(column.spellings.size());
      }
      column.codes.push_back(codes[spelling]);
    }
    if (losesZeros(column)) spelt[i] = std::move(column);
  }
  return spelt;
}

ArraySource fromTable(const fs::path& path, array::Table read, std::string_view text,
                      const WorkOptions& work) {
  const auto table = std::make_shared<const array::Table>(std::move(read));
  const auto spelt = readSpellings(*table, text, work);
  auto tree = std::make_shared<array::DatasetTree>(path.string());
  ArraySource source{tree, "Table", true, table->notes};
  bool isMatrix = !table->hasHeader;
  for (std::size_t i = 0; i < spelt.size(); ++i) {
    const array::Column& column = table->columns[i];
    const std::string name = freePath(*tree, "", column.name);
    const std::string origin = array::describePlace(path.string(), name);
    if (spelt[i]) source.spellings[name] = columnDataset(*spelt[i], origin, true);
    if (const auto pair = spelt[i] ? findCodesOfOneNumber(*spelt[i]) : std::nullopt) {
      source.notes.push_back(fmt::format(
          "{} has both {}, so it is kept as text. If they are one number, spell them alike.", origin, *pair));
      tree->add(name, [codes = source.spellings[name]] { return codes; });
      isMatrix = false;
      continue;
    }
    tree->add(name, [table, &column, origin] {
      return columnDataset(column, origin, column.firstText() || column.holdsCodes);
    });
    const auto isLong = [](double x) { return std::abs(x) >= 0x1p53; };
    isMatrix = isMatrix && !column.firstText() &&
               !(column.holdsCodes && std::ranges::any_of(column.numbers, isLong));
  }
  if (!isMatrix) {
    if (!table->doubt.empty()) source.notes.push_back(table->doubt + '.');
    return source;
  }
  std::vector<array::DatasetPtr> columns;
  for (const array::Column& column : table->columns)
    columns.push_back(columnDataset(column, path.string(), false));
  tree = std::make_shared<array::DatasetTree>(path.string());
  tree->add("", [matrix = columns.size() == 1 ? columns.front() : stackColumns(columns, path.string())] {
    return matrix;
  });
  // The first note is on the names that the columns were given.
  return {std::move(tree), "Table", false, {table->notes.begin() + 1, table->notes.end()}};
}

bool isTableName(const fs::path& path) {
  const std::string ending = toLowerAscii(path.extension().string());
  return ending == ".csv" || ending == ".tsv" || ending == ".txt" || ending == ".tab" || ending == ".dat" ||
         std::ranges::count(tableFileEndings(), ending) > 0;
}

}  // namespace

std::string ArraySource::resolve(std::string_view typed) const {
  std::string path = array::cleanPath(typed);
  if (container->kindOf(path)) return path;
  for (const std::string_view group : {trace::posteriorGroup, trace::sampleStatsGroup}) {
    if (std::string inGroup = array::joinPath(group, path); container->kindOf(inGroup)) return inGroup;
  }
  return path;
}

ArraySource openArrays(const fs::path& path, const WorkOptions& work, const std::string& sheet) {
  if (!sheet.empty() && isFile(path) && !mayHoldSheets(path))
    throw Error(fmt::format("{} is not a workbook, so it has no sheets", path.string()));
  if (const auto format = detectTableFormat(path))
    return fromTable(path, readTableFile(path, *format, path.string(), {.sheet = sheet}, work), {}, work);
  if (const auto format = detectArrayFormat(path)) {
    ArraySource source{openContainer(path), std::string(name(*format))};
    // A run's own store has padding after each chain, which only the reader of traces leaves out.
    const bool isRun = format == ArrayFormat::Zarr2 &&
                       source.container->kindOf("") == array::NodeKind::Group &&
                       source.container->attributes("").all().contains("draw_counts") && isTrace(path);
    return isRun ? fromTrace(path) : source;
  }
  if (isTrace(path) || isFile(path / run_files::info)) return fromTrace(path);
  if (isTableName(path)) {
    refuseForeignTable(path);
    const std::string text = readText(path);
    return fromTable(path, parseCsv(text, path.string(), {}, work), text, work);
  }
  // This gives the reason why it is none of them.
  return {openContainer(path), ""};
}

array::DatasetPtr stackColumns(const std::vector<array::DatasetPtr>& columns, std::string origin,
                               array::Accelerator* accelerator) {
  const bool whole =
      std::ranges::all_of(columns, [](const auto& column) { return column->dtype() == DType::Int64; });
  std::vector<array::Array> values;
  for (const array::DatasetPtr& column : columns) {
    if (column->isText()) {
      throw Error(fmt::format(
          "{}: this column holds text, so it cannot be part of a matrix; name the columns to keep",
          column->info().origin));
    }
    values.push_back(arrayOf(whole, column->shape(), column->readAll().toDoubles()));
  }
  return array::inMemory(array::sideBySide(values, accelerator), {.origin = std::move(origin)});
}

}  // namespace credence::formats
