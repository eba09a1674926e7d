#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace credence::run {

struct ChainProgress {
  std::size_t iterations = 0;   ///< Warm-up included, before thinning.
  std::size_t draws = 0;        ///< Kept, after warm-up.
  std::size_t divergences = 0;  ///< After warm-up, before thinning.
  std::size_t atMaxDepth = 0;   ///< Likewise: iterations that the depth limit cut short.
  std::uint64_t gradients = 0;
  double stepSize = 0;
};

/// Seconds on the clock, added up over resumes. While chains overlap, the time is split between warm-up and
/// sampling by the work done in each.
struct Seconds {
  double prepare = 0;
  double warmup = 0;
  double sampling = 0;
};

struct Progress {
  std::size_t warmupIterations = 0;  ///< Per chain.
  std::size_t totalIterations = 0;   ///< Per chain, warm-up included.
  std::vector<ChainProgress> chains{};
  Seconds seconds{};
  double secondsLeft = -1;                     ///< An estimate from the recent pace; negative if unknown.
  std::vector<std::string> warnings{};         ///< Sentences for the user; some quote source lines.
  std::vector<std::string> reparameterised{};  ///< A sentence for each line that was treated.
  std::optional<bool> isGoalMet{};             ///< Of a finished run that has one.

  /// The share of all iterations that is done, from 0 to 1.
  [[nodiscard]] double fraction() const;
  /// Whether any chain is still in warm-up.
  [[nodiscard]] bool warmingUp() const;
  [[nodiscard]] std::size_t divergences() const;
  [[nodiscard]] std::uint64_t gradients() const;
};

}  // namespace credence::run
