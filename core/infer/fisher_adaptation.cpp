#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/infer/adaptation.h"
#include "core/infer/running_variance.h"

namespace credence::infer {
namespace {

// The schedule of nuts-rs: short windows while the chain finds the posterior, growing ones after that, and a
// last stretch with a fixed metric.
constexpr std::size_t earlyPercent = 30;
constexpr std::size_t earlyWindow = 10;
constexpr std::size_t firstMainWindow = 80;
constexpr std::size_t fewestDraws = 3;
constexpr std::size_t fewestForWidth = 60;
/// Up to this ratio of the draws' variance to Fisher's, the latter serves, and is the less noisy.
constexpr double plainRatio = 1.5;

/// What a stretch of draws says about the metric.
class Window {
public:
  explicit Window(std::size_t dimension) : positions_(dimension), gradients_(dimension) {}

  void add(const Point& draw) {
    positions_.add(draw.position);
    gradients_.add(draw.gradient);
  }

  void clear() {
    positions_.clear();
    gradients_.clear();
  }

  [[nodiscard]] std::size_t count() const { return positions_.count(); }

  /// The variance that minimises the Fisher divergence. For independent normals it is exact from any two
  /// draws, wherever they lie.
  [[nodiscard]] double fisherVariance(std::size_t i) const {
    return std::sqrt(positions_.squares(i) / gradients_.squares(i));
  }

  [[nodiscard]] double variance(std::size_t i) const {
    return positions_.squares(i) / static_cast<double>(count());
  }

  void transfer(Archive& archive) { archive(positions_, gradients_); }

private:
  RunningVariance positions_;
  RunningVariance gradients_;
};

/// Keeps two overlapping windows. The older sets the metric after every draw; when the newer is full it takes
/// the older's place, so that early draws are forgotten without ever starting from nothing.
class FisherAdaptation final : public Adaptation {
public:
  FisherAdaptation(std::size_t dimension, std::size_t warmup, bool widens)
      : dimension_(dimension),
        widens_(widens),
        earlyEnd_(warmup * earlyPercent / 100),
        metricEnd_(warmup - warmup * fixedMetricPercent / 100),
        older_(dimension),
        newer_(dimension) {}

  // The metric gives the posterior about unit scale, where a step beyond half an orbit cannot help.
  [[nodiscard]] double largestStepSize() const override { return std::numbers::pi; }

  void begin(const Point& start, Metric& metric) override {
    older_.add(start);
    newer_.add(start);
    for (std::size_t i = 0; i < start.gradient.size(); ++i) {
      const double slope = std::abs(start.gradient[i]);
      if (slope > 0) metric.setInverseMass(i, 1 / std::clamp(slope, 1e-20, 1e20));
    }
  }

  Advice learn(std::size_t iteration, const Point& draw, const Transition& transition,
               Metric& metric) override {
    if (iteration >= metricEnd_) return {transition.symmetricAcceptance, false};

    if (isInformative(transition)) {
      older_.add(draw);
      newer_.add(draw);
    }
    const bool isLastWindow = advanceWindows(iteration);
    Advice advice{isLastWindow ? transition.symmetricAcceptance : transition.acceptance, false};
    if (older_.count() >= fewestDraws) {
      setMetric(metric);
      advice.searchStepSize = !std::exchange(hasEstimate_, true);
    }
    return advice;
  }

  [[nodiscard]] double widest(const Metric& metric) const override {
    double ratio = 1;
    for (std::size_t i = 0; i < dimension_; ++i)
      ratio = std::max(
          ratio, older_.variance(i) / (metric.rank() == 0 ? older_.fisherVariance(i) : metric.variance(i)));
    return std::sqrt(ratio);
  }

  void relearn(const DrawSet& draws, Metric& metric) override {
    const std::size_t recent = newer_.count();
    older_.clear();
    newer_.clear();
    Point draw(draws.dimension);
    for (std::size_t i = 0; i < draws.count(); ++i) {
      std::ranges::copy(draws.part(i, i + 1).positions, draw.position.data());
      std::ranges::copy(draws.part(i, i + 1).gradients, draw.gradient.data());
      older_.add(draw);
      if (i + recent >= draws.count()) newer_.add(draw);
    }
    setMetric(metric);
  }

  void transfer(Archive& archive) override { archive(mainWindow_, hasEstimate_, older_, newer_); }

private:
  void setMetric(Metric& metric) const {
    const bool widens = widens_ && older_.count() >= fewestForWidth;
    for (std::size_t i = 0; i < dimension_; ++i) {
      const double fisher = older_.fisherVariance(i);
      const double excess = widens ? older_.variance(i) / fisher / plainRatio : 1;
      metric.setInverseMass(i, excess > 1 ? std::min(older_.variance(i), fisher * excess * excess) : fisher);
    }
  }

  /// Returns whether there is no room left for another window.
  bool advanceWindows(std::size_t iteration) {
    const bool isEarly = iteration < earlyEnd_;
    const std::size_t length = isEarly ? earlyWindow : mainWindow_;
    const std::size_t nextLength = isEarly ? earlyWindow : mainWindow_ + mainWindow_ / 2;
    if (iteration + nextLength > metricEnd_) return true;
    if (newer_.count() >= length) {
      std::swap(older_, newer_);
      newer_.clear();
      if (!isEarly) mainWindow_ = nextLength;
    }
    return false;
  }

  std::size_t dimension_;
  bool widens_;
  std::size_t earlyEnd_;
  std::size_t metricEnd_;
  std::size_t mainWindow_ = firstMainWindow;
  bool hasEstimate_ = false;
  Window older_;
  Window newer_;
};

}  // namespace

std::unique_ptr<Adaptation> makeFisherAdaptation(std::size_t dimension, std::size_t warmup, bool widens) {
  return std::make_unique<FisherAdaptation>(dimension, warmup, widens);
}

}  // namespace credence::infer
