#pragma once

#include <cstddef>
#include <span>

namespace credence::infer {

/// A density on unconstrained space. One chain uses it from one thread at a time.
class Target {
public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  [[nodiscard]] virtual std::size_t dimension() const = 0;
  /// For one gradient, to weigh against the cost of a richer metric. It must not vary between runs.
  [[nodiscard]] virtual double estimatedNanoseconds() const {
    return 100 + 10 * static_cast<double>(dimension());
  }

  /// Any result that is not finite rejects the point, and `gradient` is then ignored. Only the
  /// approximations pass an empty one, for the value alone.
  virtual double logDensity(std::span<const double> point, std::span<double> gradient) = 0;
};

}  // namespace credence::infer
