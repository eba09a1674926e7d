#include "core/run/binding/reading.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/platform/file.h"
#include "core/run/binding/matching.h"

namespace credence::run {
namespace {

void addTo(std::vector<std::string>& list, std::span<const std::string> more) {
  for (const std::string& text : more) {
    if (std::ranges::count(list, text) == 0) list.push_back(text);
  }
}

}  // namespace

void Reading::merge(const Reading& other) {
  if (decimalMark == 0) decimalMark = other.decimalMark;
  addTo(missing, other.missing);
  addTo(numbers, other.numbers);
}

std::optional<Bindings> bindingsIn(const std::filesystem::path& path) {
  if (!isFile(path)) return std::nullopt;
  // Spares reading a large table again.
  std::string start(256, '\0');
  start.resize(platform::File(path, platform::File::Mode::Read).readSome(start));
  const std::size_t brace = start.find('{');
  const auto isBlankOrMark = [](unsigned char c) { return c <= ' ' || c >= 0x80; };
  if (brace == std::string::npos ||
      (path.extension() != ".json" && !std::ranges::all_of(start.substr(0, brace), isBlankOrMark)))
    return std::nullopt;
  const std::string text = readText(path);
  return looksLikeBindings(text) ? std::optional(parseBindings(text, path)) : std::nullopt;
}

Reading readingOf(const BoundVariable& variable, std::span<const BoundFile> files) {
  Reading reading;
  if (variable.recipe.from.empty()) return reading;
  const formats::TableSettings settings = formats::readTableSettings(variable.file);
  for (const BoundFile& file : files) {
    if (file.path != variable.file) continue;
    reading.merge({file.csv.decimalMark, file.csv.missing});
    for (const auto& [place, column] : settings) {
      if (column.type == array::ColumnType::Number && std::ranges::count(variable.from, place.second) > 0 &&
          (file.csv.sheet.empty() || file.csv.sheet == place.first))
        reading.merge({.numbers = {place.second}});
    }
  }
  return reading;
}

DataFilePtr readLike(const DataFilePtr& file, const Reading& reading, const WorkOptions& work) {
  if (!file->table || reading == Reading{}) return file;
  auto again = std::make_shared<DataFile>(*file);
  if (file->csv.missing.empty()) again->csv.missing = reading.missing;
  const auto showsOther = [&](const array::Column& column) {
    return column.showsMark && column.decimalMark != reading.decimalMark;
  };
  if (file->csv.decimalMark == 0 && std::ranges::none_of(file->table->columns, showsOther))
    again->csv.decimalMark = reading.decimalMark;
  for (const std::string& name : file->names) {
    if (std::ranges::count(reading.numbers, looseName(name), looseName) > 0)
      again->settings.insert({{file->table->sheet, name}, {.type = array::ColumnType::Number}});
  }
  again->table = again->reread(again->csv, {}, work);
  return again;
}

}  // namespace credence::run
