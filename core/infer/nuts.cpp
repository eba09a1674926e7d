#include "core/infer/nuts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/error.h"

namespace credence::infer {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

/// The running totals of one iteration. A point's weight is exp(coolness (referenceEnergy - its energy)).
struct Nuts::Trajectory {
  const Metric& metric;
  simd::Random& random;
  double startEnergy;
  double coolness;  ///< One over the temperature.
  double referenceEnergy = startEnergy;
  double weight = 1;  ///< Without the subtree that is being built.
  double subtreeWeight = 0;
  double candidateEnergy = 0;
  std::int64_t candidateOffset = 0;
  Transition result{};

  /// Counts a step in the statistics and in the subtree's weight, and returns its own weight. Plain weights
  /// cost one exponential a step, where logarithms of weights would cost several.
  double weigh(double energy) {
    constexpr double largestLogWeight = 600;
    if (referenceEnergy - energy > largestLogWeight) {
      const double shrink = std::exp(coolness * (energy - referenceEnergy));
      weight *= shrink;
      subtreeWeight *= shrink;
      referenceEnergy = energy;
    }
    const double own = std::exp(coolness * (referenceEnergy - energy));
    const double ratio = referenceEnergy == startEnergy ? own : std::exp(coolness * (startEnergy - energy));
    const double acceptance = std::min(1.0, ratio);
    result.acceptance += acceptance;
    result.symmetricAcceptance += 2 * acceptance / (1 + ratio);
    subtreeWeight += own;
    return own;
  }
};

Nuts::Nuts(Target& target, int maxDepth)
    : target_(target),
      maxDepth_(maxDepth),
      forward_(target.dimension()),
      backward_(target.dimension()),
      candidate_(target.dimension()),
      momentumSum_(target.dimension()),
      evenMomenta_(static_cast<std::size_t>(maxDepth), momentumSum_),
      oddMomenta_(evenMomenta_),
      subtreeSums_(evenMomenta_) {}

/// Puts the forward end at `point` with a fresh momentum, and returns the energy.
double Nuts::launch(const Point& point, const Metric& metric, simd::Random& random, double temperature) {
  forward_.point = point;
  forward_.offset = 0;
  const double spread = std::sqrt(temperature);
  for (double& component : forward_.momentum.values()) component = spread * random.normal();
  return metric.kick(0, point.gradient, forward_.force, forward_.momentum) - point.logDensity;
}

/// Moves `end` by one step and returns its energy, which is infinite at a rejected point.
inline double Nuts::leapfrog(const Metric& metric, double step, End& end, const Vector& momentum,
                             Vector& next) {
  Point& point = end.point;
  metric.kickAndDrift(step, end.force, momentum, next, point.position);
  point.logDensity = target_.logDensity(point.position.values(), point.gradient.values());
  ++gradients_;
  const double energy = metric.kick(step, point.gradient, end.force, next) - point.logDensity;
  return std::isfinite(energy) ? energy : infinity;
}

/// Where a leaf of the subtree keeps its momentum. An even leaf starts subtrees up to the depth of its
/// trailing zeros, and an odd leaf ends them up to that of its trailing ones. The next leaf with the same
/// count comes after the last check that needs this one, so momenta are never copied.
inline Vector& Nuts::momentumOf(std::uint64_t leaf, int depth) {
  if (leaf % 2 == 1) return oddMomenta_[static_cast<std::size_t>(std::countr_one(leaf))];
  return evenMomenta_[static_cast<std::size_t>(std::min(std::countr_zero(leaf), depth))];
}

/// Joins each pair of subtrees that the odd `leaf` completes; false at a U-turn.
inline bool Nuts::joinFinishedSubtrees(std::uint64_t leaf, int depth) {
  const std::size_t size = momentumSum_.paddedSize();
  const auto levels = static_cast<std::size_t>(std::countr_one(leaf));
  double* sum = subtreeSums_[levels].data();
  Stretch newer{momentumOf(leaf - 1, depth).data(), momentumOf(leaf, depth).data(), sum};
  if (!kernels_.joinSteps(size, newer.first, newer.last, sum)) return false;
  for (std::size_t level = 1; level < levels; ++level) {
    const std::uint64_t length = std::uint64_t{1} << level;
    const Stretch older{momentumOf(leaf + 1 - 2 * length, depth).data(), oddMomenta_[level].data(),
                        subtreeSums_[level].data()};
    if (!kernels_.joinStretches(size, older, newer, sum)) return false;
    newer.first = older.first;
  }
  return true;
}

/// Takes 2^depth steps from `end` and leaves a draw from them in candidate_; false if they diverge or turn.
bool Nuts::buildSubtree(Trajectory& trajectory, End& end, double step, int depth) {
  const std::int64_t direction = step > 0 ? 1 : -1;
  const std::uint64_t leaves = std::uint64_t{1} << static_cast<unsigned>(depth);
  const Vector* momentum = &end.momentum;
  trajectory.subtreeWeight = 0;
  for (std::uint64_t leaf = 0; leaf < leaves; ++leaf) {
    Vector& next = momentumOf(leaf, depth);
    const double energy = leapfrog(trajectory.metric, step, end, *momentum, next);
    momentum = &next;
    end.offset += direction;
    ++trajectory.result.steps;
    if (energy - trajectory.startEnergy > divergentEnergyError) {
      trajectory.result.divergent = true;
      return false;
    }
    const double weight = trajectory.weigh(energy);
    if (leaf % 2 == 1 && !joinFinishedSubtrees(leaf, depth)) return false;
    if (leaf == 0 || trajectory.random.uniform() * trajectory.subtreeWeight < weight) {
      candidate_ = end.point;
      trajectory.candidateEnergy = energy;
      trajectory.candidateOffset = end.offset;
    }
  }
  return true;
}

Transition Nuts::transition(Point& point, const Metric& metric, double stepSize, simd::Random& random,
                            double temperature) {
  Trajectory trajectory{metric, random, launch(point, metric, random, temperature), 1 / temperature};
  backward_ = forward_;
  momentumSum_ = forward_.momentum;
  Transition& result = trajectory.result;
  result.stepSize = stepSize;
  result.energy = trajectory.startEnergy;

  bool goesOn = true;
  while (goesOn && result.depth < maxDepth_) {
    const int depth = result.depth;
    const bool forwards = (random.bits() >> 63U) != 0;
    End& near = forwards ? forward_ : backward_;
    const End& far = forwards ? backward_ : forward_;
    goesOn = buildSubtree(trajectory, near, forwards ? stepSize : -stepSize, depth);
    if (!goesOn) break;
    ++result.depth;

    // Favouring the new subtree over the old trajectory carries the draw further from its start.
    if (random.uniform() * trajectory.weight < trajectory.subtreeWeight) {
      std::swap(point, candidate_);
      result.energy = trajectory.candidateEnergy;
      result.offset = trajectory.candidateOffset;
    }
    trajectory.weight += trajectory.subtreeWeight;

    Vector& last = momentumOf((std::uint64_t{1} << static_cast<unsigned>(depth)) - 1, depth);
    const Vector& sum = depth == 0 ? last : subtreeSums_[static_cast<std::size_t>(depth)];
    const Stretch older{far.momentum.data(), near.momentum.data(), momentumSum_.data()};
    const Stretch newer{momentumOf(0, depth).data(), last.data(), sum.data()};
    goesOn = kernels_.joinStretches(momentumSum_.paddedSize(), older, newer, momentumSum_.data());
    std::swap(near.momentum, last);
  }

  result.reachedMaxDepth = goesOn;
  result.acceptance /= static_cast<double>(result.steps);
  result.symmetricAcceptance /= static_cast<double>(result.steps);
  return result;
}

double Nuts::searchStepSize(const Point& point, const Metric& metric, double stepSize, simd::Random& random) {
  constexpr double shortest = 1e-100;
  constexpr double longest = 1e100;
  const auto isAccepted = [&] {
    const double start = launch(point, metric, random, 1);
    return start - leapfrog(metric, stepSize, forward_, forward_.momentum, forward_.momentum) > std::log(0.8);
  };
  const bool grow = isAccepted();
  do {
    stepSize *= grow ? 2 : 0.5;
    if (stepSize > longest) {
      throw Error(
          "the posterior is improper: its density stays level however far the parameters move. Give each "
          "parameter a prior or bounds");
    }
  } while (stepSize > shortest && isAccepted() == grow);
  return stepSize;
}

}  // namespace credence::infer
