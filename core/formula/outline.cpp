#include "core/formula/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/formula/specification.h"
#include "core/lang/walk.h"
#include "core/run/binding/data_block.h"

namespace credence::formula {
namespace {

constexpr std::string_view signature = "// Written by Credence (format 1, checksum ";

/// FNV-1a, of all but white space, which an editor may change unasked.
std::string checksumOf(std::string_view above, std::string_view below) {
  std::uint32_t hash = 0x811C9DC5U;
  for (const std::string_view text : {above, below}) {
    for (const char c : text) {
      if (static_cast<unsigned char>(c) > ' ') hash = (hash ^ static_cast<unsigned char>(c)) * 0x1000193U;
    }
  }
  return fmt::format("{:08x}", hash);
}

std::string lineOf(std::string_view key, std::string value) {
  std::ranges::replace_if(
      value, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  return fmt::format("// {}: {}\n", key, repairUtf8(trim(value)));
}

void readLine(std::string_view key, std::string_view value, Request& request) {
  if (key == "Formula") request.formulas.emplace_back(value);
  if (key == "Family") request.family = value;
  if (key == "Link") request.link = value;
  if (key == "Table") request.table.path = value;
  if (key == "Incomplete rows") request.dropIncompleteRows = true;
  if (const std::size_t tilde = value.rfind(" ~ "); key == "Prior" && tilde != std::string_view::npos)
    request.priors.emplace(value.substr(0, tilde), value.substr(tilde + 3));
}

/// The variable that holds a column for a use. A column may have two: its numbers and its levels.
Outline::Variable* variableFor(const Use& use, std::span<const std::string> columns, Outline& outline) {
  const std::optional<std::size_t> column = findColumn(use.name->text, columns);
  Outline::Variable* found = nullptr;
  for (Outline::Variable& variable : outline.variables) {
    if (!column || variable.columns != std::vector{columns[*column]}) continue;
    if (found == nullptr || variable.size.empty() != (use.form == Use::Form::Levels)) found = &variable;
  }
  return found;
}

void addUses(std::span<const Use> uses, std::span<const std::string> columns, Outline& outline) {
  std::map<std::size_t, std::vector<std::string>> terms;
  for (const Use& use : uses) {
    Outline::Variable* variable = variableFor(use, columns, outline);
    if (variable == nullptr || use.role == Role::Group) continue;
    variable->roles.insert(use.role);
    if (use.role == Role::Predictor && std::ranges::count(terms[use.term], variable->name) == 0)
      terms[use.term].push_back(variable->name);
  }
  for (const auto& [number, term] : terms) {
    const auto isSame = [&one = term](const auto& other) { return std::ranges::is_permutation(one, other); };
    if (std::ranges::none_of(outline.terms, isSame)) outline.terms.push_back(term);
  }
}

/// By the prefixes that their writers give them.
void addParameters(const lang::Program& program, Outline& outline) {
  using lang::Block;
  for (const Block block : {Block::GeneratedQuantities, Block::Parameters}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(program, block)) {
      const std::string& name = declaration->name;
      const std::vector<run::DeclaredAxis> axes = run::axesOf(program, *declaration);
      const std::string last = axes.empty() ? "" : axes.back().key;
      const auto group = std::ranges::find(outline.variables, last, &Outline::Variable::size);
      if (name.starts_with("z_") && !last.empty() && group != outline.variables.end()) {
        group->roles.insert(Role::Group);
        outline.effects.push_back({last, name});
      }
      if (!name.starts_with("z_") && !name.starts_with("L_") && !name.starts_with("centred_") &&
          last != outline.rows)
        outline.results.push_back(name);
    }
  }
  // Intercepts lead, and correlations follow the sds.
  std::ranges::stable_partition(outline.results,
                                [](const std::string& name) { return !name.starts_with("cor_"); });
}

}  // namespace

std::string withHeader(const Request& request, std::string_view body) {
  std::string text;
  for (const std::string& formula : request.formulas) text += lineOf("Formula", formula);
  text += lineOf("Family", request.family);
  if (!request.link.empty()) text += lineOf("Link", request.link);
  for (const auto& [name, prior] : request.priors)
    text += lineOf("Prior", fmt::format("{} ~ {}", name, prior));
  text += lineOf("Table", request.table.path.filename().string());
  if (request.dropIncompleteRows) text += lineOf("Incomplete rows", "left out");
  return fmt::format("{}{}{})\n{}", text, signature, checksumOf(text, body), body);
}

std::optional<Header> readHeader(std::string_view program) {
  const std::size_t start = program.find(fmt::format("\n{}", signature));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view above = program.substr(0, start);
  const std::string_view rest = program.substr(start + 1 + signature.size());
  const std::size_t end = std::min(rest.find('\n'), rest.size());
  Header header{.isEdited = trim(rest.substr(0, end)) != checksumOf(above, rest.substr(end)) + ')'};
  for (const std::string_view line : splitLines(above)) {
    if (const std::size_t colon = line.find(": "); line.starts_with("// ") && colon != std::string_view::npos)
      readLine(line.substr(3, colon - 3), trim(line.substr(colon + 2)), header.request);
  }
  return header;
}

std::optional<Outline> outlineOf(const lang::Program& program, const run::Bindings& bindings) {
  std::optional<Header> header = readHeader(program.source.text);
  const Family* family = header ? findFamily(header->request.family) : nullptr;
  if (family == nullptr) return std::nullopt;
  Outline outline{std::move(*header)};
  std::vector<std::string> columns;
  for (const run::DataVariable& variable : run::describeDataBlock(program)) {
    const auto choice = bindings.variables.find(variable.name);
    if (choice == bindings.variables.end() || choice->second.from.empty() || variable.axes.empty()) continue;
    outline.rows = variable.axes[0].key;
    const bool hasLevels = choice->second.indices && !variable.indexes.empty();
    outline.variables.push_back(
        {variable.name, choice->second.from, hasLevels ? variable.indexes[0].key : ""});
    for (const std::string& column : choice->second.from) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
  }
  try {
    const Specification specification = specify(outline.header.request.formulas, columns);
    addUses(usesOf(specification, family->support), columns, outline);
    outline.isSeries = specification.predictors[0].autoregression.has_value();
  } catch (const Mistake&) {
    return std::nullopt;
  }
  addParameters(program, outline);
  return outline;
}

}  // namespace credence::formula
