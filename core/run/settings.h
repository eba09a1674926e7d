#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/devices.h"
#include "core/infer/options.h"

namespace credence::run {

enum class MethodKind : std::uint8_t { Nuts, Laplace, Pathfinder, Optimize };

/// Indexed by MethodKind; the spelling of the command line, of run.json and of a trace.
inline constexpr std::array<std::string_view, 4> methodNames{"nuts", "laplace", "pathfinder", "optimize"};

inline std::string_view nameOf(MethodKind method) {
  return methodNames.at(static_cast<std::size_t>(method));
}

/// How precise the estimates must be before NUTS stops adding draws.
struct Goal {
  std::optional<double> ess{};           ///< The least, in the bulk and in the tails, over all chains.
  std::optional<double> mcse{};          ///< The most, of a mean, in its own units.
  std::vector<std::string> variables{};  ///< Patterns, as for a summary. By default, all.
  std::size_t mostDraws = 20'000;        ///< Per chain.

  [[nodiscard]] bool isSet() const { return ess || mcse; }
  bool operator==(const Goal&) const = default;
};

/// Everything besides the program, its data and its initial values that decides a run's draws.
struct Settings {
  std::size_t chains = 4;
  std::size_t draws = 1000;  ///< Kept per chain, after warm-up and thinning.
  std::size_t thin = 1;      ///< Keep one iteration in this many.
  std::uint64_t seed = 0;
  infer::SamplerOptions sampler{};
  bool keepWarmup = false;
  /// Parameters with no initial value start uniformly within this distance of zero, unconstrained.
  double initRadius = 2;
  std::vector<std::string> exclude{};  ///< Variables to leave out of the trace.
  std::vector<std::string>
      observed{};          ///< The data that are observations. By default, the variates of densities.
  bool priorOnly = false;  ///< Leave their terms out.
  MethodKind method = MethodKind::Nuts;
  std::size_t starts = 4;  ///< Of the optimiser, in every method but NUTS.
  bool jacobian = false;   ///< Whether `optimize` includes it. The other methods always do.
  Goal goal{};
  std::string device = device::cpu;  ///< As device::resolve names it.

  [[nodiscard]] bool isNuts() const { return method == MethodKind::Nuts; }
  bool operator==(const Settings&) const = default;
};

namespace limits {
inline constexpr std::size_t chains = 1024;
inline constexpr std::size_t iterations = 1'000'000'000;  ///< Of warm-up, and of draws times thinning.
inline constexpr int depth = 30;
inline constexpr std::size_t approximateDraws = 10'000'000;  ///< Over all chains; they are weighed in memory.
}  // namespace limits

/// Throws Error, naming the first setting that is out of range.
void validate(const Settings& settings);

/// With what its method does not use put back to the default. A mode is one chain of one draw.
Settings asUsed(Settings settings);

/// A seed for a run that was given none. Below 2^31, so that it is easy to copy and other tools take it.
std::uint64_t freshSeed();

/// The options of `credence-cli sample` that give these settings: the seed, and what differs from the
/// defaults.
std::vector<std::string> toArguments(const Settings& settings);
std::vector<std::string> toArguments(const Goal& goal);

}  // namespace credence::run
