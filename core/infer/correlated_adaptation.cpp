// Runs the Fisher diagonal, and at the end of each window fits a metric with correlations to the window's
// draws. It is chosen on draws that it was not fitted to, so that noise in many dimensions cannot pass for
// structure. Times are estimated and never measured, since a seed must decide the draws.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/infer/adaptation.h"
#include "core/infer/whitening.h"

namespace credence::infer {
namespace {

constexpr std::size_t firstWindow = 12;
constexpr std::size_t fewestDraws = 9;
/// The draws that a window keeps, evenly spaced, and the memory that they may take.
constexpr std::size_t mostDraws = 400;
constexpr std::size_t mostValues = std::size_t{1} << 20U;
constexpr double lowRankCutoff = 2;
constexpr double diagonalOnly = std::numeric_limits<double>::infinity();
/// What a richer metric must promise to save.
constexpr double leastGain = 1.15;
/// Fitting may take this share of the time of the iterations that it serves, and more if they mix slowly.
constexpr double fittingShare = 0.1;

class CorrelatedAdaptation final : public Adaptation {
public:
  CorrelatedAdaptation(const Target& target, std::size_t warmup, AdaptationKind kind)
      : kind_(kind),
        dimension_(target.dimension()),
        gradientTime_(target.estimatedNanoseconds()),
        warmup_(warmup),
        metricEnd_(warmup - warmup * fixedMetricPercent / 100),
        diagonalAdaptation_(makeFisherAdaptation(dimension_, warmup, kind == AdaptationKind::Auto)),
        diagonal_(dimension_) {}

  [[nodiscard]] double largestStepSize() const override { return diagonalAdaptation_->largestStepSize(); }

  void begin(const Point& start, Metric& metric) override {
    diagonalAdaptation_->begin(start, diagonal_);
    metric = diagonal_;
    openWindow(0);
  }

  Advice learn(std::size_t iteration, const Point& draw, const Transition& transition,
               Metric& metric) override {
    Advice advice = diagonalAdaptation_->learn(iteration, draw, transition, diagonal_);
    if (iteration >= metricEnd_) return advice;
    if (metric.rank() == 0) metric = diagonal_;
    steps_ += static_cast<std::size_t>(transition.steps);
    if (isInformative(transition) && (windowEnd_ - 1 - iteration) % stride_ == 0)
      keep({dimension_, draw.position.values(), draw.gradient.values()});
    if (iteration + 1 < windowEnd_) return advice;

    if (const std::optional<Whitening> chosen = choose()) {
      const bool isDiagonal = chosen->stretches.empty();
      advice.searchStepSize = advice.searchStepSize || !isDiagonal || metric.rank() > 0;
      if (isDiagonal) {
        metric = diagonal_;
      } else {
        metric.assign(*chosen);
      }
    }
    openWindow(windowEnd_);
    return advice;
  }

  [[nodiscard]] double widest(const Metric& metric) const override {
    return diagonalAdaptation_->widest(metric);
  }

  void relearn(const DrawSet& draws, Metric& metric) override {
    diagonalAdaptation_->relearn(draws, diagonal_);
    metric = diagonal_;
    const std::size_t count = std::min(draws.count(), positions_.size() / dimension_);
    positions_.clear();
    gradients_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t draw = i * draws.count() / count;
      keep(draws.part(draw, draw + 1));
    }
  }

  void transfer(Archive& archive) override {
    std::size_t size = positions_.size();
    archive(*diagonalAdaptation_, diagonal_, windowEnd_, windowLength_, stride_, steps_, size);
    if (size > mostDraws * dimension_ || size % dimension_ != 0 || stride_ == 0)
      throw Error("the saved warm-up does not fit this model");
    for (std::vector<double>* values : {&positions_, &gradients_}) {
      values->resize(size);
      archive.transferAll(*values);
    }
  }

private:
  void openWindow(std::size_t start) {
    windowEnd_ = windowAt(start, warmup_).end;
    windowLength_ = windowEnd_ - start;
    std::size_t room = std::min(mostDraws, mostValues / dimension_);
    while (room > 2 * firstWindow && !isAffordable(room)) room = room * 3 / 4;
    stride_ = room < fewestDraws ? windowLength_ + 1 : (windowLength_ + room - 1) / room;
    stride_ = std::max<std::size_t>(stride_, 1);
    positions_.clear();
    gradients_.clear();
    steps_ = 0;
  }

  void keep(const DrawSet& draws) {
    positions_.insert(positions_.end(), draws.positions.begin(), draws.positions.end());
    gradients_.insert(gradients_.end(), draws.gradients.begin(), draws.gradients.end());
  }

  /// In nanoseconds, like the other times here.
  [[nodiscard]] double stepTime(std::size_t rank) const {
    return gradientTime_ + 60 + static_cast<double>(dimension_) * (2 + 0.6 * static_cast<double>(rank));
  }

  [[nodiscard]] bool isAffordable(std::size_t draws) const {
    if (kind_ != AdaptationKind::Auto) return true;
    const auto span = static_cast<double>(std::min(dimension_, 2 * draws));
    const double fitting = span * (5 * span * span + 2 * static_cast<double>(dimension_ * draws));
    const double stepsPerIteration =
        std::max(7.0, 1.5 * static_cast<double>(steps_) /
                          static_cast<double>(std::max<std::size_t>(windowLength_, 1)));
    // In the first half, a wide coordinate may just be on its way to the posterior.
    const double toGain = 2 * windowEnd_ > warmup_ ? std::min(std::pow(widest(diagonal_), 4), 20.0) : 1;
    return fitting < fittingShare * toGain * stepsPerIteration * stepTime(0) *
                         static_cast<double>(std::min(warmup_, 4 * windowLength_));
  }

  /// Nothing if the window cannot tell.
  [[nodiscard]] std::optional<Whitening> choose() const {
    const DrawSet draws{dimension_, positions_, gradients_};
    if (draws.count() < fewestDraws || !isAffordable(draws.count())) return std::nullopt;
    const double cutoff = kind_ == AdaptationKind::Auto    ? bestCutoff(draws)
                          : kind_ == AdaptationKind::Dense ? 1
                                                           : lowRankCutoff;
    if (cutoff == diagonalOnly) return Whitening{};
    const std::optional<Whitening> fitted = fitWhitening(draws);
    if (!fitted) return std::nullopt;
    return truncated(*fitted, cutoff);
  }

  [[nodiscard]] double bestCutoff(const DrawSet& draws) const {
    const std::size_t split = draws.count() * 2 / 3;
    const std::optional<Whitening> fitted = fitWhitening(draws.part(0, split));
    double best = diagonalOnly;
    double timeToBeat = diagonalOnly;
    for (const double cutoff : {diagonalOnly, 2 * lowRankCutoff, lowRankCutoff, 1.0}) {
      if (!fitted) break;
      const Whitening candidate = truncated(*fitted, cutoff);
      const double time =
          stepRatio(candidate, draws.part(split, draws.count())) * stepTime(candidate.stretches.size());
      if (!(time < timeToBeat)) continue;
      best = cutoff;
      timeToBeat = cutoff == diagonalOnly ? time / leastGain : time;
    }
    return best;
  }

  AdaptationKind kind_;
  std::size_t dimension_;
  double gradientTime_;
  std::size_t warmup_;
  std::size_t metricEnd_;
  std::unique_ptr<Adaptation> diagonalAdaptation_;
  Metric diagonal_;
  std::size_t windowEnd_ = 0;
  std::size_t windowLength_ = 0;
  std::size_t stride_ = 1;
  std::size_t steps_ = 0;  ///< In the present window.
  std::vector<double> positions_;
  std::vector<double> gradients_;
};

}  // namespace

DrawWindow windowAt(std::size_t iteration, std::size_t warmup) {
  const std::size_t last = warmup - warmup * fixedMetricPercent / 100;
  if (iteration >= last) return {last, last};
  // The last window takes what would be too short for another.
  for (std::size_t start = 0, length = firstWindow;; start += length, length += length / 2) {
    const std::size_t end = start + 2 * length > last ? last : start + length;
    if (iteration < end) return {start, end};
  }
}

std::unique_ptr<Adaptation> makeCorrelatedAdaptation(const Target& target, std::size_t warmup,
                                                     AdaptationKind kind) {
  return std::make_unique<CorrelatedAdaptation>(target, warmup, kind);
}

}  // namespace credence::infer
