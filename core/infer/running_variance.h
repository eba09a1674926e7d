#pragma once

#include <algorithm>

#include "core/infer/archive.h"
#include "core/infer/vector.h"

namespace credence::infer {

/// The variance of each coordinate of a stream of vectors, by Welford's method.
class RunningVariance {
public:
  explicit RunningVariance(std::size_t dimension) : mean_(dimension), squares_(dimension) {}

  void add(const Vector& sample) {
    const double share = 1 / static_cast<double>(++count_);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const double deviation = sample[i] - mean_[i];
      mean_[i] += share * deviation;
      squares_[i] += deviation * (sample[i] - mean_[i]);
    }
  }

  void clear() {
    count_ = 0;
    std::fill_n(mean_.data(), mean_.size(), 0.0);
    std::fill_n(squares_.data(), squares_.size(), 0.0);
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  /// The sum of squared deviations from the mean.
  [[nodiscard]] double squares(std::size_t i) const { return squares_[i]; }

  void transfer(Archive& archive) { archive(count_, mean_, squares_); }

private:
  std::size_t count_ = 0;
  Vector mean_;
  Vector squares_;
};

}  // namespace credence::infer
