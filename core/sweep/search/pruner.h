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
  /// Once it is done, which tells the others how long a trial is.
  void finish() const;
  /// Once it has failed: what cannot win must not end others.
  void withdraw() const;

private:
  [[nodiscard]] double stepOf(int rung) const;
  [[nodiscard]] bool isJudgedAt(int rung) const;
  [[nodiscard]] std::vector<double> othersIn(std::string_view board) const;
  void post(std::string_view board, double value) const;

  const SearchPlan& plan_;
  std::filesystem::path folder_;
  std::uint64_t trial_;
  double reports_ = 0;
  double step_ = 0;
  int nextRung_ = 0;
};

}  // namespace credence::sweep
