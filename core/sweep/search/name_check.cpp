#include "core/sweep/search/name_check.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/text/display.h"
#include "core/lang/suggest.h"

namespace credence::sweep {

NameCheck::NameCheck(const Spec& spec) {
  const std::optional<Runnable>& run = spec.parts().front().run;
  if (!run || run->command.empty()) return;
  const SearchPlan& plan = spec.search();
  for (const Objective& objective : plan.objectives) {
    if (objective.metric != "seconds") missing_.emplace_back("objective", objective.metric);
  }
  if (plan.pruning && !plan.pruning->step.empty()) missing_.emplace_back("pruning/step", plan.pruning->step);
}

void NameCheck::note(const Trial& trial) {
  std::erase_if(missing_,
                [&trial](const auto& name) { return findPath(*trial.metrics, name.second) != nullptr; });
  if (missing_.empty() || trial.status != TrialStatus::Done) return;
  forEachLeaf(*trial.metrics, "", 0, [this](const std::string& path, const Json&) {
    if (!path.empty()) reported_.insert(path);
  });
}

void NameCheck::check(const std::function<void(const std::string&)>& warn) {
  if (missing_.empty() || reported_.empty()) return;
  const std::vector<std::string_view> names(reported_.begin(), reported_.end());
  for (const auto& [key, metric] : std::exchange(missing_, {})) {
    const std::string problem =
        fmt::format("{}: no trial so far has reported \"{}\"", key, printable(metric));
    if (const std::string hint = lang::suggest(metric, names); !hint.empty()) throw Error(problem + hint);
    if (warn) warn(problem);
  }
}

}  // namespace credence::sweep
