#pragma once

#include <filesystem>

#include "core/sweep/spec/search_plan.h"

namespace credence::sweep {

/// Among a pruned trial's metrics: the rung that it did not pass.
inline constexpr std::string_view prunedAtMetric = "pruned_at";

/// Judges one trial by its reports. Trials meet through the sweep's folder, so no scheduler need be alive.
class Pruner {
public:
  Pruner(const SearchPlan& plan, std::filesystem::path sweepFolder, std::uint64_t trial)
      : plan_(plan), folder_(std::move(sweepFolder)), trial_(trial) {}

  /// `metrics` has taken in `report`. False once the trial is to end.
  bool allows(const Json& report, Json& metrics);

private:
  [[nodiscard]] bool passes(int rung, double loss) const;

  const SearchPlan& plan_;
  std::filesystem::path folder_;
  std::uint64_t trial_;
  double reports_ = 0;
  int nextRung_ = 0;
};

}  // namespace credence::sweep
