#pragma once

#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/search/searcher.h"

namespace credence::sweep {

/// Tells an executor whether a trial may begin, and sees that it has its values by then.
class Pilot {
public:
  Pilot(const SweepInfo& sweep, const Spec& spec) : sweep_(sweep), spec_(spec), searcher_(spec) {}

  /// Takes each record of the journal.
  void note(const Trial& trial);
  /// False while the sweep is out of patience. What has begun, or is a preset, still runs.
  [[nodiscard]] bool admits(std::uint64_t index) const;
  /// Before a trial is handed out. Values that were recorded for it earlier stay.
  void prepare(std::uint64_t index);

private:
  const SweepInfo& sweep_;
  const Spec& spec_;
  Searcher searcher_;
  std::uint64_t begun_ = 0;  ///< Past the last trial that has a record.
};

}  // namespace credence::sweep
