#pragma once

#include <optional>

#include "core/array/shape.h"

// A lane is the values that share a mean: all of them, or those along an axis at one position of the others.
namespace credence::array {

/// Merges by the pairwise formula of Chan, Golub and LeVeque.
template <class Real>
struct Spread {
  Real count = 0;
  Real mean = 0;
  Real squares = 0;  ///< Of the distances from the mean.

  void merge(const Spread& other) {
    const Real share = other.count / (count + other.count);
    const Real gap = other.mean - mean;
    mean += gap * share;
    squares += other.squares + gap * gap * count * share;
    count += other.count;
  }
};

/// A box as outer x length x inner elements, with its lanes running along the middle.
struct Fold {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;

  Fold(const Region& box, std::optional<std::size_t> axis) {
    for (std::size_t i = 0; i < box.size(); ++i)
      (!axis || i == *axis ? length : i < *axis ? outer : inner) *= box[i].count;
  }

  [[nodiscard]] std::size_t lanes() const { return outer * inner; }
  [[nodiscard]] std::size_t size() const { return lanes() * length; }
};

}  // namespace credence::array
