#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/trace/views.h"

namespace credence::trace {

/// One number that a sampler reports at each draw.
struct Statistic {
  std::string name{};
  array::DType dtype = array::DType::Float64;

  bool operator==(const Statistic&) const = default;
};

/// For each of a chain's samplers, its statistics.
using Samplers = std::vector<std::vector<Statistic>>;

/// Adds sample_stats to a trace that has its posterior. Each chain has a row per draw, in which the samplers'
/// statistics follow one another. A name that several samplers use becomes one variable along samplerAxis.
void addStatistics(Trace& trace, const Samplers& samplers, std::span<const std::vector<double>> chains);

/// Builds a trace in memory, a draw at a time. Mistakes are Errors, and change nothing.
class Recording {
public:
  enum class Phase : bool { Warmup, Sampling };

  /// Takes the variables' names, dtypes and dimensions.
  explicit Recording(std::vector<Variable> variables);

  /// Starts a chain, or continues one, with room for `draws` more. All use the statistics of the first.
  void begin(std::int64_t chainId, std::size_t draws, const Samplers& samplers = {});

  /// `statistics` has one Point for each sampler. A chain's warm-up comes before its draws.
  void record(std::int64_t chainId, const Point& point, std::span<const Point> statistics = {},
              Phase phase = Phase::Sampling);

  /// A copy of what has been recorded. An interrupted chain ends at its last draw, whatever was planned.
  [[nodiscard]] Trace trace() const;

private:
  struct Chain {
    std::int64_t id = 0;
    std::size_t length = 0;
    std::size_t warmup = 0;
    std::vector<std::vector<double>> values{};  ///< By variable.
    std::vector<double> statistics{};
  };

  [[nodiscard]] std::vector<double> rowOf(std::span<const Point> statistics) const;

  std::vector<Variable> variables_;
  Samplers samplers_;
  std::vector<Chain> chains_;
};

/// One chain, with the id 0, of float64 variables shaped as in the first point.
Trace fromPoints(std::span<const Point> points);

}  // namespace credence::trace
