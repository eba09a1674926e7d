#include "core/analysis/effects/regression.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/analysis/categories.h"
#include "core/analysis/kept_summaries.h"
#include "core/analysis/parameter_draws.h"
#include "core/analysis/predict.h"
#include "core/base/text/display.h"
#include "core/formula/specification.h"
#include "core/run/binding/data_block.h"
#include "core/run/binding/recipe.h"

namespace credence::analysis {
namespace {

using formula::Role;
using Kind = Predictor::Kind;

/// Up to `most` and one more.
std::set<double> distinctIn(std::span<const double> values, std::size_t most) {
  std::set<double> distinct;
  for (std::size_t i = 0; i < values.size() && distinct.size() <= most; ++i) distinct.insert(values[i]);
  return distinct;
}

/// The text that stands for a number, or else the number.
std::string nameOf(double value, const run::TextValues& names) {
  const auto named = std::ranges::find(names, value, &run::TextValues::value_type::second);
  return named != names.end() ? named->first : fmt::format("{:.10g}", value);
}

using formula::Node;

bool isColumn(const Node& node) {
  return node.bare().kind == Node::Kind::Name;
}

/// The column that alone, or as the failures beside the successes, gives the number of trials. Null if they
/// are computed in any other way.
const Node* columnOfTrials(const Node& trials, const std::string& successes, bool& holdsFailures) {
  if (isColumn(trials)) return &trials.bare();
  if (!trials.bare().isBinary("+")) return nullptr;
  const std::vector<Node>& parts = trials.bare().arguments;
  if (!parts[0].isName(successes) && !parts[1].isName(successes)) return nullptr;
  const Node& rest = parts[parts[0].isName(successes) ? 1 : 0].bare();
  if ((holdsFailures = isColumn(rest))) return &rest;
  const bool isDifference =
      rest.isBinary("-") && isColumn(rest.arguments[0]) && rest.arguments[1].isName(successes);
  return isDifference ? &rest.arguments[0].bare() : nullptr;
}

bool comparesColumn(const Node& node, const std::string& column, bool isInside = false) {
  static const std::set<std::string_view> steps{
      "<", "<=", ">", ">=", "==", "!=", "%in%", "floor", "ceiling", "round"};
  if (node.kind == Node::Kind::Name) return isInside && formula::findColumn(node.text, {&column, 1});
  return std::ranges::any_of(node.arguments, [&](const Node& part) {
    return comparesColumn(part, column, isInside || steps.contains(node.text));
  });
}

}  // namespace

double Predictor::typical() const {
  return levels.empty() ? std::reduce(values.begin(), values.end()) / static_cast<double>(values.size())
                        : codes.front();
}

std::string Predictor::spell(double value) const {
  if (const auto code = std::ranges::find(codes, value); code != codes.end())
    return levels[static_cast<std::size_t>(code - codes.begin())];
  return std::abs(value) < 1000 ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value);
}

std::vector<double> Predictor::usualValues() const {
  if (!levels.empty()) return codes;
  const double mean = typical();
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double sd = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(values.size(), 2) - 1));
  const auto [least, most] = std::ranges::minmax(values);
  return {std::max(least, mean - sd), mean, std::min(most, mean + sd)};
}

std::shared_ptr<const Regression> Regression::of(std::shared_ptr<const Fit> fit,
                                                 const std::filesystem::path& folder) {
  const run::Bindings bindings = run::readRecipe(folder).value_or(run::Recipe()).bindings;
  std::optional<formula::Outline> outline = formula::outlineOf(*fit->inputs().program, bindings);
  return outline ? std::make_shared<const Regression>(std::move(fit), std::move(*outline), bindings)
                 : nullptr;
}

std::shared_ptr<const Regression> Regression::require(std::shared_ptr<const Fit> fit,
                                                      const std::filesystem::path& folder) {
  if (auto regression = fit ? of(std::move(fit), folder) : nullptr) return regression;
  throw Error("only the run of a model that was written from a formula tells which of its data are terms");
}

Regression::Regression(std::shared_ptr<const Fit> fit, formula::Outline outline,
                       const run::Bindings& bindings)
    : fit_(std::move(fit)), outline_(std::move(outline)), program_(fit_->inputs().program) {
  if (std::ranges::count(fit_->trace().posterior().lengths, 0) ==
      std::ssize(fit_->trace().posterior().lengths))
    throw Error("the run has no draws yet");
  const formula::Outline::Variable* outcome = variableWith(Role::Outcome);
  if (outcome == nullptr || !fit_->inputs().data.contains(outline_.rows))
    throw Error("the program no longer has the outcome of its formula");
  for (const run::DataVariable& variable : run::describeDataBlock(*program_)) {
    if (variable.axes.empty() || variable.axes[0].key != outline_.rows) continue;
    rowVariables_.insert(variable.name);
    const auto known =
        std::ranges::find(outline_.variables, variable.name, &formula::Outline::Variable::name);
    if (known != outline_.variables.end())
      addPredictor(*known, variable.isInt, bindings.variables.at(variable.name).values);
  }
  if (outline_.header.isEdited) {
    program_ = withKeptSummaries(*fit_, {outline_.rows}, {});
    if (!outline_.isSeries) requireIndependentRows(*fit_, program_, {outline_.rows}, {});
  }
  readOutcome(bindings.variables.at(outcome->name).values);
}

void Regression::readOutcome(const run::TextValues& names) {
  const formula::Request& request = outline_.header.request;
  std::vector<std::string> columns;
  for (const formula::Outline::Variable& variable : outline_.variables)
    columns.push_back(variable.columns.at(0));
  const formula::Specification written = formula::specify(request.formulas, columns);
  isTransformed_ = !isColumn(written.outcome);
  outcome_ = isTransformed_ ? formula::spell(written.outcome) : written.outcome.bare().text;
  const Node* trials = written.modifier("trials");
  if (trials != nullptr && !isTransformed_ &&
      columnOfTrials(trials->arguments.at(0), outcome_, holdsFailures_) != nullptr) {
    const auto found =
        std::ranges::find(outline_.variables, std::set{Role::Trials}, &formula::Outline::Variable::roles);
    if (found != outline_.variables.end()) trials_ = found->name;
  }
  const Node* weights = written.modifier("weights");
  const formula::Outline::Variable* weighting = variableWith(Role::Weight);
  if (weighting != nullptr && weighting->roles.size() == 1 && isColumn(weights->arguments.at(0)))
    weights_ = valuesOf(Role::Weight);
  meanName_ = outcome_ + (isPerTrial() ? " per trial" : "");
  if (request.family == "bernoulli")
    meanName_ = fmt::format("P({}{})", outcome_, isTransformed_ ? "" : " = " + nameOf(1, names));
  const formula::Family* family = formula::findFamily(request.family);
  if (family != nullptr && family->support >= formula::Support::Ordered) {
    meanName_ = "Probability of " + outcome_;
    categories_ = labelsOf(*variableWith(Role::Outcome));
    const auto count = static_cast<std::size_t>(std::ranges::max(valuesOf(Role::Outcome)));
    while (categories_.size() < count) categories_.push_back(std::to_string(categories_.size() + 1));
  }
}

void Regression::addPredictor(const formula::Outline::Variable& variable, bool isInt,
                              const run::TextValues& names) {
  std::set<Role> roles = variable.roles;
  for (const Role idle : {Role::Outcome, Role::Censoring, Role::Weight}) roles.erase(idle);
  if (roles.empty()) return;
  Predictor& added = predictors_.emplace_back(Predictor{
      variable.columns.empty() ? variable.name : fmt::to_string(fmt::join(variable.columns, ":")), &variable,
      roles.contains(Role::Group) ? Kind::Group : Kind::Other, fit_->inputs().data.at(variable.name).values});
  added.levels = labelsOf(variable);
  while (added.codes.size() < added.levels.size())
    added.codes.push_back(static_cast<double>(added.codes.size() + 1));
  if (added.levels.empty() && (roles.contains(Role::Predictor) || roles.contains(Role::Group))) {
    const std::set<double> distinct = distinctIn(added.values, isInt ? SIZE_MAX : 2);
    if (isInt || distinct.size() == 2) added.codes.assign(distinct.begin(), distinct.end());
    for (const double code : added.codes) added.levels.push_back(nameOf(code, names));
  }
  for (const std::string& text : outline_.header.request.formulas)
    added.hasSteps = added.hasSteps || comparesColumn(formula::parse(text), added.name);
  if (roles.contains(Role::Predictor)) added.kind = added.levels.empty() ? Kind::Number : Kind::Factor;
}

const formula::Outline::Variable* Regression::variableWith(Role role) const {
  const auto found =
      std::ranges::find_if(outline_.variables, [&](const formula::Outline::Variable& variable) {
        return variable.roles.contains(role) && fit_->inputs().data.contains(variable.name);
      });
  return found != outline_.variables.end() ? &*found : nullptr;
}

std::vector<std::string> Regression::labelsOf(const formula::Outline::Variable& variable) const {
  const auto found = fit_->inputs().labels.find(variable.size);
  return found != fit_->inputs().labels.end() ? found->second : std::vector<std::string>();
}

std::span<const double> Regression::valuesOf(Role role) const {
  const formula::Outline::Variable* variable = variableWith(role);
  return variable != nullptr ? fit_->inputs().data.at(variable->name).values : std::span<const double>();
}

std::size_t Regression::rowCount() const {
  return valuesOf(Role::Outcome).size();
}

const Predictor& Regression::predictor(std::string_view name) const {
  std::vector<std::string> names;
  std::vector<const Predictor*> found;
  for (const Predictor& each : predictors_) {
    if (each.kind == Kind::Other) continue;
    names.push_back(each.name);
    if (each.name == name || each.variable->name == name) found.push_back(&each);
  }
  if (found.empty()) {
    throw Error(fmt::format("{} is no predictor or group of this model, which has {}", printable(name),
                            names.empty() ? "none" : printable(fmt::to_string(fmt::join(names, ", ")), 400)));
  }
  // A column may also be a group, which a row keeps when its predictor is changed.
  std::ranges::stable_partition(found, &Predictor::isTerm);
  return *found[0];
}

void Regression::requireSettable(const Predictor* predictor) const {
  const auto isTwin = [&](const Predictor& other) { return other.isTerm() && other.name == predictor->name; };
  if (predictor != nullptr && std::ranges::count_if(predictors_, isTwin) > 1)
    throw Error(fmt::format("{} is both a number and a factor in this model", printable(predictor->name)));
}

const std::string& Regression::observedName() const {
  if (!isTransformed_) return variableWith(Role::Outcome)->name;
  if (fit_->terms().observed().empty()) fit_->terms().requireObservations();
  return fit_->terms().observed().front().name;
}

std::vector<double> Regression::observed() const {
  if (!categories_.empty()) return {};
  std::vector<double> values(valuesOf(Role::Outcome).begin(), valuesOf(Role::Outcome).end());
  // The formula may take a function of its column.
  if (isTransformed_) values = fit_->terms().observed().front().values;
  for (std::size_t row = 0; isPerTrial() && row < values.size(); ++row)
    values[row] /= fit_->inputs().data.at(trials_).values[row] + (holdsFailures_ ? values[row] : 0);
  return values;
}

array::NamedArrays Regression::dataOf(std::span<const std::size_t> rows) const {
  array::NamedArrays data;
  for (const auto& [name, own] : fit_->inputs().data) {
    if (!rowVariables_.contains(name)) {
      data[name] = own;
      continue;
    }
    array::DataArray& some = data[name] = {own.shape, {}, own.origin};
    const std::size_t width = own.values.size() / own.shape[0];
    some.shape[0] = rows.size();
    for (const std::size_t row : rows)
      std::ranges::copy(std::span(own.values).subspan(row * width, width), std::back_inserter(some.values));
  }
  data[outline_.rows].values = {static_cast<double>(rows.size())};
  return data;
}

std::unique_ptr<const Fit> Regression::fitFor(array::NamedArrays data, const std::set<std::string>& kept,
                                              const std::stop_token& stop) const {
  trace::Trace draws = parameterTrace(fit_->model(), fit_->trace(), fit_->parameters());
  for (const auto& [size, standardised] : outline_.effects) {
    if (kept.contains(size)) continue;
    std::vector<trace::Variable>& parameters = draws.groups[0].variables;
    const auto effects = std::ranges::find(parameters, standardised, &trace::Variable::name);
    if (effects == parameters.end())
      throw Error(fmt::format("the program no longer has the groups' effects {}", standardised));
    *effects = mapped(*effects, [](double /*value*/) { return 0.0; });
  }
  run::Settings settings = fit_->settings();
  // Rows that are all zeros of a hurdle reach no density.
  settings.observed = {observedName()};
  return std::make_unique<const Fit>(run::Inputs{.program = program_, .data = std::move(data)},
                                     std::move(settings), std::move(draws), WorkOptions{.stop = stop});
}

std::vector<trace::Variable> Regression::means(array::NamedArrays data, const std::set<std::string>& kept,
                                               const std::stop_token& stop) const {
  const auto fill = [&](Role role, double value) {
    std::ranges::fill(data.at(variableWith(role)->name).values, value);
  };
  if (!weights_.empty()) fill(Role::Weight, 1);
  if (isPerTrial()) {
    std::ranges::fill(data.at(trials_).values, 1);
    fill(Role::Outcome, 0);
  }
  if (categories_.empty()) return {meanOf(*fitFor(std::move(data), kept, stop), observedName())};
  if (weights_.empty() && variableWith(Role::Weight) != nullptr)
    throw Error("the probabilities of categories need weights that are a column of their own");
  std::vector<trace::Variable> probabilities;
  const std::unique_ptr<const Fit> fit = fitFor(std::move(data), kept, stop);
  for (std::size_t category = 1; category <= categories_.size(); ++category) {
    probabilities.push_back(
        mapped(logLikelihoodOfCategory(*fit, variableWith(Role::Outcome)->name, category, stop),
               [](double value) { return std::exp(value); }));
  }
  return probabilities;
}

trace::Variable meanOf(const Fit& fit, const std::string& outcome) {
  for (const model::Output& output : fit.model().outputs()) {
    if (output.role == model::Output::Role::GeneratedQuantity && output.name == outcome + "_mean")
      return {.dimensions = {{.size = output.size}}, .source = columnsOf(regenerated(fit), output.offset)};
  }
  const std::span<const model::Observed> observed = fit.terms().observed();
  const auto named = std::ranges::find(observed, outcome, &model::Observed::name);
  if (named == observed.end()) throw Error(fmt::format("{} is not what the program observes", outcome));
  return fit.predicted(static_cast<std::size_t>(named - observed.begin()), Prediction::Mean);
}

}  // namespace credence::analysis
