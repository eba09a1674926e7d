#include "core/run/binding/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text/decoding.h"
#include "core/base/text/words.h"
#include "core/formats/arrays/containers.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/formats/tables/csv/foreign_files.h"

namespace credence::run {
namespace {

/// These would otherwise pass for a table with strange names.
void refuseOtherNotations(std::string_view text, std::string_view origin) {
  text = trim(text);
  if (text.starts_with('[') && trim(text.substr(1)).starts_with('{')) {
    throw Error(fmt::format(
        R"({} is a JSON list of records. Save the table as CSV, or as one object such as {{"y": [0.5, 1.5]}})",
        origin));
  }
  if (text.starts_with("list(")) {
    throw Error(
        fmt::format("{} is a list(...), as BUGS takes. Write each entry as NAME <- VALUE; BUGS fills a "
                    "matrix row by row, but "
                    "an R dump fills it column by column",
                    origin));
  }
}

void parse(DataFile& file, std::string text, const WorkOptions& work) {
  refuseOtherNotations(text, file.origin);
  // The ending only decides which reader explains a file that is broken from its start.
  const std::string ending = toLowerAscii(file.path.extension().string());
  if (ending == ".json" || trim(text).starts_with('{')) {
    if (looksLikeBindings(text)) {
      file.bindings = parseBindings(text, file.path);
    } else {
      file.values = formats::parseStanJson(text, file.origin);
    }
  } else if (ending == ".r" || ending == ".rdump" || formats::looksLikeRDump(text)) {
    file.values = formats::parseRDump(text, file.origin, &file.factors);
  } else {
    file.table = formats::parseCsv(text, file.origin, file.csv, work);
    if (!isFile(file.path)) file.piped = std::move(text);
  }
  for (const auto& [name, value] : file.values) file.names.push_back(name);
}

}  // namespace

std::optional<std::vector<std::string>> DataFile::keyIn(const Bindings& given) const {
  const auto listed = std::ranges::find_if(given.files, [this](const BoundFile& each) {
    return each.path == path && each.csv.sheet == csv.sheet;
  });
  return listed == given.files.end() ? std::nullopt : listed->key;
}

array::Table DataFile::reread(const formats::CsvOptions& options, std::span<const std::string> exact,
                              const WorkOptions& work) const {
  array::Table again = format
                           ? formats::readTableFile(path, *format, origin, options, work)
                           : formats::parseCsv(piped ? *piped : decodeText(readBytes(path), origin, encoding),
                                               origin, options, work, exact);
  if (!std::ranges::equal(again.columns, names, {}, &array::Column::name))
    throw Error(fmt::format("{} changed while it was being read", origin));
  formats::applySettings(settings, again);
  return again;
}

array::DataArray DataFile::read(std::size_t entry) const {
  if (!container) return values.at(names[entry]);
  const array::Array whole = container->dataset(names[entry])->readAll();
  return {whole.shape(), whole.toDoubles(), array::describePlace(origin, names[entry])};
}

std::optional<array::Table> DataFile::readText(std::size_t entry) const {
  const array::DatasetPtr dataset = container ? container->dataset(names[entry]) : nullptr;
  if (!dataset || !dataset->isText() || dataset->shape().size() != 1) return std::nullopt;
  array::Table texts{.origin = origin};
  array::Column& column = texts.columns.emplace_back();
  column.name = names[entry];
  std::map<std::string, std::uint32_t, std::less<>> codes;
  for (const std::string& cell : dataset->readStrings()) {
    const auto [code, isNew] = codes.emplace(trim(cell), codes.size() + 1);
    if (isNew) {
      column.spellings.push_back(
          {code->first, code->first.empty() ? array::CellKind::Missing : array::CellKind::Text});
    }
    column.codes.push_back(code->second);
    texts.rowNumbers.push_back(static_cast<std::uint32_t>(column.codes.size()));
  }
  column.numbers.assign(column.codes.size(), std::numeric_limits<double>::quiet_NaN());
  return texts;
}

DataFilePtr openDataFile(const BoundFile& file, const WorkOptions& work, std::string origin) {
  auto opened = std::make_shared<DataFile>();
  opened->path = file.path;
  opened->origin = origin.empty() ? file.path.string() : std::move(origin);
  opened->csv = file.csv;
  opened->encoding = file.encoding;
  // A pipe can be read only once, so nothing may look into it first.
  opened->format = formats::detectTableFormat(file.path);
  if (opened->format) {
    opened->table = formats::readTableFile(file.path, *opened->format, opened->origin, file.csv, work);
  } else if ((isFile(file.path) || isFolder(file.path)) && formats::detectArrayFormat(file.path)) {
    opened->container = formats::openContainer(file.path);
    opened->names = array::datasetPaths(*opened->container);
  } else {
    formats::refuseForeignTable(file.path);
    parse(*opened, decodeText(readBytes(file.path), opened->origin, file.encoding), work);
  }
  if (!opened->table) return opened;
  opened->settings = formats::readTableSettings(file.path);
  formats::applySettings(opened->settings, *opened->table);
  for (const array::Column& column : opened->table->columns) opened->names.push_back(column.name);
  return opened;
}

void refuseNestedBindings(const DataFile& file) {
  if (file.bindings)
    throw Error(fmt::format("{} holds bindings, which other bindings cannot list", file.origin));
}

}  // namespace credence::run
