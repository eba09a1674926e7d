#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/variable.h"

namespace credence::trace {

/// ArviZ's names for the groups.
inline constexpr std::string_view posteriorGroup = "posterior";
inline constexpr std::string_view sampleStatsGroup = "sample_stats";
inline constexpr std::string_view warmupPosteriorGroup = "warmup_posterior";
inline constexpr std::string_view warmupSampleStatsGroup = "warmup_sample_stats";
/// ArviZ's name for the statistic that marks a divergent transition.
inline constexpr std::string_view divergingStatistic = "diverging";

/// Variables that were recorded together.
struct Group {
  std::string name{};
  std::vector<std::size_t> lengths{};  ///< The draws of each of the trace's chains, without padding.
  std::vector<Variable> variables{};

  /// Null if there is none.
  [[nodiscard]] const Variable* find(std::string_view variable) const;
};

/// The draws of a sampler, from any format. It is a snapshot: its lengths stay as they were when it was
/// opened.
struct Trace {
  std::vector<std::int64_t> chainIds{};  ///< What people call the chains. Everything else goes by position.
  std::vector<Group> groups{};
  std::map<std::string, std::string, std::less<>> attributes{};
  std::vector<std::string> warnings{};  ///< What its reader found amiss.

  /// Null if there is none.
  [[nodiscard]] const Group* find(std::string_view group) const;
  /// Throws Error if there is none; a trace from openTrace always has one.
  [[nodiscard]] const Group& posterior() const;
};

}  // namespace credence::trace
