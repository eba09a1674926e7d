#include "core/analysis/new_data.h"

#include <fmt/core.h>

#include <cmath>

#include "core/analysis/new_groups.h"
#include "core/array/column_type.h"
#include "core/formats/json/document.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/interpret/terms/term_logger.h"
#include "core/lang/data_flow.h"
#include "core/lang/walk.h"
#include "core/run/binding/matching.h"

namespace credence::analysis {
namespace {

using array::DataArray;
using formula::Role;

/// Whether some column has mean 0 and sd 1, to rounding.
bool isStandardised(const DataArray& array) {
  if (array.shape.empty() || array.shape[0] < 2) return false;
  const std::size_t width = array.values.size() / array.shape[0];
  const auto count = static_cast<double>(array.shape[0]);
  for (std::size_t column = 0; column < width; ++column) {
    double sum = 0;
    double squares = 0;
    for (std::size_t i = column; i < array.values.size(); i += width) {
      sum += array.values[i];
      squares += array.values[i] * array.values[i];
    }
    if (std::abs(sum) < 1e-10 * count && std::abs(squares - (count - 1)) < 1e-10 * count) return true;
  }
  return false;
}

void scale(DataArray& array, std::span<const run::Scaling> scalings) {
  const std::size_t width = array.shape.size() == 2 ? array.shape[1] : 1;
  // An intercept comes first, and has none. The model names a wrong width.
  for (std::size_t i = 0; width >= scalings.size() && i < array.values.size(); ++i) {
    if (i % width + scalings.size() < width) continue;
    const auto& [mean, sd] = scalings[i % width + scalings.size() - width];
    array.values[i] = (array.values[i] - mean) / sd;
  }
}

/// A value that the program is likely to accept: the least of counts, a middle one of reals, and for counts
/// or shares in categories the first row.
DataArray standIn(const run::DataVariable& variable, const DataArray& original,
                  const array::NamedArrays& data) {
  DataArray array{original.shape, {}, original.origin};
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const auto size = data.find(variable.axes[axis].size);
    if (size != data.end() && size->second.values.size() == 1)
      array.shape[axis] =
          static_cast<std::size_t>(size->second.values[0] + static_cast<double>(variable.axes[axis].offset));
    count *= array.shape[axis];
  }
  if (original.values.empty())
    throw Error(fmt::format("the new data must give {}, since the run has none", variable.name));
  std::vector<double> row = original.values;
  if (original.shape.size() > 1) {
    row.resize(row.size() / original.shape[0]);
  } else {
    std::ranges::sort(row);
    row = {row[variable.isInt ? 0 : row.size() / 2]};
  }
  for (std::size_t i = 0; i < count; ++i) array.values.push_back(row[i % row.size()]);
  return array;
}

std::set<std::string> axesOfParameters(const lang::Program& program) {
  std::set<std::string> keys;
  for (const lang::Declaration* parameter : lang::declarationsOf(program, lang::Block::Parameters)) {
    for (const run::DeclaredAxis& axis : run::axesOf(program, *parameter)) keys.insert(axis.key);
  }
  return keys;
}

void takeTheRestFrom(const run::Inputs& original, const std::vector<run::DataVariable>& variables,
                     const std::set<std::string>& isGiven, const std::set<std::string>& renewedAxes,
                     run::Bindings& bindings) {
  const auto isRenewed = [&](const run::DeclaredAxis& axis) { return renewedAxes.contains(axis.key); };
  for (const run::DataVariable& variable : variables) {
    const auto countsRenewed = [&](const run::DataVariable& other) {
      return std::ranges::any_of(
          other.axes, [&](const auto& axis) { return axis.size == variable.name && isRenewed(axis); });
    };
    const auto own = original.data.find(variable.name);
    if (isGiven.contains(variable.name) || own == original.data.end() ||
        std::ranges::any_of(variable.axes, isRenewed) || std::ranges::any_of(variables, countsRenewed))
      continue;
    const std::string object = formats::formatStanJson({{"value", own->second}});
    const std::size_t first = object.find(':') + 1;
    bindings.variables[variable.name] = {.value = object.substr(first, object.rfind('}') - first)};
  }
  for (const auto& [key, labels] : original.labels) {
    if (!renewedAxes.contains(key) || axesOfParameters(*original.program).contains(key))
      bindings.labels[key] = labels;
  }
}

/// Whether a density's parameters, or a decision, depend on the variable.
bool isPredictor(const lang::Program& program, lang::Slot slot) {
  const lang::DataFlow flow(program);
  const auto reads = [&](const lang::Expression& expression) { return flow.of(expression).contains(slot); };
  const auto isDensityOfIt = [&](const lang::Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && !call->arguments.empty() && interpret::parseDensityName(call->name) &&
           std::ranges::any_of(std::span(call->arguments).subspan(1), reads);
  };
  return std::ranges::any_of(flow.conditions(), [&](const lang::Expression* one) { return reads(*one); }) ||
         lang::findInFunctionsAnd(program, {lang::Block::TransformedParameters, lang::Block::Model},
                                  isDensityOfIt) != nullptr;
}

/// One outcome may be a predictor of another.
std::set<std::string> withoutPredictors(std::set<std::string> outcomes, const lang::Program& program) {
  if (outcomes.size() == 1) return outcomes;
  for (const lang::Declaration* data : lang::declarationsOf(program, lang::Block::Data)) {
    if (outcomes.contains(data->name) && isPredictor(program, data->slot)) outcomes.erase(data->name);
  }
  return outcomes;
}

/// The variables of a formula that have no bearing on a prediction.
std::set<std::string> needlessIn(const formula::Outline& outline) {
  const std::set idle{Role::Outcome, Role::Censoring, Role::Weight};
  std::set<std::string> names;
  for (const formula::Outline::Variable& variable : outline.variables) {
    if (std::ranges::includes(idle, variable.roles)) names.insert(variable.name);
  }
  return names;
}

/// A weight of 0 would leave no term, and successes may not exceed the trials.
void suitStandIns(const formula::Outline& outline, const std::set<std::string>& standIns,
                  array::NamedArrays& data) {
  const bool hasTrials = std::ranges::any_of(
      outline.variables, [](const auto& each) { return each.roles.contains(Role::Trials); });
  for (const formula::Outline::Variable& variable : outline.variables) {
    if (!standIns.contains(variable.name)) continue;
    if (variable.roles.contains(Role::Weight)) std::ranges::fill(data.at(variable.name).values, 1);
    if (variable.roles.contains(Role::Outcome) && hasTrials)
      std::ranges::fill(data.at(variable.name).values, 0);
  }
}

/// Those of parameters, unless an outcome lies along them.
std::set<std::string> fixedAxesOf(const lang::Program& program,
                                  const std::vector<run::DataVariable>& variables,
                                  const std::set<std::string>& outcomes) {
  std::set<std::string> axes = axesOfParameters(program);
  for (const run::DataVariable& variable : variables) {
    if (outcomes.contains(variable.name) && !variable.axes.empty()) axes.erase(variable.axes[0].key);
  }
  return axes;
}

/// Where the values count days, dates that the run has not seen count on from the same day.
void addNewDates(run::TextValues& values, const run::Match& match) {
  std::set<double> shifts;
  for (const auto& [text, value] : values) {
    const std::optional<double> days = array::daysOfIsoDate(text);
    if (!days) return;
    shifts.insert(value - *days);
  }
  if (values.size() < 2 || *shifts.rbegin() - *shifts.begin() > 1e-6) return;
  for (const std::size_t entry : match.entries) {
    for (const array::Spelling& spelling : match.file->table->columns[entry].spellings) {
      if (const auto days = array::daysOfIsoDate(spelling.text))
        values.emplace(spelling.text, *days + *shifts.begin());
    }
  }
}

/// Reads each new table as the tables were that its variables came from.
void readAsOriginal(std::vector<run::DataFilePtr>& files, const std::vector<run::DataVariable>& variables,
                    run::Bindings& bindings, const run::Recipe& recipe, const WorkOptions& work) {
  const std::vector<run::Match> matches = run::matchVariables(variables, bindings, files);
  std::vector<run::DataFilePtr> read;
  for (const run::DataFilePtr& file : files) {
    run::Reading reading;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (matches[i].file != file.get() || !file->table) continue;
      const std::string& name = variables[i].name;
      if (recipe.readings.contains(name)) reading.merge(recipe.readings.at(name));
      addNewDates(bindings.variables[name].values, matches[i]);
    }
    read.push_back(run::readLike(file, reading, work));
  }
  files = std::move(read);
}

/// A row that lacks only what a prediction does not need is to be kept. Such a variable is given no source.
void keepRowsWithoutOutcomes(const std::vector<run::DataVariable>& variables,
                             const std::vector<run::Match>& matches, const std::set<std::string>& needless,
                             run::Bindings& bindings) {
  std::vector<std::size_t> needed;
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (matches[i].file != nullptr && matches[i].file->table && !variables[i].axes.empty())
      (needless.contains(variables[i].name) ? others : needed).push_back(i);
  }
  bindings.dropIncompleteRows = bindings.dropIncompleteRows && !needed.empty();
  for (const std::size_t other : others) {
    const run::DataFile* file = matches[other].file;
    for (std::size_t row = 0; bindings.dropIncompleteRows && row < file->table->rowCount(); ++row) {
      const auto lacks = [&](std::size_t i) {
        return matches[i].file == file && std::ranges::any_of(matches[i].entries, [&](std::size_t entry) {
                 return file->table->columns[entry].isAbsent(row);
               });
      };
      if (!lacks(other) || std::ranges::any_of(needed, lacks)) continue;
      bindings.variables[variables[other].name] = {.value = "null"};
      break;
    }
  }
}

/// New data, before it is bound.
struct Given {
  const std::vector<run::DataVariable>& variables;
  const std::vector<run::DataFilePtr>& files;
  const std::vector<run::Match>& matches;
  const std::optional<run::Recipe>& recipe;
  run::Bindings& bindings;
  std::set<std::string>& names;  ///< Of the variables that it gives whole.
};

/// Whether the new data names its groups. If it does not and the run does, a number is no sign of a new one.
bool namesGroups(const run::Inputs& original, const Given& given, std::size_t index) {
  const run::DataVariable& variable = given.variables[index];
  const run::Match& match = given.matches[index];
  if (match.file == nullptr || !match.file->table || variable.use != run::Use::Groups) return false;
  if (!original.labels.contains(variable.indexes[0].key)) return !variable.isReadAsNumber;
  return given.bindings.variables[variable.name].indices ||
         match.file->table->columns[match.entries[0]].firstText().has_value();
}

/// Makes room in `wider` for the groups along `axes` that only the new data has.
void addNewGroups(run::Inputs& wider, const Given& given, const std::set<std::string>& axes,
                  const std::stop_token& stop) {
  run::Bindings asLabels = given.bindings;
  asLabels.labels = wider.labels;
  std::map<std::string, bool> areLabels;
  for (std::size_t i = 0; i < given.variables.size(); ++i) {
    const run::DataVariable& variable = given.variables[i];
    run::VariableChoice& choice = asLabels.variables[variable.name];
    if (variable.indexes.empty() || !axes.contains(variable.indexes[0].key) || !choice.values.empty() ||
        (given.matches[i].file == nullptr && choice.value.empty()))
      continue;
    bool& areAll = areLabels.try_emplace(variable.indexes[0].key, true).first->second;
    areAll = areAll && namesGroups(wider, given, i);
    choice.indices = true;
    asLabels.labels.erase(variable.indexes[0].key);
  }
  if (areLabels.empty()) return;
  run::BoundData seen = run::bindData(*wider.program, asLabels, given.files, {.stop = stop});
  std::set<std::string> grown;
  for (const auto& [key, named] : areLabels) {
    // brms gives the run's own number of groups beside the indices of new ones.
    const auto size = seen.data.find(key);
    const bool isResized = given.names.contains(key) && size != seen.data.end() &&
                           size->second.values != wider.data.at(key).values;
    if (isResized || !addGroups(wider, key, seen, named)) continue;
    grown.insert(key);
    given.names.erase(key);
  }
  for (const run::DataVariable& variable : given.variables) {
    if (!variable.indexes.empty() && grown.contains(variable.indexes[0].key) &&
        given.names.contains(variable.name))
      given.bindings.variables[variable.name].indices = wider.labels.contains(variable.indexes[0].key);
    if (variable.axes.empty() || !grown.contains(variable.axes[0].key) || given.names.contains(variable.name))
      continue;
    if (given.recipe && given.recipe->scalings.contains(variable.name) && seen.data.contains(variable.name))
      scale(seen.data.at(variable.name), given.recipe->scalings.at(variable.name));
    addValuesOfGroups(wider, variable, seen);
  }
}

/// The sizes in the data that count groups: parameters lie along them, and only predictors point into them.
std::set<std::string> axesOfGroups(const run::Inputs& inputs, const std::vector<run::DataVariable>& variables,
                                   std::set<std::string> axes, const std::set<std::string>& outcomes) {
  std::erase_if(axes, [&](const std::string& key) {
    bool isIndexed = false;
    for (const run::DataVariable& variable : variables) {
      if (variable.pointsInto(key) && outcomes.contains(variable.name)) return true;
      isIndexed = isIndexed || variable.pointsInto(key);
    }
    return !isIndexed || !inputs.data.contains(key);
  });
  return axes;
}

void noteGrowth(NewData& result, const run::Inputs& original, const std::vector<run::DataVariable>& variables,
                const std::set<std::string>& groupAxes) {
  for (const std::string& key : groupAxes) {
    if (result.inputs.data.at(key).values > original.data.at(key).values) result.grownAxes.insert(key);
  }
  const auto hasGrown = [&](const run::DeclaredAxis& axis) { return result.grownAxes.contains(axis.key); };
  for (const run::DataVariable& variable : variables) {
    const bool isByRow = !variable.axes.empty() && result.renewedAxes.contains(variable.axes[0].key);
    if (result.grownAxes.contains(variable.name) ||
        (!isByRow && std::ranges::any_of(variable.axes, hasGrown)))
      result.wider.data[variable.name] = result.inputs.data.at(variable.name);
  }
}

}  // namespace

std::set<std::string> outcomesOf(const Fit& fit) {
  const lang::Program& program = *fit.inputs().program;
  std::span<const model::Observed> observed;
  try {
    observed = fit.terms().observed();
  } catch (const lang::ProgramError&) {
    return {};
  }
  const lang::DataFlow flow(program);
  std::set<std::string> names;
  for (const model::Observed& variable : observed) {
    if (!variable.isTransformedData) names.insert(variable.name);
    for (const lang::Declaration* made : lang::declarationsOf(program, lang::Block::TransformedData)) {
      if (made->name != variable.name) continue;
      std::vector<std::string> roots;
      for (const lang::Declaration* root : lang::declarationsOf(program, lang::Block::Data)) {
        if (flow.of(made->slot).contains(root->slot) && !root->declared->type.isScalar())
          roots.push_back(root->name);
      }
      if (roots.size() == 1) names.insert(roots[0]);
    }
  }
  return names;
}

NewData bindNewData(const Fit& fit, const std::optional<run::Recipe>& recipe,
                    const std::optional<formula::Outline>& outline, const run::InputFiles& given,
                    const WorkOptions& work) {
  const run::Inputs& original = fit.inputs();
  const lang::Program& program = *original.program;
  const std::vector<run::DataVariable> variables = run::describeDataBlock(program);
  const std::set<std::string> outcomes = outline ? needlessIn(*outline) : outcomesOf(fit);
  run::Bindings chosen;
  std::vector<run::DataFilePtr> files = run::openInputs(program, given, chosen, work);
  run::Bindings bindings = recipe ? recipe->bindings : run::Bindings();
  if (std::ranges::none_of(files, [](const run::DataFilePtr& file) { return file->table.has_value(); }))
    bindings.variables.clear();
  bindings.merge(chosen);
  if (recipe) readAsOriginal(files, variables, bindings, *recipe, work);
  const std::set<std::string> needless = outline ? outcomes : withoutPredictors(outcomes, program);

  const std::set<std::string> fixedAxes = fixedAxesOf(program, variables, outcomes);
  NewData result{{.program = original.program}};
  std::set<std::string> isGiven;
  const std::vector<run::Match> matches = run::matchVariables(variables, bindings, files);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const run::DataVariable& variable = variables[i];
    run::VariableChoice& choice = bindings.variables[variable.name];
    choice.standardize = false;
    // A table of new rows need not have every group, and so cannot give a value for each.
    const bool isPerGroup = matches[i].file != nullptr && matches[i].file->table && !variable.axes.empty() &&
                            fixedAxes.contains(variable.axes[0].key);
    if ((matches[i].file == nullptr && choice.value.empty()) || isPerGroup) continue;
    isGiven.insert(variable.name);
    if (!variable.axes.empty() && !fixedAxes.contains(variable.axes[0].key))
      result.renewedAxes.insert(variable.axes[0].key);
  }
  if (isGiven.empty()) throw Error("the new data has none of the program's variables");
  keepRowsWithoutOutcomes(variables, matches, needless, bindings);

  const std::set<std::string> groupAxes = axesOfGroups(original, variables, fixedAxes, outcomes);
  result.wider = original;
  addNewGroups(result.wider, {variables, files, matches, recipe, bindings, isGiven}, groupAxes, work.stop);
  takeTheRestFrom(result.wider, variables, isGiven, result.renewedAxes, bindings);
  run::BoundData bound =
      run::bindData(program, bindings, files, {.checkEverything = true, .stop = work.stop});
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const std::string& name = variables[i].name;
    const run::BoundVariable& variable = bound.variables[i];
    if (needless.contains(name) && !variable.problem.empty()) {
      result.standIns.insert(name);
    } else if (!variable.problem.empty() && !variable.isKnockOn) {
      throw lang::ProgramError(program.source,
                               {.span = variables[i].declaration->nameSpan, .message = variable.problem});
    } else if (isGiven.contains(name) && recipe && recipe->scalings.contains(name)) {
      scale(bound.data.at(name), recipe->scalings.at(name));
    } else if (isGiven.contains(name) && !recipe && original.data.contains(name) &&
               isStandardised(original.data.at(name))) {
      throw Error(fmt::format(
          "{} is standardised in this run, which does not record how; sample it again to predict from it",
          name));
    }
  }
  for (const run::DataVariable& variable : variables) {
    if (result.standIns.contains(variable.name))
      bound.data[variable.name] = standIn(variable, original.data.at(variable.name), bound.data);
  }
  if (outline) suitStandIns(*outline, result.standIns, bound.data);
  result.inputs.data = std::move(bound.data);
  result.inputs.labels = std::move(bound.labels);
  result.inputs.warnings = std::move(bound.warnings);
  noteGrowth(result, original, variables, groupAxes);
  return result;
}

}  // namespace credence::analysis
