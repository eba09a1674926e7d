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
inline constexpr std::string_view logLikelihoodGroup = "log_likelihood";
inline constexpr std::string_view posteriorPredictiveGroup = "posterior_predictive";
inline constexpr std::string_view unconstrainedGroup = "unconstrained_posterior";
inline constexpr std::string_view observedDataGroup = "observed_data";
/// Any group's warm-up is the group of the same name with this before it.
inline constexpr std::string_view warmupPrefix = "warmup_";

/// What Stan's users call the pointwise log likelihood.
inline constexpr std::string_view stanLikelihood = "log_lik";

/// ArviZ's names for sampler statistics. Every reader translates its format's names into these.
inline constexpr std::string_view divergingStatistic = "diverging";
inline constexpr std::string_view energyStatistic = "energy";
inline constexpr std::string_view treeDepthStatistic = "tree_depth";
inline constexpr std::string_view reachedMaxDepthStatistic = "reached_max_treedepth";
/// The only axis of a statistic that several samplers record; its labels are their positions, from 0.
inline constexpr std::string_view samplerAxis = "sampler";

/// Attributes that mean the same in every format. A reader sets those that its file tells.
inline constexpr std::string_view libraryAttribute = "inference_library";
inline constexpr std::string_view maxDepthAttribute = "max_treedepth";
inline constexpr std::string_view programAttribute = "stan_code";
/// What the sampler warned of, one to a line.
inline constexpr std::string_view samplingWarningsAttribute = "sampling_warnings";

/// Variables that were recorded together.
struct Group {
  std::string name{};
  /// The draws of each chain, without padding. A prior may have other chains than the trace.
  std::vector<std::size_t> lengths{};
  std::vector<Variable> variables{};
  /// False for data, such as observed_data, whose values are read as draw 0 of chain 0.
  bool hasDraws = true;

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
  /// For each of a chain's samplers, the names of its statistics. Empty where there is only one.
  std::vector<std::vector<std::string>> samplers{};

  /// Null if there is none.
  [[nodiscard]] const Group* find(std::string_view group) const;
  /// Throws Error if there is none; a trace from openTrace always has one.
  [[nodiscard]] const Group& posterior() const;
};

/// Whether draw i of each chain of `group` belongs to draw i of the posterior, as a log likelihood's does.
bool followsPosterior(const Trace& trace, const Group& group);

}  // namespace credence::trace
