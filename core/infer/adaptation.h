#pragma once

#include <cstdlib>
#include <memory>

#include "core/infer/archive.h"
#include "core/infer/metric.h"
#include "core/infer/nuts.h"
#include "core/infer/options.h"
#include "core/infer/whitening.h"

namespace credence::infer {

/// A way to learn the metric during warm-up, and to guide the tuning of the step size meanwhile.
class Adaptation {
public:
  struct Advice {
    double acceptance = 0;        ///< The statistic that the step size should be tuned on.
    bool searchStepSize = false;  ///< The metric changed so much that tuning should start again.
  };

  Adaptation() = default;
  Adaptation(const Adaptation&) = delete;
  Adaptation& operator=(const Adaptation&) = delete;
  virtual ~Adaptation() = default;

  [[nodiscard]] virtual double largestStepSize() const = 0;
  /// Sets the metric for the first iteration.
  virtual void begin(const Point& start, Metric& metric) = 0;
  /// Learns from the draw of warm-up iteration `iteration`, which counts from 0.
  virtual Advice learn(std::size_t iteration, const Point& draw, const Transition& transition,
                       Metric& metric) = 0;
  /// The largest ratio of a coordinate's recent standard deviation to that which the Fisher metric gives it.
  [[nodiscard]] virtual double widest(const Metric& /*metric*/) const { return 1; }
  /// The coordinates have changed. Forgets the old ones, and learns from recent draws in the new.
  virtual void relearn(const DrawSet& /*draws*/, Metric& /*metric*/) {}
  virtual void transfer(Archive& archive) = 0;
};

/// The end of the Fisher adaptations' warm-up, in which only the step size changes.
inline constexpr std::size_t fixedMetricPercent = 15;

/// Iterations of warm-up, at whose end something is fitted to their draws.
struct DrawWindow {
  /// Whether to keep the draw of this iteration, if there is room for so many.
  [[nodiscard]] bool keeps(std::size_t iteration, std::size_t room) const {
    return iteration < end && (end - 1 - iteration) % ((end - start + room - 1) / room) == 0;
  }

  std::size_t start = 0;
  std::size_t end = 0;
};

/// The window that holds an iteration. They grow by half, and end where the metric is fixed.
DrawWindow windowAt(std::size_t iteration, std::size_t warmup);

/// A draw that stayed put, or got nowhere before diverging, would only shrink the variances.
inline bool isInformative(const Transition& transition) {
  return std::abs(transition.offset) > (transition.divergent ? 4 : 0);
}

/// Seyboldt, Carlson and Carpenter's diagonal metric, which minimises the Fisher divergence to a normal.
/// A coordinate that is far wider than its gradients suggest, as one with two levels or between walls is,
/// holds up all the others; with `widens` it gets the variance of its draws.
std::unique_ptr<Adaptation> makeFisherAdaptation(std::size_t dimension, std::size_t warmup, bool widens);

/// The same with correlations: low-rank, dense, or whichever of the three promises the least time per draw.
std::unique_ptr<Adaptation> makeCorrelatedAdaptation(const Target& target, std::size_t warmup,
                                                     AdaptationKind kind);

/// Stan's diagonal metric, from the variance of the draws in windows that double in length.
std::unique_ptr<Adaptation> makeWindowedAdaptation(std::size_t dimension, std::size_t warmup);

}  // namespace credence::infer
