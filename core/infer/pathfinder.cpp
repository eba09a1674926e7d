#include "core/infer/pathfinder.h"

#include <cmath>

#include "core/infer/lbfgs.h"

namespace credence::infer {
namespace {

constexpr int boundDraws = 25;
/// Judging costs far more than an iteration, and late neighbours differ little, so the gaps grow by this
/// share.
constexpr double gapShare = 0.15;

class Path {
public:
  Path(Target& target, const Point& start, const simd::Random& random)
      : target_(target), random_(random), last_(start), variances_(start.position.size(), 1) {}

  void visit(const Point& point) {
    learn(point);
    last_ = point;
    if (++unjudged_ > gapShare * ++iterations_) judge();
  }

  std::optional<Normal> finish() {
    if (unjudged_ > 0 || iterations_ == 0) judge();
    return std::move(best_);
  }

private:
  /// Keeps the step, and updates the diagonal as Gilbert and Lemaréchal (1989) do.
  void learn(const Point& point) {
    Step step;
    double ofBend = 0;
    double across = 0;
    double ofMove = 0;
    for (std::size_t i = 0; i < variances_.size(); ++i) {
      const double move = step.move.emplace_back(point.position[i] - last_.position[i]);
      const double bend = step.bend.emplace_back(last_.gradient[i] - point.gradient[i]);
      ofBend += bend * bend * variances_[i];
      across += bend * move;
      ofMove += move * move / variances_[i];
    }
    if (!(across > 1e-12 * std::sqrt(ofBend * ofMove))) return;
    for (std::size_t i = 0; i < variances_.size(); ++i) {
      double& variance = variances_[i];
      const double kept = std::max(0.0, 1 - step.move[i] * step.move[i] / (variance * ofMove));
      const double next = across / (ofBend * kept / variance + step.bend[i] * step.bend[i]);
      if (next > 0 && std::isfinite(next)) variance = next;
    }
    if (steps_.size() == Normal::mostSteps) steps_.erase(steps_.begin());
    steps_.push_back(std::move(step));
  }

  void judge() {
    unjudged_ = 0;
    std::optional<Normal> normal = Normal::ofSteps(last_, variances_, steps_);
    if (!normal) return;
    // The same numbers for each, so that luck does not choose.
    simd::Random random = random_;
    std::vector<double> drawn(variances_.size());
    double sum = 0;
    double valid = 0;
    for (int i = 0; i < boundDraws; ++i) {
      const double own = normal->draw(random, drawn);
      const double logDensity = target_.logDensity(drawn, {});
      if (!std::isfinite(logDensity)) continue;
      sum += logDensity - own;
      ++valid;
    }
    // That of the normal cut to the support.
    const double bound = sum / valid + std::log(valid / boundDraws);
    if (2 * valid < boundDraws || !(bound > highest_)) return;
    highest_ = bound;
    best_ = std::move(normal);
  }

  Target& target_;
  simd::Random random_;
  Point last_;
  std::vector<double> variances_;
  std::vector<Step> steps_;
  int iterations_ = 0;
  int unjudged_ = 0;
  double highest_ = -HUGE_VAL;
  std::optional<Normal> best_;
};

}  // namespace

std::optional<Normal> findPath(Target& target, Point start, const simd::Random& random) {
  Path path(target, start, random);
  climb(target, start, {1e-9, 1000, [&path](const Point& point) { path.visit(point); }});
  return path.finish();
}

}  // namespace credence::infer
