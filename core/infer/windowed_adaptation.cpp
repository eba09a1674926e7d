#include <algorithm>
#include <vector>

#include "core/infer/adaptation.h"
#include "core/infer/running_variance.h"

namespace credence::infer {
namespace {

/// The iteration that each window starts at, and then the one after the last window.
std::vector<std::size_t> windowBounds(std::size_t warmup) {
  if (warmup < 20) return {};
  std::size_t opening = 75;
  std::size_t closing = 50;
  std::size_t length = 25;
  if (opening + length + closing > warmup) {
    opening = warmup * 15 / 100;
    closing = warmup / 10;
    length = warmup - opening - closing;
  }
  const std::size_t end = warmup - closing;
  std::vector<std::size_t> bounds{opening, opening + length};
  while (bounds.back() < end) {
    length *= 2;
    const std::size_t next = bounds.back() + length;
    // A window takes in what is left if the one after it would not fit.
    bounds.push_back(next + 2 * length > end ? end : next);
  }
  return bounds;
}

class WindowedAdaptation final : public Adaptation {
public:
  WindowedAdaptation(std::size_t dimension, std::size_t warmup)
      : bounds_(windowBounds(warmup)), positions_(dimension) {}

  [[nodiscard]] double largestStepSize() const override { return 1e100; }

  void begin(const Point& /*start*/, Metric& /*metric*/) override {}

  Advice learn(std::size_t iteration, const Point& draw, const Transition& transition,
               Metric& metric) override {
    const bool inWindow = !bounds_.empty() && iteration >= bounds_.front() && iteration < bounds_.back();
    if (inWindow) positions_.add(draw.position);
    if (!inWindow || !std::binary_search(bounds_.begin(), bounds_.end(), iteration + 1)) {
      return {transition.acceptance, false};
    }
    // Stan shrinks the estimate as if five more draws had shown a variance of 0.001.
    const auto count = static_cast<double>(positions_.count());
    for (std::size_t i = 0; i < draw.position.size(); ++i) {
      const double variance = positions_.squares(i) / (count - 1);
      metric.setInverseMass(i, (count * variance + 5 * 1e-3) / (count + 5));
    }
    positions_.clear();
    return {transition.acceptance, true};
  }

  void transfer(Archive& archive) override { archive(positions_); }

private:
  std::vector<std::size_t> bounds_;
  RunningVariance positions_;
};

}  // namespace

std::unique_ptr<Adaptation> makeWindowedAdaptation(std::size_t dimension, std::size_t warmup) {
  return std::make_unique<WindowedAdaptation>(dimension, warmup);
}

}  // namespace credence::infer
