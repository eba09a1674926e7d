#include "core/sweep/search/pruner.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {

bool Pruner::allows(const Json& report, Json& metrics) {
  const Pruning& pruning = plan_.pruning.value();
  const Objective& objective = plan_.objectives.front();
  if (findPath(report, objective.metric) == nullptr) return true;
  ++reports_;
  const Json* counted = findPath(metrics, pruning.step);
  const double step = pruning.step.empty() ? reports_
                      : counted != nullptr ? numberOf(*counted).value_or(0)
                                           : 0;
  const auto stepOf = [&pruning](int rung) { return pruning.grace * std::pow(pruning.reduction, rung); };
  if (!std::isfinite(step) || step < stepOf(nextRung_) || step >= pruning.last.value_or(HUGE_VAL))
    return true;
  // A report that is past several rungs stands for the last of them.
  while (stepOf(nextRung_) <= step) ++nextRung_;
  const double loss = objective.lossIn(report);
  if (passes(nextRung_ - 1, std::isfinite(loss) ? loss : HUGE_VAL)) return true;
  metrics[prunedAtMetric] = stepOf(nextRung_ - 1);
  return false;
}

/// A trial's loss at a rung is the name of an empty file, so that one listing reads them all.
bool Pruner::passes(int rung, double loss) const {
  const std::filesystem::path folder = folder_ / files::rungs / std::to_string(rung);
  const std::string own = fmt::format("{}=", trial_);
  createFolder(folder);
  double count = 1;
  double better = 0;
  for (const std::filesystem::path& file : listFolder(folder)) {
    const std::string name = file.filename().string();
    const std::optional<double> theirs = parseDouble(name.substr(name.find('=') + 1));
    if (name.starts_with(own)) {
      removePath(file);  // Of an attempt that was stopped.
    } else if (theirs && !name.starts_with('.')) {
      ++count;
      better += *theirs < loss || loss == HUGE_VAL ? 1 : 0;
    }
  }
  replaceFile(folder / (own + formatExact(loss)), "");
  return better < std::max(1.0, std::floor(count / plan_.pruning->reduction));
}

}  // namespace credence::sweep
