#include "core/run/binding/bindings.h"

#include <algorithm>

namespace credence::run {

namespace fs = std::filesystem;

void Bindings::merge(const Bindings& later) {
  for (const BoundFile& file : later.files) {
    const auto known = std::ranges::find_if(files, [&file](const BoundFile& other) {
      std::error_code ignored;
      if (!other.csv.sheet.empty() && !file.csv.sheet.empty() && other.csv.sheet != file.csv.sheet)
        return false;
      return other.path == file.path || fs::equivalent(other.path, file.path, ignored);
    });
    if (known == files.end()) {
      files.push_back(file);
      continue;
    }
    const auto take = []<class Setting>(Setting& setting, const Setting& given) {
      if (given != Setting{}) setting = given;
    };
    take(known->csv.sheet, file.csv.sheet);
    take(known->csv.decimalMark, file.csv.decimalMark);
    take(known->csv.headerRow, file.csv.headerRow);
    take(known->csv.missing, file.csv.missing);
    take(known->csv.summaryRows, file.csv.summaryRows);
    take(known->encoding, file.encoding);
    take(known->key, file.key);
  }
  for (const auto& [name, choice] : later.variables) {
    VariableChoice& merged = variables[name];
    if (!choice.from.empty() || !choice.value.empty() || !choice.file.empty()) merged = choice;
    merged.intercept = merged.intercept || choice.intercept;
    merged.standardize = merged.standardize || choice.standardize;
    merged.indices = merged.indices || choice.indices;
    if (choice.indices || !choice.values.empty()) merged.values = choice.values;
  }
  for (const auto& [size, names] : later.labels) labels[size] = names;
  std::erase_if(labels, [](const auto& entry) { return entry.second.empty(); });
  dropIncompleteRows = dropIncompleteRows || later.dropIncompleteRows;
}

fs::path bindingsFileOf(const fs::path& program) {
  return fs::path(program).replace_extension(".bindings.json");
}

}  // namespace credence::run
