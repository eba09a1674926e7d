#include "core/analysis/refit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/run/assessment.h"
#include "core/run/chains/in_memory.h"

namespace credence::analysis {
namespace {

/// The last draw of each chain, or nothing. A program that needed initial values then needs none.
std::vector<array::NamedArrays> endsOf(const Fit& fit) {
  const std::vector<std::size_t>& lengths = fit.trace().posterior().lengths;
  std::vector<array::NamedArrays> ends;
  std::vector<double> point(fit.model().dimension());
  for (std::size_t chain = 0; chain < fit.settings().chains; ++chain) {
    if (chain >= lengths.size() || lengths[chain] == 0) return {};
    const std::vector<double> last = readRows(fit.parameters(), {{{chain, lengths[chain] - 1, 1}}});
    if (!findCoordinates(fit.model(), last, point)) return {};
    ends.push_back(parametersByName(fit.model(), last, "a draw"));
  }
  return ends;
}

}  // namespace

bool findCoordinates(const model::Model& model, std::span<const double> parameters, std::span<double> point) {
  try {
    return model.unconstrain(parametersByName(model, parameters, "a draw"), point).empty();
  } catch (const lang::ProgramError&) {
    return false;
  }
}

Refit refitWithout(const Fit& fit, std::vector<std::size_t> observations, const WorkOptions& work) {
  constexpr std::size_t growth = 3;
  run::Settings settings = fit.settings();
  settings.keepWarmup = false;
  settings.goal = {};
  settings.exclude.clear();
  for (const model::Output& output : fit.model().outputs()) {
    if (output.role != model::Output::Role::Parameter && output.size > 0)
      settings.exclude.push_back(output.name);
  }
  const model::LeftOut leftOut{settings.observed, std::move(observations)};
  for (bool isLast = false;; isLast = true) {
    const auto [trace, progress] =
        run::sampleInMemory(fit.inputs(), settings, {work.threads, work.stop}, leftOut, endsOf(fit));
    stats::Assessment assessment = stats::assess(trace, {}, {work.threads, work.stop});
    run::addRunCounts(assessment, {.settings = settings, .progress = progress}, {});
    const stats::Verdict& verdict = assessment.verdict;
    if (isLast || verdict.severity < stats::Severity::Warning) {
      return {parameterDraws(fit.model(), trace.posterior()), trace::selectDraws(trace.posterior(), {}),
              verdict.severity, verdict.findings.empty() ? "" : verdict.findings.front().problem};
    }
    settings.draws *= growth;
    if (assessment.sampler.divergences.value_or(0) > 0)
      settings.sampler.targetAcceptance = std::max(settings.sampler.targetAcceptance, 0.95);
  }
}

Bridge::Bridge(std::span<const double> seen, std::span<const double> unseen) {
  // At the answer, each sample gives the other as many draws as it takes, by their odds of belonging there.
  const double logOdds = std::log(static_cast<double>(seen.size()) / static_cast<double>(unseen.size()));
  const auto given = [&](std::span<const double> values, double sign) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), [&](double value) {
      return 1 / (1 + std::exp(sign * (elpd - value - logOdds)));
    });
  };
  double high = std::max(std::ranges::max(seen), std::ranges::max(unseen)) + 1;
  double low = std::ranges::min(seen) - 1;
  for (const double value : unseen) low = std::isfinite(value) ? std::min(low, value) : low;
  // Draws at which the observation is impossible lower the answer further.
  low -= std::log(static_cast<double>(unseen.size()));
  for (int step = 0; step < 2000 && high - low > 1e-9 * (1 + std::abs(high)); ++step) {
    elpd = std::midpoint(low, high);
    overlap = given(unseen, 1);
    (overlap > given(seen, -1) ? low : high) = elpd;
  }
}

}  // namespace credence::analysis
