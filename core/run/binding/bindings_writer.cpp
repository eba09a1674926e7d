#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/numbers.h"
#include "core/formats/json/document.h"
#include "core/run/binding/bindings.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;
using formats::Json;

/// Relative, so that a project can be moved, unless the two have nothing in common but the root.
std::string pathFrom(const fs::path& folder, const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path relative = whole.lexically_relative(folder);
  const auto ups = std::ranges::count(relative, fs::path(".."));
  const bool isNear = !relative.empty() && (ups == 0 || ups + 1 < std::ranges::distance(folder));
  return (isNear ? relative : whole).generic_string();
}

Json oneOrList(const std::vector<std::string>& names) {
  return names.size() == 1 ? Json(names.front()) : Json(names);
}

Json describe(const BoundFile& file, const fs::path& folder) {
  Json json{{"path", pathFrom(folder, file.path)}};
  if (!file.csv.sheet.empty()) json["sheet"] = file.csv.sheet;
  if (!file.encoding.empty()) json["encoding"] = file.encoding;
  if (file.csv.decimalMark != 0) json["decimal_mark"] = std::string(1, file.csv.decimalMark);
  if (file.csv.headerRow != 0) json["header_row"] = file.csv.headerRow;
  if (!file.csv.missing.empty()) json["missing"] = file.csv.missing;
  if (file.csv.summaryRows != formats::SummaryRows::Automatic)
    json["summary_rows"] = file.csv.summaryRows == formats::SummaryRows::Keep ? "keep" : "leave out";
  if (file.key) json["key"] = oneOrList(*file.key);
  return json.size() == 1 ? json["path"] : json;
}

Json describe(const VariableChoice& choice, const fs::path& folder) {
  Json json;
  if (!choice.from.empty()) json["from"] = oneOrList(choice.from);
  if (!choice.file.empty()) json["file"] = pathFrom(folder, choice.file);
  if (!choice.value.empty()) json["value"] = formats::parseJson(choice.value, "the value");
  if (choice.intercept) json["intercept"] = true;
  if (choice.standardize) json["standardize"] = true;
  if (choice.indices) json["indices"] = true;
  for (const auto& [text, value] : choice.values) {
    Json& entry = json["values"][text];
    if (!std::isnan(value))
      entry = isExactInteger(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  return json;
}

}  // namespace

std::string formatBindings(const Bindings& bindings, const fs::path& file, JsonLayout layout) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  // Version 3 added only sheets, so without one an earlier release can read the file too.
  const bool hasSheet =
      std::ranges::any_of(bindings.files, [](const BoundFile& each) { return !each.csv.sheet.empty(); });
  Json json{{"credence_bindings", hasSheet ? bindingsVersion : 2}};
  for (const BoundFile& each : bindings.files) json["files"].push_back(describe(each, folder));
  if (bindings.dropIncompleteRows) json["drop_incomplete_rows"] = true;
  for (const auto& [name, choice] : bindings.variables) {
    if (choice != VariableChoice{}) json["variables"][name] = describe(choice, folder);
  }
  for (const auto& [size, names] : bindings.labels) json["labels"][size] = names;
  return layout == JsonLayout::OneLine ? formats::dumpJson(json) : formats::dumpJson(json, 2) + '\n';
}

}  // namespace credence::run
