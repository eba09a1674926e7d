#include "core/run/goal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text/display.h"
#include "core/stats/summary.h"

namespace credence::run {
namespace {

/// With fewer in a chain, an estimate of the ESS cannot be trusted to end a run.
constexpr std::size_t leastDraws = 100;

[[noreturn]] void refusePattern(std::string_view pattern) {
  throw Error(
      fmt::format("the target is for `{}`, but nothing that is saved has that name", printable(pattern)));
}

struct Need {
  double factor = 0;  ///< By which the draws must grow.
  std::string figure{};
};

Need greatestNeed(const stats::Summary& summary, const Goal& goal) {
  Need need;
  for (const stats::SummaryRow& row : summary.rows) {
    if (row.isConstant) continue;
    const double ess = row.isStuck ? 1 : std::fmin(row.essBulk, row.essTail);
    if (goal.ess && *goal.ess / ess > need.factor)
      need = {*goal.ess / ess, fmt::format("an ESS of {:.0f} for {}", ess, printable(row.label))};
    if (const double factor = goal.mcse ? std::pow(row.mcseMean / *goal.mcse, 2) : 0; factor > need.factor)
      need = {factor, fmt::format("an MCSE of {:.3g} for {}", row.mcseMean, printable(row.label))};
  }
  if (summary.draws < leastDraws && need.factor <= 1) return {2, "too few to judge"};
  if (need.factor == 0) return {HUGE_VAL, "no quantity that varies and is finite"};
  return need;
}

}  // namespace

void requireGoalVariables(const Goal& goal, std::span<const formats::TraceColumn> saved) {
  for (const std::string& pattern : goal.variables) {
    const auto matches = [name = pattern.substr(0, pattern.find('['))](const formats::TraceColumn& column) {
      return trace::matchesPattern(name, column.name);
    };
    if (std::ranges::none_of(saved, matches)) refusePattern(pattern);
  }
}

GoalOutcome pursueGoal(const trace::Trace& trace, const Settings& settings, const WorkOptions& work) {
  const Goal& goal = settings.goal;
  for (const std::string& pattern : goal.variables) {
    if (trace::selectElements(trace.posterior(), {&pattern, 1}).empty()) refusePattern(pattern);
  }
  const Need need = greatestNeed(stats::summarize(trace, {.patterns = goal.variables}, work), goal);
  if (need.factor <= 1) return {settings.draws};
  // Each look is a chance to stop on a lucky estimate, so they are few, and aim a little beyond.
  const double wanted = static_cast<double>(settings.draws) * std::clamp(1.1 * need.factor, 1.25, 4.0);
  const auto rounded = static_cast<std::size_t>(std::ceil(wanted / leastDraws)) * leastDraws;
  return {std::min({rounded, goal.mostDraws, limits::iterations / settings.thin}),
          fmt::format("The target is not met: the limit on draws came first, and {} in each chain give {}.",
                      settings.draws, need.figure)};
}

}  // namespace credence::run
