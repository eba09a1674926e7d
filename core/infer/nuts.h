#pragma once

#include <cstdint>
#include <vector>

#include "core/infer/kernels.h"
#include "core/infer/metric.h"
#include "core/infer/target.h"
#include "core/infer/vector.h"
#include "core/simd/random.h"

namespace credence::infer {

/// What happened in one iteration.
struct Transition {
  double stepSize = 0;
  double energy = 0;      ///< At the point that was drawn.
  double acceptance = 0;  ///< The mean over the steps of min(1, exp(-energy error)).
  /// The same with 2 min(1, w) / (1 + w), w = exp(-energy error), which also counts a fall in energy as
  /// error.
  double symmetricAcceptance = 0;
  int depth = 0;            ///< The doublings that were kept.
  std::int64_t steps = 0;   ///< With the shorter ones of a step that was made again.
  std::int64_t offset = 0;  ///< Steps from the old point to the new; negative for backwards.
  bool divergent = false;
  bool reachedMaxDepth = false;  ///< The depth limit, and no U-turn, ended the trajectory.
};

/// What a trajectory spends on a hard posterior.
struct Care {
  /// A step with a large energy error is made again in shorter ones, as in Bou-Rabee, Carpenter, Kleppe and
  /// Liu's WALNUTS (arXiv 2506.18746).
  bool refines = false;
  /// U-turns count only over stretches that take this long, less than a doubling.
  double leastTime = 0;
};

/// The No-U-Turn sampler with multinomial sampling along the trajectory (Betancourt, arXiv 1701.02434) and
/// Stan's checks across the seam of each pair of subtrees. Holds working memory only, all of it allocated by
/// the constructor.
class Nuts {
public:
  static constexpr double divergentEnergyError = 1000;

  Nuts(Target& target, int maxDepth);

  /// Replaces `point` by the next draw, from the density to the power of 1 / `temperature`.
  Transition transition(Point& point, const Metric& metric, double stepSize, simd::Random& random,
                        double temperature = 1, Care care = {});

  /// Doubles or halves `stepSize` until the acceptance of one step from `point` crosses 0.8. Throws Error if
  /// no step is too long, which means that the density is improper.
  double searchStepSize(const Point& point, const Metric& metric, double stepSize, simd::Random& random);

  /// The gradients evaluated so far.
  [[nodiscard]] std::uint64_t gradients() const { return gradients_; }

private:
  /// One end of the trajectory.
  struct End {
    explicit End(std::size_t dimension) : point(dimension), force(dimension), momentum(dimension) {}

    Point point;
    Vector force;
    Vector momentum;
    std::int64_t offset = 0;
    double energy = 0;
  };

  struct Trajectory;

  double launch(const Point& point, const Metric& metric, simd::Random& random, double temperature);
  double leapfrog(const Metric& metric, double step, End& end, const Vector& momentum, Vector& next);
  double integrate(const Metric& metric, double step, int halvings, const End& from, End& to);
  int halvingsFor(const Metric& metric, double step, const End& from, int most, End& to);
  bool refine(const Metric& metric, double step, End& end, Vector& next);
  bool buildSubtree(Trajectory& trajectory, End& end, double step, int depth);
  bool joinFinishedSubtrees(std::uint64_t leaf, int depth, int leastDepth);
  Vector& momentumOf(std::uint64_t leaf, int depth);

  Target& target_;
  int maxDepth_;
  Kernels kernels_ = bestKernels();
  End forward_;
  End backward_;
  End before_;  ///< Where the last step began.
  End finer_;
  End back_;
  Point candidate_;  ///< The draw from the subtree that is being built.
  Vector momentumSum_;
  std::vector<Vector> evenMomenta_;
  std::vector<Vector> oddMomenta_;
  std::vector<Vector> subtreeSums_;  ///< By depth; of the finished subtree that waits for its sibling.
  std::uint64_t gradients_ = 0;
};

}  // namespace credence::infer
