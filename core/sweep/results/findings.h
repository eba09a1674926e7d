#pragma once

// What a sweep's trials say, taken together.

#include "core/sweep/results/query.h"

namespace credence::sweep {

/// The trials that are done, judged by the spec's objectives.
struct Leaders {
  std::vector<std::size_t> columns{};  ///< Of the objectives. Empty unless trials report each of them.
  /// Those that no other beats on every objective, from the best on the first. With one, only the best.
  Rows front{};
  std::optional<double> error{};  ///< The standard error of the best one's value.
  Rows rivals{};                  ///< Behind the best by less than twice the error of the difference.
};

Leaders leadersOf(const Results& results, const Rows& rows);

/// How far one quantity's mean moves across trials.
struct Movement {
  std::size_t column = 0;
  std::string quantity{};
  double low = 0;
  double high = 0;
  double sds = 0;        ///< In the median of its posterior sds.
  bool isNoise = false;  ///< Monte Carlo error could account for it.
};

/// The farthest first, and noise last.
std::vector<Movement> movementsOf(const Results& results, const Rows& rows);

/// For each of `parameters`, the share of the variance of the metric's ranks that it accounts for beside the
/// others, in a sum of one step function for each. Interactions are in none of them.
std::vector<double> importanceOf(const Results& results, const Rows& rows,
                                 std::span<const std::size_t> parameters, std::size_t metric);

/// Sentences on the best trial or, with no objective, on how far the estimates moved. May be empty.
std::string describeFindings(const Results& results);

/// What to show before a user chooses: the objectives, the parameters, the estimates and a model's health.
std::vector<std::size_t> leadingColumns(const Results& results);

}  // namespace credence::sweep
