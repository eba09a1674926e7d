#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/sweep/search/proposal.h"

namespace credence::sweep {
namespace {

using Axis = Coordinates::Axis;

// These were chosen on half of the problems of tests/benchmarks/search.py, with other seeds.
constexpr int candidates = 24;
constexpr double goodShare = 0.12;
constexpr double leastGood = 5;
constexpr double mostGood = 25;
constexpr double priorWeight = 3;  ///< In kernels.
constexpr double switching = 0.2;  ///< The share of a kernel that is spread over all values of a choice.
constexpr double widthFactor = 0.8;
constexpr double restFactor = 0.85;  ///< Narrower kernels for the rest let the search come close beside them.
constexpr double pooling = 0.3;      ///< Of each axis's variance towards the mean of all.
constexpr double borrowing = 0.5;
constexpr double rivalShare = 0.25;  ///< Of the first fifty trials or so. Later it falls.

/// Kernels at some points, and the space's own distribution as one more.
class Parzen {
public:
  Parzen(const std::vector<Axis>& axes, std::span<const Point* const> centres, std::vector<double> weights,
         std::vector<double> widths)
      : axes_(axes), centres_(centres), weights_(std::move(weights)), widths_(std::move(widths)) {}

  [[nodiscard]] Point draw(simd::Random& random) const {
    double left = random.uniform() * std::reduce(weights_.begin(), weights_.end(), priorWeight);
    std::size_t kernel = 0;
    while (kernel < centres_.size() && (left -= weights_[kernel]) > 0) ++kernel;
    Point point;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const double centre = kernel < centres_.size() ? (*centres_[kernel])[i] : NAN;
      if (std::isnan(centre) || (axes_[i].levels > 0 && random.uniform() < switching)) {
        point.push_back(random.uniform());
      } else {
        // What falls outside goes to the bound, where a best value often is.
        point.push_back(axes_[i].levels > 0 ? centre
                                            : std::clamp(centre + widths_[i] * random.normal(), 0.0, 1.0));
      }
    }
    return point;
  }

  /// Relative to the space's own distribution, and times the sum of the weights.
  [[nodiscard]] double logDensity(const Point& point) const {
    std::vector<double> logs(centres_.size());
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (std::isnan(point[i])) continue;
      const bool isLevel = axes_[i].levels > 0;
      const double peak = isLevel
                              ? std::log(switching + (1 - switching) * static_cast<double>(axes_[i].levels))
                              : -std::log(widths_[i] * std::sqrt(2 * std::numbers::pi));
      const double elsewhere = std::log(switching);
      const double sharpness = 0.5 / (widths_[i] * widths_[i]);
      for (std::size_t k = 0; k < logs.size(); ++k) {
        const double gap = point[i] - (*centres_[k])[i];
        if (!std::isnan(gap)) logs[k] += isLevel && gap != 0 ? elsewhere : peak - sharpness * gap * gap;
      }
    }
    const double top = std::reduce(logs.begin(), logs.end(), 0.0, std::ranges::max);
    double sum = priorWeight * std::exp(-top);
    for (std::size_t k = 0; k < logs.size(); ++k) {
      if (logs[k] > top - 30) sum += weights_[k] * std::exp(logs[k] - top);
    }
    return top + std::log(sum);
  }

private:
  const std::vector<Axis>& axes_;
  std::span<const Point* const> centres_;
  std::vector<double> weights_;
  std::vector<double> widths_;
};

/// The spread of the good points along each axis, so that the search narrows as they draw together.
std::vector<double> widthsOf(const Evidence& evidence, std::span<const double> weights) {
  const std::vector<Axis>& axes = evidence.coordinates.axes();
  std::vector<double> variances(axes.size(), NAN);
  double pooled = 0;
  double numbers = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    double total = 0;
    double sum = 0;
    double squares = 0;
    std::size_t count = 0;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const double share = (*evidence.points[k])[i];
      if (std::isnan(share)) continue;
      total += weights[k];
      sum += weights[k] * share;
      squares += weights[k] * share * share;
      ++count;
    }
    if (axes[i].levels > 0 || count < 2) continue;
    pooled += variances[i] = std::max(0.0, squares / total - (sum / total) * (sum / total));
    ++numbers;
  }
  // So many points cannot place the best any closer, so narrower kernels would stall.
  const double least =
      0.5 * std::pow(static_cast<double>(evidence.ranked), -1.5 / std::sqrt(std::max(1.0, numbers)));
  // A front has to be walked along.
  const double stride = evidence.seeksFront ? 0.5 / std::sqrt(static_cast<double>(evidence.ranked)) : 0;
  std::vector<double> widths;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double spread =
        std::isnan(variances[i]) ? 0.2 : std::sqrt(std::lerp(variances[i], pooled / numbers, pooling));
    // A kernel must reach the next value of a stepped domain.
    const double step = axes[i].levels == 0 ? axes[i].node->domain->stepAt((*evidence.points[0])[i]) : 0;
    widths.push_back(std::max({widthFactor * spread, least, stride, step / 2}));
  }
  return widths;
}

/// From those trials of `evidence` that have what `fixed` has, wherever that is not NaN.
Point bestCandidate(const Evidence& evidence, const Point& fixed, simd::Random& random) {
  const std::vector<Axis>& axes = evidence.coordinates.axes();
  const auto ranked = static_cast<double>(evidence.ranked);
  const double count =
      std::min(std::clamp(std::ceil(goodShare * ranked), leastGood, mostGood), std::ceil(ranked / 2));
  std::vector<double> weights;
  for (std::size_t rank = 0; static_cast<double>(rank) < count; ++rank)
    weights.push_back(2 * (1 - (static_cast<double>(rank) + 0.5) / count));
  std::vector<double> widths = widthsOf(evidence, weights);
  const std::span points(evidence.points);
  const Parzen good(axes, points.first(weights.size()), weights, widths);
  for (double& width : widths) width *= restFactor;
  const Parzen rest(axes, points.subspan(weights.size()),
                    std::vector<double>(points.size() - weights.size(), 1), widths);
  Point best;
  std::pair score(false, -HUGE_VAL);
  for (int i = 0; i < candidates || (!score.first && i < 4 * candidates); ++i) {
    Point point = good.draw(random);
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = std::isnan(fixed[k]) ? point[k] : fixed[k];
    evidence.coordinates.settle(point, evidence.gridPoint);
    const std::pair own(!evidence.holds(point), good.logDensity(point) - rest.logDensity(point));
    if (best.empty() || own > score) std::tie(best, score) = std::pair(std::move(point), own);
  }
  return best;
}

}  // namespace

Point proposeByTpe(const Evidence& evidence, simd::Random& random) {
  const std::vector<Axis>& axes = evidence.coordinates.axes();
  const Point& leader = *evidence.points.front();
  Point fixed(axes.size(), NAN);
  // The value of a choice that was tuned first beats any that was only tried, so the others get turns alone.
  std::vector<std::pair<std::size_t, double>> rivals;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    for (std::size_t level = 0; axes[i].node->kind == Node::Kind::Choice && level < axes[i].levels; ++level) {
      if (!std::isnan(leader[i]) && leader[i] != axes[i].shareOf(level))
        rivals.emplace_back(i, axes[i].shareOf(level));
    }
  }
  if (!rivals.empty() &&
      random.uniform() < rivalShare * std::min(1.0, std::pow(50 / static_cast<double>(evidence.ranked), 2))) {
    const auto [axis, share] = rivals[random.bits() % rivals.size()];
    for (std::optional<std::size_t> outer = axis; outer; outer = axes[*outer].parent)
      fixed[*outer] = leader[*outer];
    // Much of what suits the leader suits its rival too.
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (random.uniform() < borrowing) fixed[i] = leader[i];
    }
    fixed[axis] = share;
    Evidence own{.coordinates = evidence.coordinates,
                 .gridPoint = evidence.gridPoint,
                 .seeksFront = evidence.seeksFront};
    for (std::size_t k = 0; k < evidence.points.size(); ++k) {
      if ((*evidence.points[k])[axis] != share) continue;
      own.points.push_back(evidence.points[k]);
      own.ranked += k < evidence.ranked ? 1 : 0;
    }
    Point point = bestCandidate(own.ranked > 1 ? own : evidence, fixed, random);
    if (!evidence.holds(point)) return point;
    std::ranges::fill(fixed, NAN);
  }
  return bestCandidate(evidence, fixed, random);
}

}  // namespace credence::sweep
