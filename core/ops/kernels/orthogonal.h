#pragma once

#include <cstddef>
#include <span>

namespace credence::ops::dense {

/// Of the columns x and y at `first` and after it: to cosine x - sine y, and sine x + cosine y.
struct Rotation {
  std::size_t first;
  double cosine;
  double sine;
};

/// An orthogonal matrix, as the steps that make it from the identity, each applied on the right.
struct OrthogonalSteps {
  std::size_t n;
  /// Reflection i is I - weights[i] v v', where v has a 1 at i + 1, and after that `directions[i n + k]` at
  /// k.
  const double* directions;
  const double* weights;
  std::span<const Rotation> rotations;
  const std::size_t* order;  ///< The column that ends in each place.
};

/// Writes it row after row.
void multiplyOut(const OrthogonalSteps& steps, double* result);

}  // namespace credence::ops::dense
