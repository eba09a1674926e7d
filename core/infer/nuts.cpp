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
/// Of the energy error of one step. At 1, a tenth more gradients go into steps that were good enough.
constexpr double tolerance = 3;
constexpr int mostHalvings = 4;

}  // namespace

/// The running totals of one iteration. A point's weight is exp(coolness (referenceEnergy - its energy)).
struct Nuts::Trajectory {
  const Metric& metric;
  simd::Random& random;
  double startEnergy;
  double coolness;  ///< One over the temperature.
  bool refines;
  int leastDepth;  ///< Of a subtree whose U-turn counts.
  double referenceEnergy = startEnergy;
  double weight = 1;  ///< Without the subtree that is being built.
  double subtreeWeight = 0;
  double candidateEnergy = 0;
  std::int64_t candidateOffset = 0;
  std::int64_t leaves = 0;
  Transition result{};

  /// Counts a step in the statistics and in the subtree's weight, and returns its own weight. Plain weights
  /// cost one exponential a step, where logarithms of weights would cost several.
  double weigh(double energy, bool isPlain) {
    constexpr double largestLogWeight = 600;
    if (referenceEnergy - energy > largestLogWeight) {
      const double shrink = std::exp(coolness * (energy - referenceEnergy));
      weight *= shrink;
      subtreeWeight *= shrink;
      referenceEnergy = energy;
    }
    const double own = std::exp(coolness * (referenceEnergy - energy));
    const double ratio = referenceEnergy == startEnergy ? own : std::exp(coolness * (startEnergy - energy));
    const double acceptance = isPlain ? std::min(1.0, ratio) : 0;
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
      before_(target.dimension()),
      finer_(target.dimension()),
      back_(target.dimension()),
      candidate_(target.dimension()),
      momentumSum_(target.dimension()),
      evenMomenta_(static_cast<std::size_t>(maxDepth), momentumSum_),
      oddMomenta_(evenMomenta_),
      subtreeSums_(evenMomenta_) {}

/// Puts the forward end at `point` with a fresh momentum, and returns the energy.
double Nuts::launch(const Point& point, const Metric& metric, simd::Random& random, double temperature) {
  forward_.point = point;
  forward_.offset = 0;
  // A metric with correlations spreads a gradient that is not finite over the padding too.
  std::fill_n(forward_.momentum.data(), forward_.momentum.paddedSize(), 0.0);
  const double spread = std::sqrt(temperature);
  for (double& component : forward_.momentum.values()) component = spread * random.normal();
  return forward_.energy =
             metric.kick(0, point.gradient, forward_.force, forward_.momentum) - point.logDensity;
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

/// Covers `step` in 2^halvings leapfrog steps, and returns the energy error.
double Nuts::integrate(const Metric& metric, double step, int halvings, const End& from, End& to) {
  to = from;
  for (int i = 0; i < 1 << halvings && to.energy - from.energy <= divergentEnergyError; ++i)
    to.energy = leapfrog(metric, std::ldexp(step, -halvings), to, to.momentum, to.momentum);
  return std::abs(to.energy - from.energy);
}

/// The fewest, from 1 to `most`, that keep the error within the tolerance; 0 if none does.
int Nuts::halvingsFor(const Metric& metric, double step, const End& from, int most, End& to) {
  for (int halvings = 1; halvings <= most; ++halvings) {
    if (integrate(metric, step, halvings, from, to) <= tolerance) return halvings;
  }
  return 0;
}

/// Makes the step from before_ to `end` again. False if the way back would take other steps.
bool Nuts::refine(const Metric& metric, double step, End& end, Vector& next) {
  const int halvings = halvingsFor(metric, step, before_, mostHalvings, finer_);
  if (halvings == 0) {
    // So it is where the density jumps, and the plain step stands.
    finer_ = end;
    finer_.momentum = next;
    return end.energy - before_.energy <= divergentEnergyError &&
           halvingsFor(metric, -step, finer_, mostHalvings, back_) == 0;
  }
  if (integrate(metric, -step, 0, finer_, back_) <= tolerance ||
      halvingsFor(metric, -step, finer_, halvings - 1, back_) != 0)
    return false;
  end.point = finer_.point;
  end.force = finer_.force;
  end.energy = finer_.energy;
  next = finer_.momentum;
  return true;
}

/// Where a leaf of the subtree keeps its momentum. An even leaf starts subtrees up to the depth of its
/// trailing zeros, and an odd leaf ends them up to that of its trailing ones. The next leaf with the same
/// count comes after the last check that needs this one, so momenta are never copied.
inline Vector& Nuts::momentumOf(std::uint64_t leaf, int depth) {
  if (leaf % 2 == 1) return oddMomenta_[static_cast<std::size_t>(std::countr_one(leaf))];
  return evenMomenta_[static_cast<std::size_t>(std::min(std::countr_zero(leaf), depth))];
}

/// Joins each pair of subtrees that the odd `leaf` completes; false at a U-turn.
inline bool Nuts::joinFinishedSubtrees(std::uint64_t leaf, int depth, int leastDepth) {
  const std::size_t size = momentumSum_.paddedSize();
  const auto levels = static_cast<std::size_t>(std::countr_one(leaf));
  double* sum = subtreeSums_[levels].data();
  Stretch newer{momentumOf(leaf - 1, depth).data(), momentumOf(leaf, depth).data(), sum};
  if (!kernels_.joinSteps(size, newer.first, newer.last, sum) && leastDepth <= 1) return false;
  for (std::size_t level = 1; level < levels; ++level) {
    const std::uint64_t length = std::uint64_t{1} << level;
    const Stretch older{momentumOf(leaf + 1 - 2 * length, depth).data(), oddMomenta_[level].data(),
                        subtreeSums_[level].data()};
    if (!kernels_.joinStretches(size, older, newer, sum) && std::cmp_less_equal(leastDepth, level + 1))
      return false;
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
    if (trajectory.refines) {
      before_.point.position = end.point.position;
      before_.force = end.force;
      before_.energy = end.energy;
    }
    const double plainEnergy = end.energy = leapfrog(trajectory.metric, step, end, *momentum, next);
    bool isReversible = true;
    if (trajectory.refines && std::abs(end.energy - before_.energy) > tolerance) [[unlikely]] {
      before_.momentum = *momentum;
      isReversible = refine(trajectory.metric, step, end, next);
    }
    const double energy = end.energy;
    momentum = &next;
    end.offset += direction;
    ++trajectory.leaves;
    if (energy - trajectory.startEnergy > divergentEnergyError) {
      trajectory.result.divergent = true;
      return false;
    }
    if (!isReversible) return false;
    const double weight = trajectory.weigh(energy, plainEnergy == energy);
    if (leaf % 2 == 1 && !joinFinishedSubtrees(leaf, depth, trajectory.leastDepth)) return false;
    if (leaf == 0 || trajectory.random.uniform() * trajectory.subtreeWeight < weight) {
      candidate_ = end.point;
      trajectory.candidateEnergy = energy;
      trajectory.candidateOffset = end.offset;
    }
  }
  return true;
}

Transition Nuts::transition(Point& point, const Metric& metric, double stepSize, simd::Random& random,
                            double temperature, Care care) {
  const int leastDepth = std::min(std::ilogb(std::max(1.0, care.leastTime / stepSize)), maxDepth_ - 2);
  const std::uint64_t gradientsBefore = gradients_;
  Trajectory trajectory{metric,          random,       launch(point, metric, random, temperature),
                        1 / temperature, care.refines, leastDepth};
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
    goesOn = kernels_.joinStretches(momentumSum_.paddedSize(), older, newer, momentumSum_.data()) ||
             result.depth < leastDepth;
    std::swap(near.momentum, last);
  }

  result.reachedMaxDepth = goesOn;
  result.steps = static_cast<std::int64_t>(gradients_ - gradientsBefore);
  result.acceptance /= static_cast<double>(trajectory.leaves);
  result.symmetricAcceptance /= static_cast<double>(trajectory.leaves);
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
