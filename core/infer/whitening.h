#pragma once

// Metrics with correlations, from draws and their gradients. Seyboldt, Carlson and Carpenter (arXiv
// 2603.18845) show that the covariance closest in Fisher divergence is the geometric mean of the draws'
// covariance and the inverse of the gradients' covariance.

#include <optional>
#include <span>

#include "core/infer/metric.h"

namespace credence::infer {

/// Draws of one chain, one after another.
struct DrawSet {
  [[nodiscard]] std::size_t count() const { return positions.size() / dimension; }
  [[nodiscard]] DrawSet part(std::size_t first, std::size_t last) const {
    const std::size_t size = (last - first) * dimension;
    return {dimension, positions.subspan(first * dimension, size),
            gradients.subspan(first * dimension, size)};
  }

  std::size_t dimension = 0;
  std::span<const double> positions;
  std::span<const double> gradients;
};

/// With every direction that the draws and gradients span. Nothing if a coordinate or its slope never varies.
std::optional<Whitening> fitWhitening(const DrawSet& draws);

/// Keeps the directions whose variance it changes by more than `cutoff` times, either way.
Whitening truncated(const Whitening& whitening, double cutoff);

/// The ratio of the widest direction that the whitened draws show to the narrowest that their gradients show.
/// The steps that a trajectory needs are proportional to it (Bales and others, arXiv 1905.11916).
double stepRatio(const Whitening& whitening, const DrawSet& draws);

}  // namespace credence::infer
