#include "app/cli/model_options.h"

#include <algorithm>
#include <string>
#include <vector>

#include "app/cli/console.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formats/tables/csv/records.h"

namespace credence::cli {
namespace {

void switchOff(std::string_view list, passes::Passes& passes) {
  std::vector<std::string_view> names;
  names.reserve(passes::passNames.size() + 1);
  for (const passes::PassName& pass : passes::passNames) names.push_back(pass.name);
  names.emplace_back("all");
  for (const std::string_view name : split(list, ",")) {
    const std::size_t choice = parseChoice(name, names);
    if (choice < passes::passNames.size()) {
      passes.*passes::passNames.at(choice).enabled = false;
    } else {
      passes = passes::Passes::none();
    }
  }
}

/// The columns are one row of CSV, so a name with a comma in it takes quotes. A first 1 is an intercept.
void bindColumns(std::string_view text, run::Bindings& choices) {
  const std::size_t equals = text.find('=');
  formats::csv::Records columns(text.substr(equals + 1), ',');
  if (equals == std::string_view::npos || equals == 0 || !columns.next() || columns.isBlank()) {
    throw UsageError("expected NAME=COLUMN, such as y=weight or X=1,age,dose, but got \"" + printable(text) +
                     "\"");
  }
  run::VariableChoice& choice = choices.variables[std::string(trim(text.substr(0, equals)))];
  choice.intercept = columns.raw().starts_with("1,");
  choice.from.assign(columns.fields().begin() + (choice.intercept ? 1 : 0), columns.fields().end());
}

}  // namespace

void declareInputs(Options& options, run::InputFiles& files) {
  options.argument("MODEL", files.program, "A Stan program");
  options.add("--include-path", "DIR", files.includePaths,
              "A folder in which #include looks; may be repeated");
  declareData(options, files);
}

void declareData(Options& options, run::InputFiles& files) {
  options.add("--data", "FILE", files.data,
              "A table of any format, Stan's JSON, an R dump, an array file or bindings; may be repeated");
  options.add("--sheet", "NAME", files.sheets,
              "The sheet of a workbook, or data frame of an .RData file; may be repeated");
  const auto takeAssignment = [&files](const std::string& text) {
    if (text.find('=') == std::string::npos || text.starts_with('=')) {
      throw UsageError("expected NAME=JSON, such as N=10, but got \"" + printable(text) + "\"");
    }
    files.assignments.push_back(text);
  };
  options.add(
      {"--set", "NAME=JSON", "Set one data variable, over any file; may be repeated", takeAssignment, true});
  run::Bindings& choices = files.choices;
  options.add({"--bind", "NAME=COLUMN,...",
               "Take a variable from this column or dataset, or a matrix from these columns; may be repeated",
               [&choices](const std::string& text) { bindColumns(text, choices); }, true});
  options.add({"--standardize", "NAME",
               "Give a vector, or each column of a matrix, mean 0 and sd 1; may be repeated",
               [&choices](const std::string& name) { choices.variables[name].standardize = true; }, true});
  options.add({"--indices", "NAME", "Treat a column of codes as labels; may be repeated",
               [&choices](const std::string& name) { choices.variables[name].indices = true; }, true});
  options.flag("--drop-incomplete", choices.dropIncompleteRows,
               "Leave out rows that lack a value which is needed");
}

void EngineOptions::declare(Options& options) {
  std::string help = "Switch passes off:";
  for (const passes::PassName& pass : passes::passNames) help.append(" ").append(pass.name).append(",");
  options.add({"--no-pass", "NAME,...", help + " or all",
               [this](const std::string& list) { switchOff(list, passes); }, true});
  options.flag("--graph", showGraph, "Print the graph of the log density");
  options.flag("--terms", showTerms, "Split the log density into likelihood, prior and Jacobian");
  options.add("--observed", "NAME", observed, "With --terms, take this data as observed; may be repeated");
  options.add("--seed", "N", seed, "For random numbers in transformed data (default 0)");
}

model::Model EngineOptions::prepare(const run::Inputs& inputs, const Context& context) const {
  return {
      inputs.program,
      inputs.data,
      {.passes = passes, .seed = seed, .print = printProgramOutput, .stop = context.stop, .device = device}};
}

std::optional<model::Terms> EngineOptions::termsOf(const model::Model& model) const {
  if (!showTerms) return std::nullopt;
  return model::Terms(model, observed);
}

void printProgramOutput(std::string_view line) {
  printMessage(printable(line, line.size()));
}

}  // namespace credence::cli
