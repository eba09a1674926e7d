#include "core/run/binding/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/array/container.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/lang/suggest.h"

namespace credence::run {
namespace {

using Matches = std::vector<Match>;
using Spell = std::string (*)(std::string_view);

std::string exactName(std::string_view name) {
  return std::string(name);
}

/// From the strictest way to compare names to the loosest.
constexpr std::array<Spell, 3> spellings{exactName, toLowerAscii, looseName};

/// `y` for `y.npy` and `y.data.csv`.
std::string stemOf(const DataFile& file) {
  const std::string name = withoutSlash(file.path).filename().string();
  return name.substr(0, name.find('.'));
}

/// A dataset goes by its whole path or its last part, and one with no name by its file's.
bool isCalled(const DataFile& file, std::size_t entry, const std::string& spelt, Spell spell) {
  const std::string& name = file.names[entry];
  if (spell(name) == spelt) return true;
  return file.container && spell(name.empty() ? stemOf(file) : array::lastName(name)) == spelt;
}

std::string describe(const Match& match) {
  const std::string& name = match.file->names[match.entries.front()];
  if (name.empty()) return match.file->origin;
  if (!match.file->table) return fmt::format("\"{}\" in {}", printable(name), match.file->origin);
  return fmt::format("column {} (\"{}\") of {}", match.entries.front() + 1, printable(name),
                     match.file->origin);
}

bool sameValue(const Match& a, const Match& b) {
  if (a.file->table && b.file->table) {
    const array::Column& x = a.file->table->columns[a.entries.front()];
    const array::Column& y = b.file->table->columns[b.entries.front()];
    return a.entries.size() == 1 && b.entries.size() == 1 && array::sameNumbers(x.numbers, y.numbers) &&
           x.codes == y.codes &&
           std::ranges::equal(x.spellings, y.spellings, {}, &array::Spelling::text, &array::Spelling::text);
  }
  if (a.file->values.empty() || b.file->values.empty()) return false;
  const array::DataArray& x = a.file->values.at(a.file->names[a.entries.front()]);
  const array::DataArray& y = b.file->values.at(b.file->names[b.entries.front()]);
  return array::sameValue(x, y);
}

/// Whether every number of a column is the same, as when it repeats a scalar.
bool isConstant(const array::Column& column) {
  const auto first = std::ranges::find_if_not(column.numbers, [](double x) { return std::isnan(x); });
  return first != column.numbers.end() &&
         std::all_of(first, column.numbers.end(), [first](double x) { return std::isnan(x) || x == *first; });
}

class Matcher {
public:
  Matcher(std::span<const DataVariable> variables, std::span<const DataFilePtr> files)
      : variables_(variables), files_(files) {}

  [[nodiscard]] Matches candidates(const DataVariable& variable, const VariableChoice& choice) const {
    if (!choice.value.empty()) return {};
    std::vector<const DataFile*> files;
    for (const DataFilePtr& file : files_) {
      std::error_code ignored;
      if (choice.file.empty() || std::filesystem::equivalent(choice.file, file->path, ignored))
        files.push_back(file.get());
    }
    if (files.empty() && !choice.file.empty()) {
      return {{.problem = fmt::format("{} is bound to {}, which is not among the data files", variable.name,
                                      choice.file.string())}};
    }
    if (!choice.from.empty()) return chosen(variable, choice.from, files);
    for (const Spell spell : spellings) {
      if (Matches found = named(variable, spell, files); !found.empty()) return found;
    }
    Matches found;
    for (const DataFile* file : files) {
      Match match = numbered(variable, *file);
      if (match.entries.empty() && (!choice.file.empty() || isNamesake(variable, *file)))
        match = whole(variable, *file);
      if (!match.entries.empty()) found.push_back(std::move(match));
    }
    return found;
  }

private:
  [[nodiscard]] bool isDeclared(std::string_view name) const {
    return std::ranges::count(variables_, name, &DataVariable::name) > 0;
  }

  /// `x.npy` is not also the file of `X` if both are declared.
  [[nodiscard]] bool isNamesake(const DataVariable& variable, const DataFile& file) const {
    const std::string stem = stemOf(file);
    if (variable.axes.empty()) return stem == variable.name && !file.table;
    return stem == variable.name || (!isDeclared(stem) && looseName(stem) == looseName(variable.name));
  }

  [[nodiscard]] Matches named(const DataVariable& variable, Spell spell,
                              std::span<const DataFile* const> files) const {
    const std::string spelt = spell(variable.name);
    const bool isExact = spell == exactName;
    const bool hasRival = std::ranges::any_of(variables_, [&](const DataVariable& other) {
      return &other != &variable && !other.isSize && spell(other.name) == spelt;
    });
    Matches found;
    // A size is better inferred than taken from a column `n` that means something else.
    if (!isExact && (hasRival || variable.isSize)) return found;
    for (const DataFile* file : files) {
      // Stan's own formats keep Stan's rule that case matters.
      if (!isExact && !file->values.empty()) continue;
      for (std::size_t entry = 0; entry < file->names.size(); ++entry) {
        if (!isCalled(*file, entry, spelt, spell)) continue;
        if (variable.isSize && file->table && !isConstant(file->table->columns[entry])) continue;
        found.push_back({file, {entry}});
      }
    }
    return found;
  }

  /// The columns `X1`, `X2` and so on of a matrix `X`, also as `X.1` or `X_1`.
  [[nodiscard]] Match numbered(const DataVariable& variable, const DataFile& file) const {
    Match match{&file};
    if (!file.table || variable.axes.size() != 2) return match;
    std::multimap<std::string, std::size_t> entries;
    for (const std::string& name : file.names) entries.emplace(looseName(name), entries.size());
    for (const char* joint : {"", "_"}) {
      const auto nameOf = [&](std::size_t n) {
        return fmt::format("{}{}{}", looseName(variable.name), joint, n);
      };
      std::size_t n = entries.contains(nameOf(0)) ? 0 : 1;
      for (; entries.count(nameOf(n)) == 1; ++n) match.entries.push_back(entries.find(nameOf(n))->second);
      if (match.entries.empty()) continue;
      const std::string prefix = looseName(variable.name) + joint;
      for (const auto& [name, entry] : entries) {
        if (!name.starts_with(prefix) || isDeclared(file.names[entry]) ||
            parseInteger(name.substr(prefix.size())).value_or(0) < static_cast<std::int64_t>(n))
          continue;
        match.problem = fmt::format(
            "the numbered columns of {} in {} have a gap or a repeat at \"{}\"; say which to take",
            variable.name, file.origin, printable(file.names[entry]));
        break;
      }
      break;
    }
    return match;
  }

  /// All that a file holds, less a table's unnamed index.
  static Match whole(const DataVariable& variable, const DataFile& file) {
    Match match{&file};
    const bool hasIndex = file.table && file.table->hasHeader && file.names.size() > 1 &&
                          file.names[0] == "V1" && (file.names[1] != "V2");
    for (std::size_t entry = hasIndex ? 1 : 0; entry < file.names.size(); ++entry)
      match.entries.push_back(entry);
    const bool fits = match.entries.size() == 1 || (file.table && variable.axes.size() == 2);
    if (!fits || !file.values.empty()) match.entries.clear();
    return match;
  }

  [[nodiscard]] Matches chosen(const DataVariable& variable, const std::vector<std::string>& from,
                               std::span<const DataFile* const> files) const {
    Matches found;
    std::string_view lacking = from.front();
    for (const DataFile* file : files) {
      Match match{file};
      for (const std::string& name : from) {
        const std::vector<std::size_t> entries = entriesCalled(*file, name);
        if (entries.size() > 1 && from.size() == 1) return {{file, {entries[0]}}, {file, {entries[1]}}};
        if (entries.size() > 1) {
          match.problem = fmt::format("{} is made from \"{}\", but {} has several columns of that name",
                                      variable.name, printable(name), file->origin);
        }
        if (entries.empty()) break;
        match.entries.push_back(entries.front());
      }
      if (match.entries.size() < from.size()) {
        if (!match.entries.empty()) lacking = from[match.entries.size()];
        continue;
      }
      if (from.size() > 1 && !file->table) {
        match.problem = fmt::format(
            "{} is made from several entries of {}, but only a table's columns can be "
            "put together",
            variable.name, file->origin);
      }
      found.push_back(std::move(match));
    }
    if (!found.empty()) return found;
    return {{.problem = fmt::format("{} is bound to \"{}\", but {}", variable.name, printable(lacking),
                                    describeUnmatched(lacking, files_))}};
  }

  static std::vector<std::size_t> entriesCalled(const DataFile& file, std::string_view name) {
    std::vector<std::size_t> entries;
    for (const Spell spell : spellings) {
      const std::string spelt = spell(trim(name));
      for (std::size_t entry = 0; entry < file.names.size(); ++entry) {
        if (isCalled(file, entry, spelt, spell)) entries.push_back(entry);
      }
      if (!entries.empty()) break;
    }
    return entries;
  }

  std::span<const DataVariable> variables_;
  std::span<const DataFilePtr> files_;
};

/// Two tables often share the column that links them. It belongs to the one whose rows the variable counts.
void preferNeighbours(std::span<const DataVariable> variables, const Bindings& bindings,
                      std::vector<Matches>& candidates, std::size_t index) {
  const auto rowsOf = [&](std::size_t i) {
    return variables[i].axes.empty() ? "" : variables[i].axes[0].key;
  };
  const auto isColumn = [](const Match& match) { return match.file != nullptr && match.file->table; };
  if (rowsOf(index).empty() || !std::ranges::all_of(candidates[index], isColumn)) return;
  std::set<const DataFile*> neighbours;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (candidates[i].size() == 1 && rowsOf(i) == rowsOf(index)) neighbours.insert(candidates[i][0].file);
  }
  const auto isNear = [&neighbours](const Match& match) { return neighbours.contains(match.file); };
  Matches& own = candidates[index];
  if (std::ranges::none_of(own, isNear)) return;
  std::erase_if(own, std::not_fn(isNear));
  // Tables that are joined by it agree on it.
  const auto isKey = [&](const Match& match) {
    const auto key = match.file->keyIn(bindings);
    const std::string& name = match.file->names[match.entries.front()];
    return match.entries.size() == 1 && std::ranges::count(own, match.file, &Match::file) == 1 &&
           (!key || std::ranges::count(*key, looseName(name), looseName) > 0);
  };
  if (variables[index].isInt && std::ranges::all_of(own, isKey)) own.resize(1);
}

}  // namespace

std::string looseName(std::string_view name) {
  std::string loose;
  for (const char c : toLowerAscii(trim(name))) {
    const bool isJoint = c == ' ' || c == '.' || c == '-' || c == '_' || c == '\n';
    if (!isJoint || !loose.ends_with('_')) loose += isJoint ? '_' : c;
  }
  return loose;
}

std::vector<Match> matchVariables(std::span<const DataVariable> variables, const Bindings& bindings,
                                  std::span<const DataFilePtr> files) {
  const Matcher matcher(variables, files);
  std::vector<Matches> candidates;
  for (const DataVariable& variable : variables) {
    const auto choice = bindings.variables.find(variable.name);
    candidates.push_back(
        matcher.candidates(variable, choice == bindings.variables.end() ? VariableChoice{} : choice->second));
  }
  Matches matches(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (candidates[i].empty()) continue;
    if (candidates[i].size() > 1) preferNeighbours(variables, bindings, candidates, i);
    matches[i] = candidates[i].front();
    for (const Match& other : std::span(candidates[i]).subspan(1)) {
      if (sameValue(matches[i], other)) continue;
      matches[i] = {.problem =
                        fmt::format("`{}` has one value in {} and another in {}; remove one of them, or "
                                    "choose its source",
                                    variables[i].name, describe(matches[i]), describe(other))};
      break;
    }
  }
  return matches;
}

std::string describeUnmatched(std::string_view name, std::span<const DataFilePtr> files) {
  constexpr std::size_t mostListed = 12;
  if (files.empty()) return fmt::format("{} needs a value, and no data were given", printable(name));
  std::string text = fmt::format("the data have no {}", printable(name));
  std::vector<std::string_view> known;
  for (const DataFilePtr& file : files) {
    for (const auto& [other, value] : file->values) {
      if (toLowerAscii(other) != toLowerAscii(name)) continue;
      return fmt::format("{}; {} has {}, but names are case sensitive", text, file->origin, printable(other));
    }
    if (!file->values.empty() || file->names.empty()) continue;
    if (file->names.front().empty()) {
      text += fmt::format("; {} goes by the name {}", file->origin, printable(stemOf(*file)));
      continue;
    }
    std::vector<std::string> listed;
    for (const std::string& other : file->names) {
      if (listed.size() <= mostListed)
        listed.push_back(listed.size() < mostListed ? printable(other, 30) : "...");
      if (printable(other) == other) known.push_back(other);
    }
    text += fmt::format("; {} has {}{}", file->origin,
                        file->table && !file->table->hasHeader ? "no header, so its columns are " : "",
                        fmt::join(listed, ", "));
  }
  return text + lang::suggest(name, known);
}

}  // namespace credence::run
