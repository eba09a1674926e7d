#include "core/formats/convert/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/array/box.h"
#include "core/array/dataset_tree.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/containers.h"
#include "core/formats/csv/csv_reader.h"
#include "core/formats/registry.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;
using array::DType;
using array::Region;

/// Draws are read as doubles, which hold these types exactly.
DType typeOfDraws(DType type) {
  if (type == DType::Float16) return DType::Float32;
  return array::isComplex(type) ? DType::Float64 : type;
}

/// A missing integer becomes the lowest int64, as in a run's own files.
void storeValue(DType type, double value, std::byte* out) {
  const auto narrow = static_cast<float>(value);
  const std::int64_t whole = type == DType::Bool        ? (std::abs(value) > 0 ? 1 : 0)
                             : std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value)
                                                        : std::numeric_limits<std::int64_t>::min();
  const void* bits = type == DType::Float64   ? &value
                     : type == DType::Float32 ? static_cast<const void*>(&narrow)
                                              : &whole;
  std::memcpy(out, bits, array::byteSize(type));
}

array::Array arrayOf(DType type, array::Shape shape, std::span<const double> values) {
  array::Array stored(type, std::move(shape));
  for (std::size_t i = 0; i < values.size(); ++i)
    storeValue(type, values[i], &stored.bytes()[i * array::byteSize(type)]);
  return stored;
}

class TraceVariable final : public array::Dataset {
public:
  /// `chains` are positions in the trace. With none, the variable is data and has no chain and draw axes.
  TraceVariable(array::DatasetInfo info, trace::Variable variable, std::vector<std::size_t> chains)
      : Dataset(std::move(info)), variable_(std::move(variable)), chains_(std::move(chains)) {}

private:
  void fetch(const Region& region, std::span<std::byte> out) const override {
    const bool hasDraws = !chains_.empty();
    const array::Range chains = hasDraws ? region[0] : array::Range{0, 1};
    const array::Range draws = hasDraws ? region[1] : array::Range{0, 1};
    const Region elements(region.begin() + (hasDraws ? 2 : 0), region.end());
    array::Shape box = array::shapeOf(elements);
    const std::size_t rowSize = array::elementCount(box);
    const array::Strides inRow = array::stridesOf(box, 1);
    const array::Strides inDraw = array::stridesOf(variable_.shape(), 1);
    const std::size_t corner = array::offsetOf(array::cornerOf(elements), inDraw);
    const std::size_t run = array::takeRun(box, inDraw, 1);
    std::vector<double> values(draws.count * run);
    for (std::size_t chain = 0; chain < chains.count; ++chain) {
      array::forEachElement(box, inDraw, inRow, [&](std::size_t from, std::size_t to) {
        variable_.source->read(hasDraws ? chains_[chains.first + chain] : 0, draws, {corner + from, run},
                               values);
        for (std::size_t i = 0; i < values.size(); ++i) {
          const std::size_t at = (chain * draws.count + i / run) * rowSize + to + i % run;
          storeValue(dtype(), values[i], &out[at * array::byteSize(dtype())]);
        }
      });
    }
  }

  trace::Variable variable_;
  std::vector<std::size_t> chains_;
};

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
  if (group.name == trace::posteriorGroup &&
      std::ranges::any_of(group.lengths, [&](std::size_t length) { return length != draws; })) {
    notes.push_back(fmt::format("the chains differ in length: {} of them are cut to the shortest, {} draws",
                                chains.size(), draws));
  }
  for (const trace::Variable& variable : group.variables) {
    const std::string path = freePath(tree, group.name, variable.name);
    array::DatasetInfo info{.dtype = typeOfDraws(variable.dtype),
                            .origin = array::describePlace(tree.origin(), path)};
    if (group.hasDraws) {
      info.shape = {chains.size(), draws};
      info.axes = {"chain", "draw"};
    }
    for (const trace::Dimension& dimension : variable.dimensions) {
      info.shape.push_back(dimension.size);
      info.axes.push_back(dimension.name);
    }
    tree.add(path, [=] { return std::make_shared<TraceVariable>(info, variable, chains); });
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

array::DatasetPtr columnDataset(const array::Column& column, std::string origin) {
  if (!column.problem.empty()) throw Error(column.problem);
  const std::size_t rows = column.numbers.size();
  if (column.firstText()) {
    std::vector<std::string> texts(rows);
    for (std::size_t row = 0; row < rows; ++row) texts[row] = column.text(row);
    return array::inMemory(std::move(texts), {rows}, {.origin = std::move(origin)});
  }
  const bool whole = std::ranges::all_of(column.numbers, [](double x) {
    return x == std::trunc(x) && std::abs(x) < 0x1p53 && !(x == 0 && std::signbit(x));
  });
  return array::inMemory(arrayOf(whole ? DType::Int64 : DType::Float64, {rows}, column.numbers),
                         {.origin = std::move(origin)});
}

ArraySource fromTable(const fs::path& path, const WorkOptions& work) {
  const auto table = std::make_shared<const array::Table>(readCsv(path, {}, work));
  auto tree = std::make_shared<array::DatasetTree>(path.string());
  const auto hasText = [](const array::Column& column) { return column.firstText().has_value(); };
  if (!table->hasHeader && std::ranges::none_of(table->columns, hasText)) {
    std::vector<array::DatasetPtr> columns;
    for (const array::Column& column : table->columns)
      columns.push_back(columnDataset(column, path.string()));
    tree->add("", [matrix = columns.size() == 1 ? columns.front() : stackColumns(columns, path.string())] {
      return matrix;
    });
    return {std::move(tree), "Table"};
  }
  for (const array::Column& column : table->columns) {
    const std::string name = freePath(*tree, "", column.name);
    tree->add(name, [table, &column, origin = array::describePlace(path.string(), name)] {
      return columnDataset(column, origin);
    });
  }
  return {std::move(tree), "Table", true, table->notes};
}

bool isTableName(const fs::path& path) {
  const std::string ending = toLowerAscii(path.extension().string());
  return ending == ".csv" || ending == ".tsv" || ending == ".txt" || ending == ".tab" || ending == ".dat";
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

ArraySource openArrays(const fs::path& path, const WorkOptions& work) {
  if (const auto format = detectArrayFormat(path)) {
    ArraySource source{openContainer(path), std::string(name(*format))};
    // A run's own store has padding after each chain, which only the reader of traces leaves out.
    const bool isRun = format == ArrayFormat::Zarr2 &&
                       source.container->kindOf("") == array::NodeKind::Group &&
                       source.container->attributes("").all().contains("draw_counts") && isTrace(path);
    return isRun ? fromTrace(path) : source;
  }
  if (isTrace(path) || isFile(path / "run.json")) return fromTrace(path);
  if (isTableName(path)) return fromTable(path, work);
  // This gives the reason why it is none of them.
  return {openContainer(path), ""};
}

array::DatasetPtr stackColumns(const std::vector<array::DatasetPtr>& columns, std::string origin) {
  const std::size_t rows = array::elementCount(columns.front()->shape());
  std::vector<double> values(rows * columns.size());
  bool whole = true;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->isText()) {
      throw Error(fmt::format(
          "{}: this column holds text, so it cannot be part of a matrix; name the columns to keep",
          columns[i]->info().origin));
    }
    whole = whole && columns[i]->dtype() == DType::Int64;
    const std::vector<double> column = columns[i]->readAll().toDoubles();
    for (std::size_t row = 0; row < rows; ++row) values[row * columns.size() + i] = column[row];
  }
  return array::inMemory(arrayOf(whole ? DType::Int64 : DType::Float64, {rows, columns.size()}, values),
                         {.origin = std::move(origin)});
}

}  // namespace credence::formats
