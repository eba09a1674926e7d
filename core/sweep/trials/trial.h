#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/sweep/spec/spec.h"

namespace credence::sweep {

enum class TrialStatus : std::uint8_t { Pending, Running, Done, Failed, Stopped, Pruned };

/// In lower case: `done`.
std::string_view toString(TrialStatus status);

/// Whether resuming leaves it alone.
inline bool isSettled(TrialStatus status) {
  return status == TrialStatus::Done || status == TrialStatus::Failed || status == TrialStatus::Pruned;
}

/// What is known of one trial: a line of results.jsonl.
struct Trial {
  std::uint64_t index = 0;
  std::string id{};
  std::string tag{};
  TrialStatus status = TrialStatus::Pending;
  std::shared_ptr<const Json> config{};
  std::shared_ptr<const Json> metrics{};
  std::optional<double> seconds{};
  std::string error{};
};

/// With its values, and no results yet.
Trial plannedTrial(const Spec& spec, std::uint64_t index, TrialStatus status = TrialStatus::Pending);
Trial failedTrial(const Spec& spec, std::uint64_t index, std::string reason);

/// One JSON object, with no line end.
std::string formatTrial(const Trial& trial);
/// Empty unless the line is a whole record of one of the spec's trials.
std::optional<Trial> parseTrial(std::string_view line, const Spec& spec);

}  // namespace credence::sweep
