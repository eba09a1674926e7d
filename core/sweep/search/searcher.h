#pragma once

#include <map>

#include "core/sweep/spec/coordinates.h"
#include "core/sweep/trials/trial.h"

namespace credence::sweep {

/// Follows the trials of a spec with an objective, and chooses the next. It knows nothing of files.
class Searcher {
public:
  explicit Searcher(const Spec& spec) : spec_(spec) {}

  /// In the order of the journal. A trial that is not settled counts as running.
  void note(const Trial& trial);
  /// The values for a trial of a guided search. They depend on the seed and on what has been noted alone.
  [[nodiscard]] Json suggest(std::uint64_t index) const;
  /// The trials, presets aside, that have ended since one last joined the best.
  [[nodiscard]] std::uint64_t sinceImprovement() const { return sinceImprovement_; }

private:
  [[nodiscard]] Json propose(std::uint64_t index, std::uint64_t gridPoint) const;

  using Losses = std::array<double, 2>;  ///< The second is 0 with one objective.
  enum class Standing : std::uint8_t { Measured, Pruned, Failed, Running };
  struct Known {
    Point point;
    Standing standing;
    Losses losses;
    double step;  ///< Where it was pruned.
  };

  const Spec& spec_;
  std::map<std::uint64_t, Known> known_;
  std::vector<Losses> front_;
  std::uint64_t sinceImprovement_ = 0;
};

}  // namespace credence::sweep
