#include "core/analysis/fit.h"

#include <fmt/core.h>

#include "core/analysis/parameter_draws.h"
#include "core/formats/traces/registry.h"
#include "core/lang/ast.h"
#include "core/run/binding/data_block.h"
#include "core/run/binding/saved_data.h"
#include "core/run/folder/run_info.h"

namespace credence::analysis {
namespace {

std::pair<run::Inputs, run::Settings> readStored(const std::filesystem::path& folder,
                                                 std::vector<std::string> observed, const WorkOptions& work) {
  if (!run::isRunFolder(folder)) {
    throw Error(
        fmt::format("{} is no run of Credence's, so its program and data are not known", folder.string()));
  }
  run::Settings settings = run::readRun(folder).settings;
  // A run may be examined on a machine without its device.
  settings.device = device::cpu;
  if (!observed.empty()) settings.observed = std::move(observed);
  return {run::loadInputs({folder / run::files::program, {run::SavedData::fileIn(folder)}}, work),
          std::move(settings)};
}

}  // namespace

Fit::Fit(const std::filesystem::path& folder, std::vector<std::string> observed, const WorkOptions& work)
    : Fit(readStored(folder, std::move(observed), work), folder, work) {}

Fit::Fit(std::pair<run::Inputs, run::Settings> stored, const std::filesystem::path& folder,
         const WorkOptions& work)
    : Fit(std::move(stored.first), std::move(stored.second), formats::openTrace(folder), work) {}

Fit::Fit(run::Inputs inputs, run::Settings settings, trace::Trace trace, const WorkOptions& work)
    : inputs_(std::move(inputs)),
      settings_(std::move(settings)),
      trace_(std::move(trace)),
      model_(inputs_.program, inputs_.data, {.seed = settings_.seed, .stop = work.stop}) {}

const model::Terms& Fit::terms() const {
  const std::scoped_lock lock(mutex_);
  if (!terms_) terms_.emplace(model_, settings_.observed);
  return *terms_;
}

const trace::Variable& Fit::parameters() const {
  const std::scoped_lock lock(mutex_);
  if (!parameters_) parameters_ = parameterDraws(model_, trace_.posterior());
  return *parameters_;
}

std::vector<trace::Dimension> Fit::dimensionsOf(const std::string& name,
                                                const std::vector<std::size_t>& shape) const {
  std::vector<std::vector<std::string>> labels =
      run::labelsOfVariable(*inputs_.program, inputs_.labels, name, shape);
  labels.resize(shape.size());
  std::vector<trace::Dimension> dimensions;
  for (std::size_t axis = 0; axis < labels.size(); ++axis)
    dimensions.push_back({.size = shape[axis], .firstIndex = 1, .labels = std::move(labels[axis])});
  return dimensions;
}

trace::Group Fit::logLikelihood() const {
  terms().requireObservations();
  trace::Group group{std::string(trace::logLikelihoodGroup), trace_.posterior().lengths};
  for (const model::Observed& observed : terms().observed()) {
    trace::Variable variable{.dimensions = dimensionsOf(observed.name, observed.shape),
                             .source = likelihoodDraws(terms(), observed, parameters())};
    variable.dimensions.resize(observed.rank);
    if (variable.size() != observed.rows.size()) {
      // Those that have a term keep their indices as their labels.
      trace::Dimension some{.size = observed.rows.size(), .firstIndex = 1};
      for (const std::size_t row : observed.rows) {
        const std::string label = variable.label(row);
        some.labels.push_back(label.substr(1, label.size() - 2));
      }
      variable.dimensions = {std::move(some)};
    }
    variable.name = observed.name;
    group.variables.push_back(keptIfSmall(std::move(variable), group.lengths));
  }
  return group;
}

trace::Variable Fit::predicted(std::size_t variable, Prediction what,
                               std::span<const double> examples) const {
  const model::Observed& observed = terms().observed()[variable];
  const model::Replicator replicator(terms(), variable, examples);
  if (what == Prediction::Mean && !replicator.hasMean()) {
    throw lang::ProgramError(
        inputs_.program->source,
        {.span = observed.statements.front(),
         .message = fmt::format("Credence knows no mean for the distribution of {}", observed.name)});
  }
  const bool isWhole = observed.isInteger && what == Prediction::Replicate;
  return keptIfSmall({observed.name, isWhole ? array::DType::Int64 : array::DType::Float64,
                      dimensionsOf(observed.name, observed.shape),
                      predictedDraws(replicator, observed, parameters(), what, settings_.seed)},
                     trace_.posterior().lengths);
}

trace::Group Fit::observedData() const {
  trace::Group group{.name = std::string(trace::observedDataGroup), .lengths = {1}, .hasDraws = false};
  for (const model::Observed& observed : terms().observed()) {
    group.variables.push_back({observed.name,
                               observed.isInteger ? array::DType::Int64 : array::DType::Float64,
                               dimensionsOf(observed.name, observed.shape),
                               trace::drawsInMemory({observed.values}, observed.values.size())});
  }
  return group;
}

}  // namespace credence::analysis
