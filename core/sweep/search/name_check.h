#pragma once

#include <functional>
#include <set>

#include "core/sweep/trials/trial.h"

namespace credence::sweep {

/// Watches for the metrics that a spec names. Only its trials show which a command has.
class NameCheck {
public:
  explicit NameCheck(const Spec& spec);

  void note(const Trial& trial);
  /// Once a trial is done, warns of each name that none has reported. Throws Error if it looks misspelt.
  void check(const std::function<void(const std::string&)>& warn);

private:
  std::vector<std::pair<std::string, std::string>> missing_;  ///< Each key of the spec, and its metric.
  std::set<std::string> reported_;                            ///< By the trials that are done.
};

}  // namespace credence::sweep
