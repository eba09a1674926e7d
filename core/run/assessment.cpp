#include "core/run/assessment.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formats/traces/registry.h"
#include "core/infer/sampler.h"
#include "core/lang/compile.h"
#include "core/lang/walk.h"
#include "core/model/hierarchy/priors.h"
#include "core/run/inputs.h"
#include "core/stats/divergences.h"

namespace credence::run {
namespace {

void countDropped(stats::SamplerChecks& sampler, const RunInfo& run, const trace::Selection& selection) {
  if (run.settings.thin == 1 || selection.burn > 0 || !selection.chains.empty() || !sampler.divergences)
    return;
  sampler.transitions = 0;
  sampler.divergences = run.progress.divergences();
  sampler.atMaxDepth = 0;
  for (const ChainProgress& chain : run.progress.chains) {
    sampler.transitions += chain.iterations - std::min(chain.iterations, run.progress.warmupIterations);
    *sampler.atMaxDepth += chain.atMaxDepth;
  }
}

/// What to do instead, if the run has had this remedy already.
std::string insteadOf(stats::Remedy remedy, const RunInfo& run) {
  const Settings& settings = run.settings;
  const infer::SamplerOptions& sampler = settings.sampler;
  if (remedy == stats::Remedy::HigherAcceptance && sampler.targetAcceptance >= triedAcceptance) {
    return fmt::format(
        "A target acceptance of {} has not removed them, so change the model where they gather in the pairs "
        "plot: "
        "tighten the prior there, or reparameterise.",
        sampler.targetAcceptance);
  }
  if (remedy == stats::Remedy::GreaterDepth && sampler.maxDepth >= raisedDepth)
    return "That is deep already, so rescale and decorrelate the parameters, or tighten their priors.";
  const bool isHigh = settings.goal.variables.empty() &&
                      settings.goal.ess >= static_cast<double>(raisedEssPerChain * settings.chains);
  if (remedy == stats::Remedy::MoreDraws && run.progress.isGoalMet && (isHigh || !*run.progress.isGoalMet))
    return "Sampling to a target has not mended it. Look at the trace plots, and tighten the priors or "
           "reparameterise.";
  return "";
}

/// Null if it cannot be read, which other commands say.
std::shared_ptr<const lang::Program> programOf(const RunInfo& run) {
  try {
    return lang::compile(loadSource(run.folder / files::program));
  } catch (const Error&) {
    return nullptr;
  }
}

/// The line that declares each parameter.
std::map<std::string, std::size_t> parameterLines(const lang::Program& program) {
  std::map<std::string, std::size_t> lines;
  for (const lang::Declaration* declaration : lang::declarationsOf(program, lang::Block::Parameters))
    lines[declaration->name] = lang::positionOf(program.source, declaration->nameSpan.begin).line;
  return lines;
}

/// For a run that was made without, by choice or by the first release.
void offerReparameterising(stats::Finding& finding, infer::SamplerOptions sampler) {
  if (std::exchange(sampler.reparameterise, true) || !infer::learnsCoordinates(sampler)) return;
  finding.step =
      "This run kept the program's own coordinates. If the model is hierarchical, sample again and let the "
      "sampler reparameterise it.";
  finding.remedy = stats::Remedy::Reparameterise;
}

/// A prior for all of its elements counts the scale once too often, and a sampler that enters the neck of the
/// funnel then never leaves it.
void suspectZeroSum(stats::Finding& finding, const lang::Program& program) {
  for (const lang::Declaration* parameter : lang::declarationsOf(program, lang::Block::Parameters)) {
    if (!lang::sumsToZero(*parameter)) continue;
    finding.step.insert(
        0,
        fmt::format("First check the prior of {}, which sums to zero. If its scale is a parameter, add the "
                    "scale's logarithm to the target for each element that is not free (one, for a vector), "
                    "or the posterior may be improper. ",
                    parameter->name));
    return;
  }
}

void locateDivergences(stats::Finding& finding, const trace::Trace& trace, const lang::Program* program,
                       trace::Selection selection, const WorkOptions& work) {
  const auto lines = program != nullptr ? parameterLines(*program) : std::map<std::string, std::size_t>();
  selection.patterns.clear();
  for (const trace::Variable& variable : trace.posterior().variables) {
    if (lines.empty() ? variable.name != trace::stanLikelihood : lines.contains(variable.name))
      selection.patterns.push_back(variable.name);
  }
  std::vector<std::string> places;
  for (const stats::Separation& one : stats::separateDivergences(trace, selection, work)) {
    finding.worst.push_back(one.label);
    if (!one.isClear) continue;
    const auto line = lines.find(one.variable);
    places.push_back(fmt::format("{}{} is {}", printable(one.label),
                                 line != lines.end() ? fmt::format(" (line {})", line->second) : "",
                                 one.side == stats::Separation::Side::Low ? "low" : "high"));
  }
  if (!places.empty()) finding.problem += fmt::format(" They gather where {}.", join(places, " and "));
  if (places.empty() && !finding.worst.empty())
    finding.problem += " They are too few or too scattered to place.";
}

}  // namespace

Settings withNuts(Settings settings) {
  if (settings.method == MethodKind::Optimize) {
    settings.chains = Settings().chains;
    settings.draws = Settings().draws;
  }
  settings.method = MethodKind::Nuts;
  return asUsed(std::move(settings));
}

void addRunCounts(stats::Assessment& assessment, const RunInfo& run, const trace::Selection& selection) {
  auto& [summary, sampler, loo, verdict] = assessment;
  countDropped(sampler, run, selection);
  verdict = stats::judge(summary, sampler, loo ? &*loo : nullptr);
  for (stats::Finding& finding : verdict.findings) {
    if (finding.check == "pareto_k" && !run.folder.empty() && run.settings.isNuts())
      finding.step = repairAdvice;
    if (std::string step = insteadOf(finding.remedy, run); !step.empty()) {
      finding.step = std::move(step);
      finding.remedy = stats::Remedy::None;
    }
  }
}

stats::Assessment assess(const trace::Trace& trace, const RunInfo* run, const trace::Selection& selection,
                         const WorkOptions& work, const stats::SummaryOptions& options) {
  stats::Assessment assessment = stats::assess(trace, selection, work, options);
  if (run != nullptr) addRunCounts(assessment, *run, selection);
  for (stats::Finding& finding : assessment.verdict.findings) {
    if (finding.check != "divergences") continue;
    const auto program = run != nullptr ? programOf(*run) : nullptr;
    locateDivergences(finding, trace, program.get(), selection, work);
    if (!program || !model::mayHaveHierarchy(*program)) continue;
    offerReparameterising(finding, run->settings.sampler);
    suspectZeroSum(finding, *program);
  }
  return assessment;
}

stats::Verdict judgeRun(const RunInfo& run, const WorkOptions& work) {
  return assess(formats::openTrace(run.folder), &run, {}, work).verdict;
}

}  // namespace credence::run
