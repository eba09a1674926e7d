#include "core/analysis/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/parameter_draws.h"
#include "core/stats/series.h"
#include "core/trace/prior.h"

namespace credence::analysis {
namespace {

/// Empty where the engine refuses, which does not stand in the way of what a program wrote itself.
template <class Make>
auto ifPossible(Make make) -> std::optional<decltype(make())> {
  try {
    return make();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Those that have a term.
std::vector<stats::Observation> observationsOf(const model::Observed& observed,
                                               const model::Replicator& replicator) {
  std::vector<stats::Observation> observations;
  for (std::size_t i = 0; i < observed.rows.size(); ++i) {
    stats::Seen seen = stats::Seen::Value;
    if (replicator.censored()[i])
      seen = replicator.isLowerBound(i) ? stats::Seen::LowerBound : stats::Seen::UpperBound;
    for (std::size_t k = 0; k < observed.rowSize; ++k) {
      const std::size_t element = observed.rows[i] * observed.rowSize + k;
      if (std::isfinite(observed.values[element]))
        observations.push_back({element, observed.values[element], seen});
    }
  }
  return observations;
}

/// ArviZ keeps predictors beside the observations.
void addDataOf(const trace::Trace& trace, array::NamedArrays& data) {
  for (const trace::Group& group : trace.groups) {
    if (group.hasDraws) continue;
    for (const trace::Variable& variable : group.variables) {
      if (variable.size() > 0 && !data.contains(variable.name))
        data[variable.name] = {variable.shape(), readRows(variable, {{{0, 0, 1}}}), group.name};
    }
  }
}

}  // namespace

Checks::Checks(trace::Trace trace, const trace::Selection& selection, std::shared_ptr<const Fit> fit,
               std::optional<array::NamedArrays> data, std::span<const std::string> observed)
    : trace_(std::move(trace)),
      slices_(trace::selectDraws(trace_.posterior(), selection)),
      fit_(std::move(fit)) {
  if (data || !fit_) {
    ownInputs_ = {.data = std::move(data).value_or(array::NamedArrays())};
    if (fit_) ownInputs_->data.insert(fit_->inputs().data.begin(), fit_->inputs().data.end());
    addDataOf(trace_, ownInputs_->data);
  }
  written_ = stats::findReplicated(trace_, selection, (ownInputs_ ? *ownInputs_ : fit_->inputs()).data);
  std::erase_if(written_, [&](const stats::Replicated& one) {
    return !observed.empty() && std::ranges::count(observed, one.name) == 0;
  });
  if (fit_) observed_ = ifPossible([&] { return fit_->terms().observed(); }).value_or(observed_);
}

std::vector<std::string> Checks::names() const {
  std::vector<std::string> names;
  for (const stats::Replicated& one : written_) names.push_back(one.name);
  for (const model::Observed& one : observed_) {
    if (std::ranges::count(names, one.name) == 0) names.push_back(one.name);
  }
  if (names.empty() && fit_) fit_->terms().requireObservations();
  return names;
}

bool Checks::isOfPrior() const {
  return trace::isPrior(trace_);
}

std::optional<std::size_t> Checks::positionOf(std::string_view name) const {
  const auto found = std::ranges::find(observed_, name, &model::Observed::name);
  return found != observed_.end() ? std::optional<std::size_t>(found - observed_.begin()) : std::nullopt;
}

stats::Replicated Checks::replicated(std::string_view name) const {
  const std::optional<std::size_t> position = positionOf(name);
  const auto fromTerms = [&] {
    return observationsOf(observed_[*position], model::Replicator(fit_->terms(), *position));
  };
  if (const auto written = std::ranges::find(written_, name, &stats::Replicated::name);
      written != written_.end()) {
    stats::Replicated own = *written;
    if (!position) return own;
    // The terms still tell which values are censored, and which only hold a place.
    const auto known = ifPossible(fromTerms).value_or(std::vector<stats::Observation>());
    const auto isSame = [&](const stats::Observation& one) {
      const auto same =
          std::ranges::lower_bound(own.observations, one.element, {}, &stats::Observation::element);
      return same != own.observations.end() && same->value == one.value;
    };
    if (!known.empty() && std::ranges::all_of(known, isSame)) own.observations = known;
    return own;
  }
  if (!position) throw Error(fmt::format("{} is not observed", name));
  stats::Replicated drawn{std::string(name), fromTerms(), fit_->predicted(*position, Prediction::Replicate),
                          slices_};
  if (drawn.observations.empty()) throw Error(fmt::format("{} has no finite observation", name));
  return drawn;
}

std::optional<stats::Replicated> Checks::means(stats::Replicated replicated) const {
  const std::optional<std::size_t> position = positionOf(replicated.name);
  if (!position) return std::nullopt;
  const trace::Variable* written = trace_.posterior().find(replicated.name + "_mean");
  std::optional<trace::Variable> means =
      ifPossible([&] { return fit_->predicted(*position, Prediction::Mean); });
  if (!means && written != nullptr && written->shape() == replicated.simulated.shape()) means = *written;
  if (!means) return std::nullopt;
  replicated.simulated = std::move(*means);
  return replicated;
}

stats::LooPit Checks::looPit(const stats::Replicated& replicated, const std::stop_token& stop) const {
  if (isOfPrior()) throw Error("a run of the prior has seen no observation, so none can be left out");
  const trace::Group* replicates = trace_.find(trace::posteriorPredictiveGroup);
  if (replicates != nullptr && !trace::followsPosterior(trace_, *replicates))
    throw Error("LOO-PIT needs one replicate for each draw of the posterior");
  const trace::Group* group = trace_.find(trace::logLikelihoodGroup);
  const trace::Variable* written = group != nullptr ? group->find(replicated.name) : nullptr;
  // A log likelihood under another name is this variable's only if there is no other.
  if (written == nullptr && names().size() == 1) {
    if (group == nullptr) group = &trace_.posterior();
    written = group->find(trace::stanLikelihood);
  }
  std::vector<std::size_t> terms;
  if (written != nullptr && written->size() == replicated.simulated.size() &&
      stats::covers(*group, replicated.slices)) {
    for (const stats::Observation& one : replicated.observations) terms.push_back(one.element);
    return stats::looPit(replicated, *written, terms, stop);
  }
  const std::optional<std::size_t> position = positionOf(replicated.name);
  if (!position) {
    if (fit_) fit_->terms().requireObservations();
    throw Error(fmt::format("LOO-PIT needs a log likelihood for each element of {}", replicated.name));
  }
  const model::Observed& observed = observed_[*position];
  for (const stats::Observation& one : replicated.observations) {
    const auto row = std::ranges::lower_bound(observed.rows, one.element / observed.rowSize);
    if (row == observed.rows.end() || *row != one.element / observed.rowSize)
      throw Error(fmt::format("an element of {} has no term in the likelihood", replicated.name));
    terms.push_back(static_cast<std::size_t>(row - observed.rows.begin()));
  }
  return stats::looPit(replicated, fit_->logLikelihood().variables[*position], terms, stop);
}

std::vector<std::string> Checks::columnNames(std::string_view name) const {
  return ifPossible([&] { return columns(replicated(name)).names(); }).value_or(std::vector<std::string>());
}

DataColumns Checks::columns(const stats::Replicated& replicated) const {
  return {ownInputs_ ? *ownInputs_ : fit_->inputs(), replicated};
}

}  // namespace credence::analysis
