#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/infer/adaptation.h"
#include "core/infer/archive.h"
#include "core/infer/dual_averaging.h"
#include "core/infer/nuts.h"
#include "core/infer/options.h"
#include "core/infer/persistence.h"

namespace credence::model {
struct Level;
}

namespace credence::infer {

class Reparameterisation;

/// Whether a sampler with these options has a use for the levels of a hierarchy.
bool learnsCoordinates(const SamplerOptions& options);

/// One Markov chain: NUTS, with its warm-up. Stepping allocates only to fit correlations. After an exception
/// out of the target, the sampler is of no use until a saved state is read into it.
class Sampler {
public:
  /// Needs a starting point from startAt, or a saved state from transfer, before it can step.
  /// Warm-up may find better coordinates for `levels`, which must outlive it; only the metric shows them.
  Sampler(Target& target, const SamplerOptions& options, const simd::Random& random,
          const std::vector<model::Level>* levels = nullptr);
  Sampler(Sampler&&) noexcept;
  ~Sampler();

  /// A metric that adapts at once holds a chain in the first mode that it meets, however little mass that
  /// has. Heat lowers the barriers, but favours wide modes, so the chains of a run must not all follow it.
  enum class Heat : std::uint8_t {
    None,
    Followed,  ///< Warm-up begins hot, and the chain stays where it cools.
    Tried,     ///< The chain settles, is heated, and goes back unless it has found a far higher density.
  };

  /// False, with nothing decided, if the log density or its gradient is not finite at `position`. A chain
  /// that tries heat first moves to `refuge`, a valid point, if it has settled at a far lower density.
  [[nodiscard]] bool startAt(std::span<const double> position, Heat heat = Heat::None,
                             std::span<const double> refuge = {});

  /// Makes one iteration, and learns from it during warm-up.
  Transition step();

  /// Whether it is time to try another random start, since the step size has collapsed early in warm-up. So
  /// it does where a solver's error makes the density rough, far from the posterior.
  [[nodiscard]] bool isBoggedDown() const;
  /// Brings `other`, which has just started, as far as this chain. True if it got there quickly and to a far
  /// higher density. Either way, both count the gradients of both.
  [[nodiscard]] bool isOvertakenBy(Sampler& other);

  /// In the target's coordinates. Its gradient is not kept up.
  [[nodiscard]] const Point& point() const;
  /// For each level that is sampled in other coordinates, the degree to which they are centred.
  [[nodiscard]] std::vector<std::optional<double>> centring() const;
  [[nodiscard]] const Metric& metric() const { return metric_; }
  /// For the next iteration.
  [[nodiscard]] double stepSize() const { return stepSize_; }
  [[nodiscard]] std::size_t iterations() const { return iterations_; }
  [[nodiscard]] Heat heat() const { return heat_; }
  /// Evaluated so far, for any purpose.
  [[nodiscard]] std::uint64_t gradients() const { return gradients_; }

  /// All that later draws depend on, besides the target and the options.
  void transfer(Archive& archive);

private:
  [[nodiscard]] double temperature() const;
  void tendHome();
  void learn(const Transition& transition);
  void learnPersistence();
  void learnCoordinates(const Transition& transition);

  Target& target_;
  std::unique_ptr<Reparameterisation> coordinates_;  ///< Null without levels.
  std::size_t warmup_;
  Nuts nuts_;
  std::unique_ptr<Adaptation> adaptation_;  ///< Null if nothing is tuned.
  DualAveraging tuner_;
  simd::Random random_;
  Point point_;
  Point draw_;  ///< The same in the target's coordinates, while those differ.
  Point home_;  ///< While heat is tried: the refuge, and then where the chain settled.
  Metric metric_;
  double stepSize_;
  bool searchStepSize_;
  bool takesCare_;
  double leastTime_ = 0;     ///< Of a trajectory, for the coordinate that the metric suits least.
  Persistence persistence_;  ///< In warm-up, since there has been such a time.
  bool takesHeat_;
  Heat heat_ = Heat::None;
  std::size_t iterations_ = 0;
  std::uint64_t gradients_ = 0;
};

/// Carries a random stream through an archive.
void transferRandom(Archive& archive, simd::Random& random);

}  // namespace credence::infer
