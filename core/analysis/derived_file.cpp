#include "core/analysis/derived_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text/words.h"
#include "core/formats/json/versioned.h"
#include "core/formats/traces/run_folder.h"

namespace credence::analysis {
namespace {

using formats::Json;

constexpr std::uint64_t formatVersion = 1;

}  // namespace

std::vector<std::string> readDefinitions(const std::filesystem::path& run) {
  const std::filesystem::path file = run / formats::run_files::derived;
  if (!isFile(file)) return {};
  const Json definitions = formats::readVersioned(file, formatVersion).value("definitions", Json());
  if (!definitions.is_array() ||
      !std::ranges::all_of(definitions, [](const Json& one) { return one.is_string(); }))
    throw Error(file.string() + " must hold a format_version and a list of texts, the definitions");
  return definitions.get<std::vector<std::string>>();
}

void keepDefinitions(const std::filesystem::path& run, std::span<const std::string> definitions) {
  if (std::ranges::equal(readDefinitions(run), definitions)) return;
  const std::filesystem::path file = run / formats::run_files::derived;
  if (definitions.empty()) return removePath(file);
  const Json document{{"format_version", formatVersion},
                      {"definitions", std::vector(definitions.begin(), definitions.end())}};
  replaceFile(file, formats::dumpJson(document, 2) + '\n');
}

std::string_view nameDefinedBy(std::string_view definition) {
  return trim(definition.substr(0, definition.find('=')));
}

std::vector<std::string> withDefinitions(std::vector<std::string> kept, std::span<const std::string> added) {
  std::erase_if(kept, [&](const std::string& one) {
    return std::ranges::count(added, nameDefinedBy(one), nameDefinedBy) > 0;
  });
  kept.insert(kept.end(), added.begin(), added.end());
  return kept;
}

}  // namespace credence::analysis
