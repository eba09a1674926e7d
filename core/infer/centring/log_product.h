#pragma once

#include <cmath>
#include <utility>

namespace credence::infer {

/// The logarithm of a product of positive numbers, without a logarithm for each.
class LogProduct {
public:
  void multiply(double factor) {
    product_ *= factor;
    if (product_ < 1e-100 || product_ > 1e100) logarithm_ += std::log(std::exchange(product_, 1));
  }
  [[nodiscard]] double value() const { return logarithm_ + std::log(product_); }

private:
  double product_ = 1;
  double logarithm_ = 0;
};

}  // namespace credence::infer
