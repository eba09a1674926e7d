#include "core/formats/figures/names.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/formats/json/versioned.h"

namespace credence::formats {
namespace {

constexpr std::uint64_t formatVersion = 1;

}  // namespace

std::string Names::of(std::string_view label) const {
  const auto whole = [this](std::string_view part) {
    const auto found = given.find(part);
    return found != given.end() ? found->second : std::string(part);
  };
  std::size_t mark = label.find('[');
  // A panel's title, as in "Subject = 3".
  if (const std::size_t equals = label.find(" = ");
      equals != std::string_view::npos && !given.contains(label))
    return of(label.substr(0, equals)) + std::string(label.substr(equals));
  if (given.contains(label) || mark == std::string_view::npos || !label.ends_with(']')) return whole(label);
  std::string name = whole(label.substr(0, mark));
  while (mark + 1 < label.size()) {
    const std::size_t next = std::min(label.find(',', mark + 1), label.size() - 1);
    name += label[mark] + whole(label.substr(mark + 1, next - mark - 1));
    mark = next;
  }
  return name + ']';
}

void Names::assign(std::string_view assignment) {
  int depth = 0;
  for (std::size_t i = 1; i + 1 < assignment.size(); ++i) {
    depth += (assignment[i] == '[' ? 1 : 0) - (assignment[i] == ']' ? 1 : 0);
    if (assignment[i] != '=' || depth > 0) continue;
    given[std::string(assignment.substr(0, i))] = assignment.substr(i + 1);
    return;
  }
  throw Error(fmt::format("a new name is given as LABEL=TEXT, and not as '{}'", printable(assignment)));
}

Names readNames(const std::filesystem::path& file) {
  if (!isFile(file)) return {};
  const Json names = readVersioned(file, formatVersion).value("names", Json());
  if (!names.is_object() || !std::ranges::all_of(names, [](const Json& one) { return one.is_string(); }))
    throw Error(file.string() + " must hold an object of texts, the names");
  Names read;
  for (const auto& [label, name] : names.items()) read.given[label] = name.get<std::string>();
  return read;
}

void keepNames(const std::filesystem::path& file, const Names& names) {
  if (readNames(file) == names) return;
  Json document{{"format_version", formatVersion}, {"names", Json::object()}};
  for (const auto& [label, name] : names.given) document["names"][label] = name;
  createFolder(file.parent_path());
  replaceFile(file, dumpJson(document, 2) + '\n', Durability::Power);
}

}  // namespace credence::formats
