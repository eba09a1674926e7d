#include "core/sweep/search/pilot.h"

#include <nlohmann/json.hpp>

#include "core/sweep/folder/suggestions.h"

namespace credence::sweep {

void Pilot::note(const Trial& trial) {
  begun_ = std::max(begun_, trial.index + 1);
  if (spec_.search().isAdaptive()) searcher_.note(trial);
}

bool Pilot::admits(std::uint64_t index) const {
  const std::optional<std::uint64_t> patience = spec_.search().patience;
  return !patience || searcher_.sinceImprovement() < *patience ||
         index < std::max(begun_, spec_.parts().front().starts.back()) ||
         (index >= spec_.firstGuided() && spec_.variant(index).isChosen);
}

void Pilot::prepare(std::uint64_t index) {
  if (!spec_.search().isGuided()) return;
  if (!spec_.variant(index).isChosen) recordSuggestion(sweep_.folder, index, searcher_.suggest(index));
  searcher_.note(plannedTrial(spec_, index));
}

}  // namespace credence::sweep
