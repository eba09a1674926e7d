#pragma once

// The ways to choose a point from the trials so far.

#include "core/simd/random.h"
#include "core/sweep/spec/coordinates.h"

namespace credence::sweep {

/// What a search knows when it chooses.
struct Evidence {
  const Coordinates& coordinates;
  std::uint64_t gridPoint = 0;
  /// The best first. After those with a loss come those that were pruned, failed, or are still running.
  std::vector<const Point*> points{};
  std::vector<double> losses{};
  std::size_t ranked = 0;   ///< Those with a loss, and the pruned ones.
  std::size_t running = 0;  ///< The last so many.
  bool seeksFront = false;  ///< The order is that of one direction among two objectives.

  [[nodiscard]] bool holds(const Point& point) const;
};

/// Tree-structured Parzen estimation (Bergstra and others, 2011), with kernels over all axes together.
Point proposeByTpe(const Evidence& evidence, simd::Random& random);

/// The greatest expected improvement under a Gaussian process.
Point proposeByGaussianProcess(const Evidence& evidence, simd::Random& random);

}  // namespace credence::sweep
