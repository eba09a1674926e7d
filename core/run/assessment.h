#pragma once

#include "core/run/folder/run_info.h"
#include "core/stats/verdict.h"

namespace credence::run {

/// The step after a high Pareto k, where the program and its data are at hand.
inline constexpr std::string_view repairAdvice =
    "These observations sway the fit, so check them. To mend the estimate, use `loo --repair`, or Repair "
    "under "
    "Compare models.";

// What a remedy raises each setting to. There is one step, since a row of small ones only wastes time.
inline constexpr double raisedAcceptance = 0.99;
inline constexpr int raisedDepth = 12;
/// The least that the verdict accepts leaves R-hat at its limit.
inline constexpr std::size_t raisedEssPerChain = 250;
/// If a run still diverges with this, more will hardly help.
inline constexpr double triedAcceptance = 0.95;

/// For sampling by NUTS what another method has approximated.
Settings withNuts(Settings settings);

/// Judges again with what a run knows and its trace does not: the transitions that its thinning dropped,
/// unless there is a burn-in or a choice of chains, that LOO can be repaired, and which steps have been
/// tried.
void addRunCounts(stats::Assessment& assessment, const RunInfo& run, const trace::Selection& selection);

/// stats::assess, and then where any divergences gather. `run` may be null. With it, this adds the run's
/// counts, looks among the parameters alone, and names the lines that declare them.
stats::Assessment assess(const trace::Trace& trace, const RunInfo* run, const trace::Selection& selection,
                         const WorkOptions& work, const stats::SummaryOptions& options = {});

/// The verdict that `summary` gives on the whole run. It reads every draw. Throws Error, and Cancelled.
stats::Verdict judgeRun(const RunInfo& run, const WorkOptions& work);

}  // namespace credence::run
