#include "core/analysis/cross_validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/analysis/moment_matching.h"
#include "core/analysis/observations.h"
#include "core/analysis/refit.h"
#include "core/base/text/display.h"
#include "core/run/assessment.h"
#include "core/stats/psis.h"
#include "core/stats/series.h"

namespace credence::analysis {
namespace {

using stats::Severity;

/// Work whose progress fills a stretch of the whole, in thousandths.
WorkOptions stretchOf(const WorkOptions& work, std::size_t from, std::size_t to) {
  constexpr std::size_t steps = 1000;
  if (!work.progress) return work;
  return {work.threads, work.stop, [&work, from, to](std::size_t done, std::size_t total) {
            work.progress(from + (to - from) * done / total, steps);
          }};
}

/// With an element for each observation of the model.
trace::Variable likelihoodsAt(const model::Terms& terms, const trace::Variable& parameters) {
  return {.dimensions = {{.size = terms.observationCount()}},
          .source = likelihoodDraws(terms, terms.observed().front(), parameters)};
}

/// Deals the distinct `units` out to the folds, in an order that only they and the seed decide.
std::vector<std::size_t> deal(std::span<const double> units, const Folds& folds) {
  std::map<double, std::size_t> foldOf;
  for (const double unit : units) foldOf.try_emplace(unit);
  if (folds.count < 2 || folds.count > foldOf.size()) {
    throw Error(fmt::format("there can be from 2 folds to one for each of the {} {}, and not {}",
                            foldOf.size(), folds.group.empty() ? "observations" : "groups", folds.count));
  }
  std::vector<std::size_t> deck;
  simd::Random random(folds.seed);
  while (deck.size() < foldOf.size()) {
    deck.push_back(deck.size() % folds.count + 1);
    std::swap(deck.back(), deck[random.bits() % deck.size()]);
  }
  auto card = deck.begin();
  for (auto& [unit, fold] : foldOf) fold = *card++;
  std::vector<std::size_t> result;
  for (const double unit : units) result.push_back(foldOf[unit]);
  return result;
}

}  // namespace

std::string_view toString(LooMethod method) {
  static constexpr std::array<std::string_view, 4> names{"psis", "moment_matching", "refit", "fold"};
  return names.at(static_cast<std::size_t>(method));
}

CrossValidation::CrossValidation(trace::Trace trace, const trace::Selection& selection,
                                 const OpenFit& openFit, bool ignoresWritten, const WorkOptions& work)
    : slices_(stats::equalSlices(trace, selection)),
      refusal_("this is no run of Credence's, so there is no program to fit again") {
  const bool isWritten = !openFit || (!ignoresWritten && stats::hasLogLikelihood(trace));
  // A written log likelihood gives an estimate whatever stands in the way of the rest.
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (!isWritten) throw;
      refusal_ = error.what();
    }
  };
  if (openFit) attempt([&] { fit_ = openFit(); });
  if (fit_ && fit_->settings().priorOnly)
    throw Error("a run of the prior has seen no observation, so it has no LOO. Sample the posterior");
  if (!isWritten) {
    std::erase_if(trace.groups,
                  [](const trace::Group& group) { return group.name == trace::logLikelihoodGroup; });
    trace.groups.push_back(fit_->logLikelihood());
  }
  loo_ = stats::estimateLoo(trace, selection, work);
  for (const double k : loo_.paretoK) origins_.push_back({.firstK = k});
  if (fit_)
    attempt([&] { identifyObservations(isWritten ? &trace.posterior() : nullptr, selection.patterns); });
  if (fit_ && !fit_->settings().isNuts())
    refusal_ = "repairs and folds need a run of NUTS, and this one is an approximation";
}

void CrossValidation::identifyObservations(const trace::Group* written,
                                           std::span<const std::string> patterns) {
  const model::Terms& terms = fit_->terms();
  const trace::Variable* logLik = written != nullptr ? written->find(trace::stanLikelihood) : nullptr;
  if (written != nullptr && logLik == nullptr) return;
  terms.requireObservations();
  const trace::Group group = logLik != nullptr ? trace::Group{.variables = {*logLik}} : fit_->logLikelihood();
  std::vector<std::size_t> observations;
  stats::Outcomes outcomes{.mayBeTransformed = true};
  for (const auto& [variable, elements] : trace::selectElements(group, patterns)) {
    const std::size_t first =
        terms.observed()[static_cast<std::size_t>(variable - group.variables.data())].firstObservation;
    for (std::size_t element = elements.first; element < elements.end(); ++element)
      observations.push_back(first + element);
  }
  if (observations.size() != loo_.pointwise.size()) throw Error("the patterns match more than log_lik");
  if (logLik == nullptr || logLik->size() == terms.observationCount()) {
    for (const model::Observed& variable : terms.observed()) outcomes.names += variable.name + ' ';
    for (const std::size_t observation : observations)
      std::ranges::copy(valuesOf(terms, observation), std::back_inserter(outcomes.values));
    loo_.outcomes = std::move(outcomes);
  }
  if (logLik != nullptr) requireSameLikelihood(*fit_, *logLik, slices_);
  loo_.outcomes.mayBeTransformed = false;
  observations_ = std::move(observations);
  refusal_.clear();
}

std::size_t CrossValidation::count(LooMethod method) const {
  return static_cast<std::size_t>(std::ranges::count(origins_, method, &Origin::method));
}

std::string CrossValidation::describeRepairs() const {
  std::vector<std::string> parts;
  for (const auto& [method, words] :
       {std::pair{LooMethod::MomentMatching, "moment matching"}, {LooMethod::Refit, "refitting"}}) {
    if (count(method) > 0) parts.push_back(fmt::format("{} by {}", count(method), words));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<std::string> CrossValidation::warnings() const {
  std::vector<std::string> all = loo_.warnings;
  std::optional<stats::Finding> finding = stats::judge(loo_);
  if (!finding) return all;
  if (fit_) finding->step = refusal_.empty() ? run::repairAdvice : "It cannot be repaired:\n" + refusal_;
  if (isRepaired_)
    finding->step = "Check these observations, and whether the model is identified without them.";
  all.push_back(finding->problem + ' ' + finding->step);
  return all;
}

void CrossValidation::repair(const WorkOptions& work) {
  if (loo_.countHighK() == 0) return;
  if (!refusal_.empty()) throw Error(refusal_);
  const auto highRows = [this] {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < origins_.size(); ++row) {
      if (loo_.paretoK[row] > loo_.highestGoodK) rows.push_back(row);
    }
    return rows;
  };
  std::vector<std::size_t> rows = highRows();
  // A search for a low k finds a flattering one: with 0.7 as its goal, estimates passed that were off by 1.4.
  const double limit = std::min(loo_.highestGoodK, 0.5);
  if (const auto matching = MomentMatching::of(*fit_, slices_, work.stop)) {
    parallelFor(rows.size(), stretchOf(work, 0, 300), [&](std::size_t index, std::size_t /*worker*/) {
      const std::size_t row = rows[index];
      const auto estimate = matching->leaveOut(observations_[row], loo_.efficiency, limit, work.stop);
      if (!estimate) return;
      loo_.pointwise[row] = estimate->elpd;
      loo_.paretoK[row] = estimate->paretoK;
      origins_[row].method = LooMethod::MomentMatching;
    });
  }
  rows = highRows();
  for (std::size_t done = 0; done < rows.size();) {
    refitOne(rows[done++], work);
    if (work.progress) stretchOf(work, 300, 1000).progress(done, rows.size());
  }
  isRepaired_ = true;
  loo_.addUp();
}

void CrossValidation::refitOne(std::size_t row, const WorkOptions& work) {
  constexpr double leastOverlap = 4;
  const auto warn = [&](std::string_view what, std::string_view why) {
    loo_.warnings.push_back(
        fmt::format("the refit without {} {} {}", printable(loo_.labels[row]), what, why));
  };
  try {
    const Refit refit = refitWithout(*fit_, {observations_[row]}, work);
    if (refit.severity == Severity::Failure) return warn("did not converge, and is not used.", refit.problem);
    const array::Range one{observations_[row], 1};
    const Bridge bridge(trace::readSeries(likelihoodsAt(fit_->terms(), fit_->parameters()), one, slices_),
                        trace::readSeries(likelihoodsAt(fit_->terms(), refit.parameters), one, refit.slices));
    if (!(bridge.overlap >= leastOverlap)) {
      return warn("is not used:",
                  "its draws lie so far from the full posterior's that they cannot predict the observation. "
                  "A run with more draws may reach it");
    }
    if (refit.severity == Severity::Warning) warn("needs care.", refit.problem);
    loo_.pointwise[row] = bridge.elpd;
    loo_.paretoK[row] = stats::undefined;
    origins_[row].method = LooMethod::Refit;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    warn("failed:", error.what());
  }
}

void CrossValidation::refitFolds(const Folds& folds, const WorkOptions& work) {
  if (!refusal_.empty()) throw Error(refusal_);
  const std::vector<std::size_t> foldOf =
      deal(folds.group.empty() ? std::vector<double>(observations_.begin(), observations_.end())
                               : groupsOf(*fit_, folds.group, observations_),
           folds);
  for (std::size_t fold = 1; fold <= folds.count; ++fold) {
    std::vector<std::size_t> leftOut;
    for (std::size_t row = 0; row < foldOf.size(); ++row) {
      if (foldOf[row] == fold) leftOut.push_back(observations_[row]);
    }
    const Refit refit = refitWithout(*fit_, leftOut, work);
    if (refit.severity == Severity::Failure)
      throw Error(fmt::format("the refit without fold {} did not converge. {}", fold, refit.problem));
    if (refit.severity == Severity::Warning)
      loo_.warnings.push_back(fmt::format("the refit without fold {} needs care. {}", fold, refit.problem));
    // Computing all observations together is cheaper than planning each of the fold's by itself.
    const trace::Variable all = likelihoodsAt(fit_->terms(), refit.parameters);
    const std::array ranges{trace::ElementRange{&all, {0, all.size()}}};
    stats::forEachSeries(
        ranges, refit.slices, {work.threads, work.stop}, [&](const stats::ElementSeries& series) {
          if (!std::ranges::binary_search(leftOut, series.element)) return;
          const auto row = static_cast<std::size_t>(std::ranges::lower_bound(observations_, series.element) -
                                                    observations_.begin());
          const std::span values = series.values;
          loo_.pointwise[row] = stats::logSumExp(values) - std::log(static_cast<double>(values.size()));
          loo_.paretoK[row] = stats::undefined;
          origins_[row].method = LooMethod::Fold;
          origins_[row].fold = fold;
        });
    if (work.progress) work.progress(fold, folds.count);
  }
  loo_.addUp();
}

}  // namespace credence::analysis
