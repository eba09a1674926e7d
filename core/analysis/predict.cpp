#include "core/analysis/predict.h"

#include <fmt/format.h>

#include "core/analysis/categories.h"
#include "core/analysis/kept_summaries.h"
#include "core/analysis/new_data.h"
#include "core/analysis/new_groups.h"
#include "core/analysis/parameter_draws.h"
#include "core/lang/data_flow.h"
#include "core/lang/walk.h"
#include "core/run/binding/data_block.h"
#include "core/trace/approximation.h"
#include "core/trace/prior.h"

namespace credence::analysis {
namespace {

using array::Range;
using Role = model::Output::Role;

/// Every output of the model, from saved parameters.
class Regenerated final : public trace::DrawSource {
public:
  explicit Regenerated(const Fit& fit)
      : model_(fit.model()), parameters_(fit.parameters()), seed_(fit.settings().seed) {}

  void read(std::size_t chain, Range draws, Range elements, std::span<double> out) const override {
    model::Evaluator evaluator(model_);
    std::vector<double> point(model_.dimension());
    std::vector<double> draw(model_.drawSize());
    const std::vector<double> rows = readRows(parameters_, {{{chain, draws.first, draws.count}}});
    for (std::size_t i = 0; i < draws.count; ++i) {
      const auto row = std::span(rows).subspan(i * parameters_.size(), parameters_.size());
      model_.unconstrain(parametersByName(model_, row, "the run"), point);
      simd::Random random = streamOf(seed_, {chain, draws.first + i});
      evaluator.writeDraw(point, random, draw);
      std::ranges::copy(std::span(draw).subspan(elements.first, elements.count),
                        out.subspan(i * elements.count).begin());
    }
  }

private:
  model::Model model_;
  trace::Variable parameters_;
  std::uint64_t seed_;
};

void addQuantities(const Fit& fit, const std::set<std::string>& standIns,
                   const std::set<std::string>& grownAxes, trace::Trace& result) {
  const lang::Program& program = *fit.inputs().program;
  std::set<std::string> ofNewGroups;
  for (const lang::Block block : {lang::Block::Parameters, lang::Block::TransformedParameters}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(program, block)) {
      for (const run::DeclaredAxis& axis : run::axesOf(program, *declaration)) {
        if (grownAxes.contains(axis.key)) ofNewGroups.insert(declaration->name);
      }
    }
  }
  const lang::DataFlow flow(program);
  std::set<std::string> meaningless;
  const auto isInteger = [](const model::Output& output) { return output.role == Role::IntegerSummary; };
  for (const lang::Declaration* quantity : lang::declarationsOf(program, lang::Block::GeneratedQuantities)) {
    for (const lang::Declaration* data : lang::declarationsOf(program, lang::Block::Data)) {
      // Integer parameters are drawn again, given the outcomes.
      if (standIns.contains(data->name) && (flow.of(quantity->slot).contains(data->slot) ||
                                            std::ranges::any_of(fit.model().outputs(), isInteger)))
        meaningless.insert(quantity->name);
    }
  }
  if (!meaningless.empty()) {
    result.warnings.push_back(fmt::format("left out, as the new data has no complete {}: {}",
                                          fmt::join(standIns, " and "), fmt::join(meaningless, ", ")));
  }
  trace::Group& posterior = result.groups.front();
  const trace::Variable all = regenerated(fit);
  for (const model::Output& output : fit.model().outputs()) {
    const bool isWanted = output.role == Role::GeneratedQuantity || ofNewGroups.contains(output.name);
    if (!isWanted || output.size == 0 || meaningless.contains(output.name)) continue;
    posterior.variables.push_back(
        {output.name, output.isInteger ? array::DType::Int64 : array::DType::Float64,
         fit.dimensionsOf(output.name, output.shape), columnsOf(all, output.offset)});
  }
}

/// Runs a step whose refusal costs only its own part of the result.
void attempt(std::vector<std::string>& warnings, const std::function<void()>& step) {
  try {
    step();
  } catch (const lang::ProgramError& error) {
    const std::string warning =
        fmt::format("on line {}, {}", error.position().line, error.diagnostic().message);
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
}

void addReplicates(const Fit& fit, const Fit& original, const std::set<std::string>& standIns,
                   trace::Trace& result) {
  trace::Group& posterior = result.groups.front();
  for (std::size_t i = 0; i < fit.terms().observed().size(); ++i) {
    const model::Observed& observed = fit.terms().observed()[i];
    const auto known = std::ranges::find(original.terms().observed(), observed.name, &model::Observed::name);
    for (const auto& [what, ending] :
         {std::pair(Prediction::Replicate, "_rep"), {Prediction::Mean, "_mean"}}) {
      const std::string name = observed.name + ending;
      if (posterior.find(name) != nullptr || known == original.terms().observed().end()) continue;
      if (observed.isInteger && observed.rowSize > 1 && !standIns.empty()) {
        result.warnings.push_back(fmt::format("{} is left out: counts in categories take their total from {}",
                                              name, observed.name));
        continue;
      }
      attempt(result.warnings, [&, kind = what] {
        trace::Variable variable = fit.predicted(i, kind, known->values);
        // A term whose probabilities do not add up shows that at the first draw.
        readRows(variable, {{{0, 0, 1}}});
        variable.name = name;
        posterior.variables.push_back(std::move(variable));
      });
    }
  }
}

/// The outcome's labels, or else the texts that its numbers stand for, or else those numbers.
std::vector<std::string> levelsOf(const Fit& fit, const run::Bindings& recipe, const std::string& outcome,
                                  std::size_t count) {
  std::vector<std::string> keys{outcome};
  for (const run::DataVariable& variable : run::describeDataBlock(*fit.inputs().program)) {
    if (variable.name == outcome && !variable.indexes.empty()) keys.push_back(variable.indexes[0].key);
  }
  std::vector<std::string> levels;
  for (const std::string& key : keys) {
    if (fit.inputs().labels.contains(key)) levels = fit.inputs().labels.at(key);
  }
  const auto choice = recipe.variables.find(outcome);
  const run::TextValues texts = choice == recipe.variables.end() ? run::TextValues() : choice->second.values;
  while (levels.size() < count) {
    const std::size_t code = levels.size() + 1;
    const auto text =
        std::ranges::find(texts, static_cast<double>(code), &run::TextValues::value_type::second);
    levels.push_back(text == texts.end() ? std::to_string(code) : text->first);
  }
  levels.resize(count);
  return levels;
}

void addProbabilities(const Fit& fit, const Fit& original, const run::Bindings& recipe,
                      const std::stop_token& stop, trace::Trace& result) {
  for (std::size_t i = 0; i < fit.terms().observed().size(); ++i) {
    const model::Observed& observed = fit.terms().observed()[i];
    const std::string name = observed.name + "_prob";
    if (result.posterior().find(name) != nullptr ||
        result.posterior().find(observed.name + "_mean") == nullptr ||
        !hasCategories(*fit.inputs().program, observed.name))
      continue;
    attempt(result.warnings, [&] {
      trace::Variable variable =
          categoryProbabilities(fit, observed, fit.predicted(i, Prediction::Mean), stop);
      trace::Dimension& categories = variable.dimensions.back();
      categories.labels = levelsOf(original, recipe, observed.name, categories.size);
      variable.name = name;
      result.groups.front().variables.push_back(std::move(variable));
    });
  }
}

}  // namespace

trace::Variable regenerated(const Fit& fit) {
  return keptIfSmall(
      {.dimensions = {{.size = fit.model().drawSize()}}, .source = std::make_shared<Regenerated>(fit)},
      fit.trace().posterior().lengths);
}

trace::Trace predict(const PredictionRequest& request, const WorkOptions& work) {
  const Fit original(request.run, request.observed, work);
  const trace::Group& draws = original.trace().posterior();
  if (draws.lengths.empty() || draws.lengths[0] == 0) throw Error("the run has no draws yet");
  NewData data{original.inputs()};
  const std::optional<run::Recipe> recipe = run::readRecipe(request.run);
  const run::Bindings bindings = recipe.value_or(run::Recipe()).bindings;
  std::optional<formula::Outline> outline = formula::outlineOf(*original.inputs().program, bindings);
  if (outline && outline->header.isEdited) outline.reset();
  if (request.data.hasData()) {
    data = bindNewData(original, recipe, outline, request.data, work);
    data.inputs.program = withKeptSummaries(original, data.renewedAxes, work.stop);
  }
  trace::Trace result{.chainIds = original.trace().chainIds,
                      .groups = {{draws.name, draws.lengths}},
                      .warnings = data.inputs.warnings};
  trace::Trace parameters = original.trace();
  if (!data.grownAxes.empty()) {
    parameters = withNewGroups(original, data.wider, work);
    std::ranges::copy(parameters.warnings, std::back_inserter(result.warnings));
  }
  if (const auto approximation = trace::approximationOf(original.trace())) {
    result.attributes.merge(approximation->attributes());
    result.warnings.push_back("the predictions rest on " + approximation->describe());
  }
  if (trace::isPrior(original.trace())) {
    result.attributes.emplace(trace::priorAttribute, "true");
    result.warnings.emplace_back("the predictions are from the prior, which has not seen the data");
  }
  run::Settings settings = original.settings();
  // A stand-in, or a few given outcomes, may reach no density, as a zero in a hurdle does not.
  attempt(result.warnings, [&] {
    if ((data.standIns.empty() && data.renewedAxes.empty()) || !settings.observed.empty()) return;
    for (const model::Observed& observed : original.terms().observed())
      settings.observed.push_back(observed.name);
  });
  const Fit fit(std::move(data.inputs), std::move(settings), std::move(parameters), work);
  static_cast<void>(fit.parameters());
  // The predictions that a formula's series writes do not read its outcome.
  if (!data.renewedAxes.empty() && !(outline && outline->isSeries)) {
    attempt(result.warnings, [&] {
      static_cast<void>(original.terms());
      requireIndependentRows(original, fit.inputs().program, data.renewedAxes, work.stop);
    });
  }
  addQuantities(fit, data.standIns, data.grownAxes, result);
  attempt(result.warnings, [&] {
    addReplicates(fit, original, data.standIns, result);
    addProbabilities(fit, original, bindings, work.stop, result);
  });
  if (result.posterior().variables.empty())
    throw Error(fmt::format("there is nothing to predict: {}", result.warnings.empty()
                                                                   ? "the program has no observations"
                                                                   : result.warnings.back()));
  return result;
}

}  // namespace credence::analysis
