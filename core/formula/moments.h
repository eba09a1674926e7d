#pragma once

#include <cmath>
#include <span>

namespace credence::formula {

struct Moments {
  double mean = 0;
  double sd = 0;  ///< Of a sample. Exactly zero if the values are all the same.
};

/// There is at least one value.
inline Moments momentsOf(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double shift = 0;
  double squares = 0;
  for (const double value : values) shift += value - values[0];
  const double mean = values[0] + shift / count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, squares == 0 ? 0 : std::sqrt(squares / (count - 1))};
}

}  // namespace credence::formula
