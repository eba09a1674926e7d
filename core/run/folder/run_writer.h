#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "core/run/chains/driver.h"
#include "core/run/chains/print_log.h"
#include "core/run/folder/checkpoint.h"
#include "core/run/folder/run_info.h"
#include "core/run/folder/warmup_preview.h"

namespace credence::run {

/// Keeps a run folder up to date while its chains advance. It writes draws first, then the checkpoints and
/// the record that count them, so that a kill at any moment leaves a folder that can be resumed.
class RunWriter final : public DrawSink {
public:
  /// The warnings in `run` stay; those about the draws are added to them.
  RunWriter(RunInfo run, const Job& job, const Chains& chains, formats::ZarrTraceWriter trace,
            Checkpoints checkpoints, PrintLog& printed);

  void keep(std::size_t chain, formats::TracePhase phase, std::span<const double> values,
            std::span<const double> statistics) override;
  void warmedUp(Chain& chain, const infer::Transition& transition, Clock::time_point now) override;
  void turnEnded(Chain& chain) override;

  /// Writes what the chains have made so far.
  void publish();
  /// Once the chains have ended, makes room for the draws that the job now asks for.
  void extend(const Job& job);
  /// Until this, a run that has a goal counts as stopped, whatever draws it has. Empty if the goal is met.
  void endGoal(const std::string& shortfall);
  /// Writes everything once the chains have ended, and then the run's last status.
  void finish();
  /// Saves what can still be saved, and records the failure. Throws nothing.
  void fail(std::string_view reason);

  [[nodiscard]] const RunInfo& run() const { return run_; }

private:
  /// A chain at the end of its last turn.
  struct Report {
    ChainProgress progress{};
    Rejections rejections{};
    Seconds busy{};
    Centring centring{};
    std::string state{};  ///< Empty once it has been written.
  };

  std::vector<Report> takeReports(bool withStates);
  void updateProgress(std::span<const Report> reports);
  void updateTimes(std::span<const Report> reports, double newShare);
  void writeCheckpoints(std::span<const Report> reports);
  void saveEverything();
  [[nodiscard]] bool everyChainHasDraws() const;

  RunInfo run_;
  const Method& method_;
  Durability durability_;  ///< A run that is resumed has earlier work to lose.
  std::vector<std::string> lastingWarnings_;
  formats::ZarrTraceWriter trace_;
  Checkpoints checkpoints_;
  PrintLog& printed_;
  WarmupPreview preview_;
  std::atomic<std::size_t> unflushedBytes_ = 0;

  std::mutex mutex_;
  std::vector<Report> reports_;

  Clock::time_point lastUpdate_ = Clock::now();
  Clock::time_point lastCheckpoint_{};
  Seconds lastBusy_;
  double recentSeconds_ = 0;
  double recentShare_ = 0;
};

}  // namespace credence::run
