#include "core/sweep/trials/model_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/text/display.h"
#include "core/formats/traces/registry.h"
#include "core/model/terms/terms.h"
#include "core/run/assessment.h"
#include "core/run/binding/saved_data.h"
#include "core/run/chains/in_memory.h"
#include "core/stats/doubts.h"
#include "core/stats/loo_error.h"
#include "core/stats/series.h"
#include "core/stats/summary.h"
#include "core/sweep/calibration/ranks.h"
#include "core/sweep/trials/model_inputs.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostChosenQuantities = 300;
constexpr std::size_t mostDefaultQuantities = 20;

Locate copiesOf(const SweepInfo& sweep) {
  return [&sweep](const std::string& name) {
    const auto found = sweep.inputs.find(name);
    if (found == sweep.inputs.end())
      throw Error(fmt::format("the sweep has no copy of {}", printable(name, 200)));
    return sweep.folder / found->second;
  };
}

run::NewRun requestOf(const SweepInfo& sweep, const Variant& variant, const run::Inputs& inputs,
                      const fs::path& folder) {
  run::InputFiles files = inputFilesOf(variant, copiesOf(sweep));
  if (files.program.empty()) files.program = folder / run::files::program;
  return {.inputs = std::move(files),
          .settings = settingsOf(variant),
          .folder = folder,
          .overwrite = true,
          .loaded = &inputs,
          .isTrial = true};
}

/// Goes on from the checkpoints of an earlier attempt, if there was one.
run::RunInfo sampleToFolder(const run::NewRun& request, const run::Control& control) {
  const bool resumes =
      run::isRunFolder(request.folder) && run::readRun(request.folder).status != run::Status::Failed;
  run::RunInfo run = resumes ? run::resumeRun(request.folder, {}, control) : run::startRun(request, control);
  if (run.status != run::Status::Finished) throw Cancelled();
  return run;
}

/// An undefined statistic is null.
Json figure(double value) {
  return std::isnan(value) ? Json() : Json(value);
}

/// Without a choice: the scalars, and then whole variables for as long as they fit.
std::set<std::string> defaultVariables(const trace::Group& posterior) {
  std::set<std::string> names;
  std::size_t count = 0;
  for (const bool wantsScalars : {true, false}) {
    for (const trace::Variable& variable : posterior.variables) {
      if (variable.dimensions.empty() != wantsScalars || count + variable.size() > mostDefaultQuantities)
        continue;
      if (variable.name == trace::stanLikelihood) continue;
      names.insert(variable.name);
      count += variable.size();
    }
  }
  return names;
}

void addQuantities(const Spec& spec, const Runnable& runnable, const trace::Group& posterior,
                   const stats::Summary& summary, Json& metrics) {
  const std::set<std::string> usual = defaultVariables(posterior);
  std::vector<const stats::SummaryRow*> chosen;
  for (const stats::SummaryRow& row : summary.rows) {
    const auto isOfIt = [&row](const Objective& objective) {
      return objective.metric.starts_with(row.label + '/');
    };
    if (std::ranges::any_of(spec.search().objectives, isOfIt)) chosen.push_back(&row);
  }
  std::string unmatched;
  for (const std::string& pattern : runnable.quantities.value_or(std::vector<std::string>{"*"})) {
    bool isMatched = !runnable.quantities;
    for (const stats::SummaryRow& row : summary.rows) {
      const bool matches =
          trace::matchesPattern(pattern, row.variable) || trace::matchesPattern(pattern, row.label);
      if (!matches || (!runnable.quantities && !usual.contains(row.variable))) continue;
      isMatched = true;
      if (std::ranges::count(chosen, &row) == 0) chosen.push_back(&row);
      if (chosen.size() <= mostChosenQuantities) continue;
      throw Error(fmt::format("run/quantities matches more than {} values; name fewer, or keep the draws",
                              mostChosenQuantities));
    }
    if (!isMatched) unmatched.append(unmatched.empty() ? "" : " ").append(pattern);
  }
  // It is no failure, since sizes and programs may differ between trials.
  if (!unmatched.empty()) metrics["missing_quantities"] = unmatched;
  for (const stats::SummaryRow* quantity : chosen) {
    const stats::SummaryRow& row = *quantity;
    for (const auto& [name, value] : {std::pair{"mean", row.mean},
                                      {"sd", row.sd},
                                      {"q5", row.q5},
                                      {"q50", row.q50},
                                      {"q95", row.q95},
                                      {"mcse", row.mcseMean}}) {
      metrics[joinPath(row.label, name)] = figure(value);
    }
  }
}

/// From the program's terms, for an objective that needs LOO.
void addLogLikelihood(const model::Model& model, trace::Trace& trace) {
  const model::Terms terms(model);
  terms.requireObservations();
  const std::size_t count = terms.observationCount();
  const model::Formula formula = terms.logLikelihoods({0, count});
  const trace::Group& posterior = trace.posterior();
  std::vector<std::vector<double>> chains;
  for (const std::size_t draws : posterior.lengths) {
    const std::vector<double> parameters = readParameters(model, posterior, chains.size(), {0, draws});
    formula.evaluate(draws, parameters, chains.emplace_back(draws * count));
  }
  trace::Variable variable{.name = "observations",
                           .dimensions = {{.size = count, .firstIndex = 1}},
                           .source = trace::drawsInMemory(std::move(chains), count)};
  trace.groups.push_back({std::string(trace::logLikelihoodGroup), posterior.lengths, {std::move(variable)}});
}

struct Measured {
  Json metrics;
  bool isDoubtful = false;
};

Measured measure(const Spec& spec, const Runnable& runnable, const run::Settings& settings,
                 const trace::Trace& trace, const run::Progress& progress, const WorkOptions& work) {
  trace::Selection selection{.patterns = runnable.quantities.value_or(std::vector<std::string>())};
  for (const trace::Variable& variable : trace.posterior().variables) {
    if (variable.name != trace::stanLikelihood) selection.patterns.push_back(variable.name);
  }
  stats::Assessment assessment{stats::summarize(trace, selection, work), stats::checkSampler(trace)};
  const stats::Summary& summary = assessment.summary;
  double rHat = stats::undefined;
  double ess = stats::undefined;
  bool isDoubtful = progress.divergences() > 0;
  if (settings.isNuts()) {
    for (const stats::SummaryRow& row : summary.rows) {
      rHat = std::fmax(rHat, row.rHat);
      ess = std::fmin(ess, std::fmin(row.essBulk, row.essTail));
      isDoubtful = isDoubtful || stats::doubtsAbout(row, summary.chains).any();
    }
  }
  const double seconds = progress.seconds.prepare + progress.seconds.warmup + progress.seconds.sampling;
  Json metrics{{"seconds", seconds},
               {"divergences", progress.divergences()},
               {"max_r_hat", figure(rHat)},
               {"min_ess", figure(ess)},
               {"ess_per_second", figure(ess / seconds)}};
  if (const auto& approximation = assessment.sampler.approximation) {
    isDoubtful = stats::judge(summary, assessment.sampler, nullptr).severity >= stats::Severity::Warning;
    if (approximation->isMode()) metrics["lp"] = stats::readStatistic(trace, "lp", {{{0, 0, 1}}}).at(0);
    if (!approximation->isMode()) metrics["pareto_k"] = figure(approximation->paretoK);
  }
  if (progress.isGoalMet) metrics.update({{"draws", summary.draws}, {"target_met", *progress.isGoalMet}});
  if (stats::hasLogLikelihood(trace)) {
    try {
      const stats::Loo& loo = assessment.loo.emplace(stats::estimateLoo(trace, {}, work, &summary));
      metrics.update({{"loo_elpd", figure(loo.elpd)},
                      {"loo_se", figure(loo.se)},
                      {"loo_p", figure(loo.p)},
                      {"loo_max_k", figure(loo.maxK)},
                      {"loo_high_k", loo.countHighK()}});
      if (needsLoo(spec)) metrics["loo_elpd_mcse"] = figure(stats::monteCarloErrorOfElpd(trace, work.stop));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      metrics["loo_error"] = error.what();
    }
  }
  assessment.verdict = stats::judge(summary, assessment.sampler, assessment.loo ? &*assessment.loo : nullptr);
  run::addRunCounts(assessment, {.settings = run::asUsed(settings), .progress = progress}, {});
  metrics["verdict"] = toString(assessment.verdict.severity);
  addQuantities(spec, runnable, trace.posterior(), summary, metrics);
  metrics.update({{"gradients", progress.gradients()}, {"seed", settings.seed}});
  return {std::move(metrics), isDoubtful};
}

}  // namespace

Json runModelTrial(const SweepInfo& sweep, const Spec& spec, const Variant& variant,
                   Preparations& preparations, const run::Control& control) {
  using Rule = KeepDraws::Rule;
  const Runnable& runnable = variant.part->run.value();
  const KeepDraws& keep = runnable.keepDraws;
  const fs::path folder = trialFolder(sweep.folder, spec.id(variant.index));
  const run::Settings settings = settingsOf(variant);
  const WorkOptions work{.threads = control.threads, .stop = control.stop};
  const std::shared_ptr<const Prepared> prepared = preparations.of(variant, copiesOf(sweep), work);
  const std::stop_callback forward(control.stop, [&prepared] { prepared->stop.request_stop(); });
  if (runnable.calibration) return rankSimulation(variant, copiesOf(sweep), *prepared, control);
  const auto keepDraws = [&] {
    return sampleToFolder(requestOf(sweep, variant, prepared->inputs, folder), control);
  };
  const bool keeps = keep.rule == Rule::All || (keep.rule == Rule::Presets && variant.isPreset()) ||
                     keep.trials.contains(variant.index);
  run::Sampled sampled;
  if (keeps) {
    sampled.progress = keepDraws().progress;
    sampled.trace = formats::openTrace(folder);
  } else {
    sampled = run::sampleInMemory(prepared->inputs, settings, control, {}, {}, &prepared->model);
    // Each trial is charged for what it shares, so that their times can be compared.
    sampled.progress.seconds.prepare += prepared->seconds;
  }
  if (needsLoo(spec) && !stats::hasLogLikelihood(sampled.trace))
    addLogLikelihood(prepared->model, sampled.trace);
  Measured measured = measure(spec, runnable, settings, sampled.trace, sampled.progress, work);
  if (!keeps && keep.rule == Rule::Doubtful && measured.isDoubtful) keepDraws();
  return std::move(measured.metrics);
}

bool keptTheSameData(const SweepInfo& sweep, const Variant& variant, const fs::path& folder) {
  const auto fingerprintOf = [](run::Inputs inputs) {
    return run::SavedData(std::move(inputs.data), {}).fingerprint();
  };
  try {
    return run::readRun(folder).credenceVersion == sweep.credenceVersion &&
           fingerprintOf(inputsOf(variant, inputFilesOf(variant, copiesOf(sweep)), {})) ==
               fingerprintOf(
                   run::loadInputs({folder / run::files::program, {run::SavedData::fileIn(folder)}}));
  } catch (const Error&) {
    return false;
  }
}

fs::path recoverDraws(const fs::path& sweepFolder, std::string_view trial, const std::stop_token& stop) {
  const SweepInfo sweep = readState(sweepFolder);
  const Spec spec = readSpecOf(sweep);
  const Variant variant = spec.variant(spec.indexOf(trial));
  if (!variant.part->run.value().command.empty()) throw Error("a trial that runs a command has no draws");
  if (spec.isCalibration()) throw Error("a calibration keeps only the ranks of its fits");
  fs::path folder = trialFolder(sweep.folder, spec.id(variant.index));
  if (!variant.isChosen) throw Error("the search has not come to that trial");
  const run::Inputs inputs = inputsOf(variant, inputFilesOf(variant, copiesOf(sweep)), {.stop = stop});
  sampleToFolder(requestOf(sweep, variant, inputs, folder), {.stop = stop});
  return folder;
}

}  // namespace credence::sweep
