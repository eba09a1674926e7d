#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace credence::infer {

/// What warm-up tunes, and how.
enum class AdaptationKind : std::uint8_t {
  Auto,     ///< The quickest of the next three, judged on the warm-up draws.
  Fisher,   ///< A diagonal metric from draws and gradients, and the step size.
  LowRank,  ///< The same, with the strong correlations.
  Dense,    ///< The same, with all of them.
  Stan,     ///< A diagonal metric from the draws of doubling windows, and the step size.
  None,     ///< Nothing: the unit metric and the first step size throughout.
};

/// Indexed by AdaptationKind; the spelling of the command line and of run.json.
inline constexpr std::array<std::string_view, 6> adaptationNames{"auto",  "fisher", "low-rank",
                                                                 "dense", "stan",   "none"};

struct SamplerOptions {
  std::size_t warmup = 1000;  ///< Iterations.
  AdaptationKind adaptation = AdaptationKind::Auto;
  double targetAcceptance = 0.8;
  int maxDepth = 10;
  /// The step size of the first iteration; found by search if absent.
  std::optional<double> stepSize{};
  bool reparameterise = true;

  bool operator==(const SamplerOptions&) const = default;
};

}  // namespace credence::infer
