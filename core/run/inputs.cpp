#include "core/run/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/lang/ast.h"
#include "core/lang/compile.h"
#include "core/lang/walk.h"

namespace credence::run {
namespace {

/// The first error of a program, with all of them in its text.
class ProgramErrors final : public lang::ProgramError {
public:
  ProgramErrors(const lang::Source& source, const lang::Diagnostic& first, const std::string& text)
      : ProgramError(source, first), text_(text) {}

  [[nodiscard]] const char* what() const noexcept override { return text_.what(); }

private:
  Error text_;
};

std::string assignedName(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw Error(fmt::format("expected NAME=JSON, but got \"{}\"", printable(assignment)));
  }
  std::string name(assignment.substr(0, equals));
  name.erase(name.find_last_not_of(' ') + 1);
  return name;
}

Inputs loadProgram(const lang::Source& source) {
  const lang::Analysis analysis = lang::analyse(source);
  Inputs inputs{.program = analysis.program};
  const lang::Diagnostic* firstError = nullptr;
  std::string errors;
  for (const lang::Diagnostic& diagnostic : analysis.diagnostics) {
    if (diagnostic.severity == lang::Severity::Warning) {
      inputs.warnings.push_back(lang::render(source, diagnostic));
      continue;
    }
    if (firstError == nullptr) firstError = &diagnostic;
    errors += (errors.empty() ? "" : "\n") + lang::render(source, diagnostic);
  }
  if (firstError != nullptr) throw ProgramErrors(source, *firstError, errors);
  return inputs;
}

/// What a file holds by itself, with no declarations to go by.
array::NamedArrays valuesIn(const DataFile& file) {
  array::NamedArrays data = file.values;
  if (file.container) throw Error(fmt::format("{}: expected a table, Stan's JSON or an R dump", file.origin));
  for (std::size_t i = 0; file.table && i < file.names.size(); ++i) {
    const array::Column& column = file.table->columns[i];
    if (column.firstText() || !column.problem.empty()) continue;
    data[column.name] = {{column.numbers.size()}, column.numbers, file.origin};
  }
  if (!file.bindings) return data;
  for (const BoundFile& listed : file.bindings->files) {
    const DataFilePtr opened = openDataFile(listed);
    refuseNestedBindings(*opened);
    data.insert(opened->values.begin(), opened->values.end());
    for (const auto& [name, choice] : file.bindings->variables) {
      const bool isWhole = choice == VariableChoice{.file = listed.path};
      if (isWhole && opened->container && opened->names.size() == 1) data[name] = opened->read(0);
    }
  }
  return data;
}

std::vector<BoundFile> withSheets(const InputFiles& given) {
  const auto takesOne = [&given](const auto& path) {
    return !given.sheets.empty() && formats::mayHoldSheets(path);
  };
  const auto books = static_cast<std::size_t>(std::ranges::count_if(given.data, takesOne));
  if (books != 1 && books != given.sheets.size()) {
    throw Error(fmt::format(
        "--sheet needs one workbook under --data, or one for each sheet, but there are {}", books));
  }
  std::vector<BoundFile> files;
  auto sheet = given.sheets.begin();
  for (const std::filesystem::path& path : given.data) {
    const std::size_t count = !takesOne(path) ? 0 : books == 1 ? given.sheets.size() : 1;
    if (count == 0) files.push_back({path});
    for (std::size_t i = 0; i < count; ++i) files.push_back({path, {.sheet = *sheet++}});
  }
  return files;
}

/// Adds what each bindings file says, and opens every other file once.
std::vector<DataFilePtr> openFiles(const InputFiles& given, Bindings& bindings, const WorkOptions& work) {
  std::vector<DataFilePtr> plain;
  for (const BoundFile& named : withSheets(given)) {
    DataFilePtr file;
    try {
      file = openDataFile(named, work);
    } catch (const Error&) {
      // Bindings may yet say how to read it. If they do not, it fails again below.
      if (!isFile(named.path)) throw;
    }
    bindings.merge(file && file->bindings ? *file->bindings : Bindings{.files = {named}});
    if (file && !file->bindings) plain.push_back(std::move(file));
  }
  bindings.merge(given.choices);
  std::vector<DataFilePtr> files;
  for (const BoundFile& file : bindings.files) {
    const auto known = std::ranges::find_if(plain, [&file](const DataFilePtr& open) {
      return open->path == file.path && open->csv == file.csv && file.encoding.empty();
    });
    refuseNestedBindings(*files.emplace_back(known != plain.end() ? *known : openDataFile(file, work)));
  }
  return files;
}

/// model::Model would stop at a size that could not be inferred, and not at the variable that is to blame.
void reportCauses(const lang::Program& program, std::span<const BoundVariable> variables) {
  if (std::ranges::none_of(variables, &BoundVariable::isKnockOn)) return;
  const auto declarations = lang::declarationsOf(program, lang::Block::Data);
  std::optional<lang::Diagnostic> first;
  std::set<std::string_view> reported;
  std::string errors;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].problem.empty() || variables[i].isKnockOn) continue;
    // A fault of a whole file is the problem of each variable that it gives.
    if (!reported.insert(variables[i].problem).second) continue;
    const lang::Diagnostic diagnostic{.span = declarations[i]->nameSpan,
                                      .message = variables[i].problem + variables[i].question.spell()};
    if (!first) first = diagnostic;
    errors += (errors.empty() ? "" : "\n") + lang::render(program.source, diagnostic);
  }
  if (first) throw ProgramErrors(program.source, *first, errors);
}

}  // namespace

lang::Source loadSource(const std::filesystem::path& file, std::vector<std::filesystem::path> includePaths) {
  for (const std::filesystem::path& folder : includePaths) {
    if (!isFolder(folder)) throw Error(fmt::format("the include path {} is not a folder", folder.string()));
  }
  return {file.string(), readText(file), std::move(includePaths)};
}

array::NamedArrays loadData(const std::filesystem::path& file) {
  return valuesIn(*openDataFile({file}));
}

std::vector<std::string> dataNames(const lang::Program& program) {
  std::vector<std::string> names;
  for (const lang::Declaration* declaration : lang::declarationsOf(program, lang::Block::Data))
    names.push_back(declaration->name);
  return names;
}

std::vector<DataFilePtr> openInputs(const lang::Program& program, const InputFiles& files, Bindings& bindings,
                                    const WorkOptions& work) {
  Bindings assigned;
  for (const std::string& assignment : files.assignments) {
    const std::string name = assignedName(assignment);
    const std::string value = assignment.substr(assignment.find('=') + 1);
    formats::parseStanValue(value, name, "--set");
    assigned.variables[name].value = value;
    if (const auto choice = files.choices.variables.find(name); choice != files.choices.variables.end())
      assigned.variables[name].standardize = choice->second.standardize;
  }
  const std::vector<std::string> declared = dataNames(program);
  for (const Bindings* named : {&files.choices, &std::as_const(assigned)}) {
    for (const auto& [name, choice] : named->variables) {
      if (std::ranges::find(declared, name) != declared.end()) continue;
      throw Error(fmt::format("cannot set `{}`: the data block of {} declares no such variable",
                              printable(name), program.source.name));
    }
  }

  std::vector<DataFilePtr> opened = openFiles(files, bindings, work);
  bindings.merge(assigned);
  return opened;
}

Inputs loadInputs(const InputFiles& files, const WorkOptions& work) {
  Inputs inputs = loadProgram(loadSource(files.program, files.includePaths));
  Bindings bindings;
  const std::vector<DataFilePtr> opened = openInputs(*inputs.program, files, bindings, work);
  BoundData bound = bindData(*inputs.program, bindings, opened, {.stop = work.stop});
  if (files.hasData()) reportCauses(*inputs.program, bound.variables);
  inputs.data = std::move(bound.data);
  inputs.labels = std::move(bound.labels);
  inputs.variables = std::move(bound.variables);
  inputs.files = std::move(bindings.files);
  inputs.warnings.insert(inputs.warnings.end(), bound.warnings.begin(), bound.warnings.end());
  return inputs;
}

}  // namespace credence::run
