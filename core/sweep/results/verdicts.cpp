#include "core/sweep/results/verdicts.h"

#include <fmt/core.h>

#include <map>

#include "core/sweep/calibration/ranks.h"
#include "core/sweep/calibration/report.h"

namespace credence::sweep {

using stats::Severity;

Severity severityOf(const Results& results, const Row& row) {
  const std::optional<Runnable>& runnable = results.spec->partOf(row.index).run;
  if (row.status != TrialStatus::Done || !runnable || !runnable->command.empty()) return Severity::None;
  const auto metric = [&](std::string_view name) {
    const std::optional<std::size_t> column = results.find(name, Column::Role::Metric);
    return column ? row[*column] : Cell();
  };
  if (runnable->calibration)
    return metric(calibration_metrics::ess).number < leastCalibrationEss ? Severity::Warning : Severity::None;
  const std::string recorded = metric("verdict").exactText();
  for (const Severity severity : {Severity::None, Severity::Note, Severity::Warning, Severity::Failure}) {
    if (recorded == toString(severity)) return severity;
  }
  // The first release recorded only the worst figures.
  const run::Settings settings = settingsOf(results.spec->variant(row.index));
  const double ess = metric("min_ess").number;
  const stats::Estimates worst{.mean = 0, .essBulk = ess, .essTail = ess, .rHat = metric("max_r_hat").number};
  const stats::SamplerChecks sampler{
      .transitions = settings.chains * settings.draws * settings.thin,
      .divergences = static_cast<std::size_t>(std::fmax(0, metric("divergences").number))};
  const stats::Summary summary{.chains = settings.chains, .draws = settings.draws, .rows = {{worst}}};
  return std::max(stats::judge(summary, sampler, nullptr).severity,
                  metric("loo_max_k").number > 0.7 ? Severity::Warning : Severity::None);
}

stats::Verdict judgeTrials(const Results& results) {
  if (results.spec->isCalibration()) {
    CalibrationReport report = judgeCalibration(results, results.rows);
    return {report.severity, std::move(report.headline)};
  }
  std::map<Severity, std::size_t, std::greater<>> counts;
  for (const auto& row : results.rows) ++counts[severityOf(results, *row)];
  stats::Verdict verdict;
  for (const auto& [severity, count] : counts) {
    verdict.severity = std::max(verdict.severity, severity);
    if (severity < Severity::Warning) break;
    const std::string draws = fmt::format("the draws of {} trial{}", count, count == 1 ? "" : "s");
    if (!verdict.headline.empty()) verdict.headline += ' ';
    verdict.headline +=
        severity == Severity::Failure ? "Do not rely on " + draws + '.' : "Treat " + draws + " with care.";
  }
  return verdict;
}

}  // namespace credence::sweep
