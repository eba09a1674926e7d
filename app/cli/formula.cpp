#include "core/formula/formula.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formula/specification.h"
#include "core/run/named_files.h"

namespace credence::cli {
namespace {

Json describe(const formula::Prior& prior) {
  const formula::PriorCurve curve = formula::curveOf(prior);
  return {{"name", prior.name},
          {"prior", prior.text()},
          {"default", prior.isDefault},
          {"q5", curve.q5},
          {"q95", curve.q95}};
}

std::string tableOf(std::span<const formula::Prior> priors) {
  std::vector<std::vector<std::string>> lines{{"parameter", "prior", "5%", "95%"}};
  for (const formula::Prior& prior : priors) {
    const formula::PriorCurve curve = formula::curveOf(prior);
    lines.push_back({printable(prior.name), prior.text(), fmt::format("{:.4g}", curve.q5),
                     fmt::format("{:.4g}", curve.q95)});
  }
  return alignedTable(lines);
}

[[noreturn]] void refuse(const std::string& origin, std::string_view key, const std::string& name,
                         std::string_view remedy) {
  throw Error(
      fmt::format(R"({} sets "{}" for {}, which a formula does not take from it. Remove that, and {})",
                  origin, key, printable(name), printable(remedy, 400)));
}

void compareChoices(const run::Bindings& given, const run::Bindings& own, const std::string& name,
                    const std::string& origin) {
  const run::VariableChoice& variable = own.variables.at(name);
  const std::string column = formula::quoteName(variable.from[0]);
  for (const auto& [theirs, choice] : given.variables) {
    const bool isOfColumn = choice.from.empty() ? formula::findColumn(theirs, variable.from).has_value()
                                                : choice.from == variable.from;
    if ((!isOfColumn && theirs != name) ||
        std::ranges::count(own.variables, choice, [](const auto& entry) { return entry.second; }) > 0)
      continue;
    if (choice.standardize) refuse(origin, "standardize", theirs, fmt::format("write scale({})", column));
    if (choice.indices && !variable.indices)
      refuse(origin, "indices", theirs, fmt::format("write factor({})", column));
    if (!choice.values.empty()) refuse(origin, "values", theirs, "write them with ifelse()");
    if (!choice.value.empty()) refuse(origin, "value", theirs, "put the values in the table");
    if (!isOfColumn && !choice.from.empty())
      refuse(origin, "from", theirs, "name that column in the formula");
  }
}

/// Of a bindings file, a formula takes only the table. Throws Error if the file says anything else of the
/// model's columns than the model does, and gives a warning for each list of labels that it cannot place.
std::vector<std::string> compare(run::Bindings given, const run::Bindings& own, const std::string& origin) {
  for (const auto& [name, variable] : own.variables) {
    if (variable.from.empty()) continue;
    compareChoices(given, own, name, origin);
    const auto levels = own.labels.find("N_" + name);
    if (levels == own.labels.end()) continue;
    for (const std::string& key : {levels->first, name, variable.from[0]}) {
      auto listed = given.labels.extract(key);
      if (listed.empty()) continue;
      std::erase_if(listed.mapped(),
                    [&](const auto& level) { return std::ranges::count(levels->second, level) == 0; });
      if (listed.mapped() == levels->second) continue;
      refuse(origin, "labels", key,
             fmt::format(R"(write factor({}, levels = c("{}")))", formula::quoteName(variable.from[0]),
                         fmt::join(listed.mapped(), R"(", ")")));
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [key, labels] : given.labels) {
    if (!own.labels.contains(key))
      warnings.push_back(
          fmt::format("the labels of {} in {} are of no factor in the formula", printable(key), origin));
  }
  return warnings;
}

class Formula final : public Command {
public:
  Formula() : Command("formula", "Write a Stan program and its bindings from a formula and a table") {}

  void declare(Options& options) override {
    options.argument("FORMULA", request_.formulas,
                     "Such as 'y ~ x + (1 | g)', and then any for other parameters: 'sigma ~ x'");
    options.add("--data", "TABLE", data_, "A table, or a bindings file that says how to read one").required =
        true;
    options.add("--sheet", "NAME", sheet_, "The sheet of a workbook");
    options.add("--family", "NAME", request_.family, "As brms spells it (default gaussian)");
    options.add("--link", "NAME", request_.link, "Another link than the family's usual one");
    options.add({"--prior", "NAME=PRIOR",
                 "Such as 'b[x]=normal(0, 5)' or 'sigma=90% between 1 and 4'; may be repeated",
                 [this](const std::string& text) { takePrior(text); }, true});
    options.flag("--drop-incomplete", request_.dropIncompleteRows,
                 "Leave out rows that lack a value which is needed");
    options.add("-o,--output", "NAME.stan", output_, "The program; NAME.bindings.json is written beside it")
        .required = true;
    options.flag("--overwrite", overwrite_, "Replace what is already there");
  }

  ExitStatus run(const Context& context) override {
    const formula::Model model = formula::writeModel(request_, *openTable(context), context.stop);
    std::vector<std::string> warnings = report(model);
    for (std::string& warning : compare(given_, model.bindings, data_.string()))
      printWarning(warnings.emplace_back(std::move(warning)));
    if (!model.unusedPriors.empty()) {
      throw Error(fmt::format("no prior is called {}; there are {}", printable(model.unusedPriors[0]),
                              printable(join(model.priors, ", ", &formula::Prior::name), 600)));
    }
    formula::saveModel(model, output_,
                       {overwrite_, [this] { return run::filesBehind(formats::Paths{data_}); }});
    const std::string bindings = run::bindingsFileOf(output_).string();
    if (!context.json) {
      printResult(fmt::format(
          "{}\nWrote {} and {}, for {} rows. To fit them:\n  credence-cli sample {} --data {} --output RUN\n",
          tableOf(model.priors), printable(output_.string(), 400), printable(bindings, 400), model.rows,
          printable(shellWord(output_.string()), 400), printable(shellWord(bindings), 400)));
      return ExitStatus::Success;
    }
    Json priors = Json::array();
    for (const formula::Prior& prior : model.priors) priors.push_back(describe(prior));
    printJson({{"program", output_.string()},
               {"bindings", bindings},
               {"rows", model.rows},
               {"coefficients", model.coefficients},
               {"priors", priors},
               {"warnings", warnings}});
    return ExitStatus::Success;
  }

private:
  /// Prints the messages, and gives the warnings. The last error is thrown.
  [[nodiscard]] std::vector<std::string> report(const formula::Model& model) const {
    std::vector<formula::Message> messages = model.messages;
    std::ranges::stable_sort(messages, std::greater(), &formula::Message::severity);
    std::vector<std::string> warnings;
    for (const formula::Message& message : messages) {
      const auto [position, span] = message.place;
      const bool isWarning = message.severity == lang::Severity::Warning;
      const bool isLastError = !isWarning && &message == &messages.back();
      if (isLastError && span.end == 0) throw Error(message.text);
      const lang::Source source{
          request_.formulas.size() == 1 ? "formula" : fmt::format("formula {}", position + 1),
          request_.formulas[position]};
      const lang::Diagnostic diagnostic{
          message.severity, span, message.text + (message.isOfMissingRows ? " with --drop-incomplete" : "")};
      if (isLastError) throw lang::ProgramError(source, diagnostic);
      printMessage(span.end > 0 ? lang::render(source, diagnostic)
                                : (isWarning ? "warning: " : "error: ") + message.text);
      if (isWarning) warnings.push_back(message.text);
    }
    return warnings;
  }

  /// A name may hold `=`, as in `b[I(x == 1)TRUE]`, but a prior does not.
  void takePrior(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0)
      throw UsageError("expected NAME=PRIOR, such as 'b=normal(0, 5)', but got \"" + printable(text) + "\"");
    request_.priors[std::string(trim(text.substr(0, equals)))] = trim(text.substr(equals + 1));
  }

  run::DataFilePtr openTable(const Context& context) {
    const WorkOptions work{.stop = context.stop};
    request_.table = {.path = data_, .csv = {.sheet = sheet_}};
    run::DataFilePtr file = run::openDataFile(request_.table, work);
    if (!file->bindings) return file;
    if (file->bindings->files.size() != 1) throw Error(fmt::format("{} must list one table", file->origin));
    given_ = *file->bindings;
    request_.table = given_.files[0];
    request_.dropIncompleteRows = request_.dropIncompleteRows || given_.dropIncompleteRows;
    if (!sheet_.empty()) request_.table.csv.sheet = sheet_;
    return run::openDataFile(request_.table, work);
  }

  formula::Request request_;
  std::filesystem::path data_;
  run::Bindings given_;
  std::string sheet_;
  std::filesystem::path output_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> makeFormula() {
  return std::make_unique<Formula>();
}

}  // namespace credence::cli
