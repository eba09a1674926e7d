#pragma once

// The effects of a parameter with bounds, as unbounded numbers. Between two margins an effect is the value
// that the prior is about, exp(u) or inv_logit(u) of the coordinate u. Beyond them it goes on as a straight
// line in u, so that the map is one to one and a bound is no wall.

#include <span>
#include <vector>

#include "core/infer/archive.h"
#include "core/model/hierarchy/hierarchy.h"

namespace credence::infer {

class Bounds {
public:
  /// It must outlive this.
  explicit Bounds(const model::Level& level);

  /// Sets each margin by the spread of the states, which have `size` slots each. Returns the share of the
  /// values that lie within the margins.
  double fit(std::span<const double> states, std::size_t size);

  // Each takes the slots of the effects.
  /// From the effects to the coordinates. Returns the log Jacobian determinant.
  double forward(std::span<double> state, std::span<const std::uint32_t> slots);
  void findEffects(std::span<double> state, std::span<const std::uint32_t> slots);

  // After either of those.
  /// What the slope in an element's coordinate, and the Jacobian, give that in its effect.
  [[nodiscard]] double slopeInEffect(std::size_t i, double slope) const {
    return slope * rows_[i].stretch + rows_[i].bend;
  }
  /// Of the coordinate by the effect.
  [[nodiscard]] double stretch(std::size_t i) const { return rows_[i].stretch; }

  void transfer(Archive& archive);

private:
  struct Row {
    double stretch = 1;
    double bend = 0;  ///< The slope of the logarithm of the stretch.
  };

  [[nodiscard]] double valueAt(double coordinate) const;
  double coordinateOf(std::size_t i, double effect);

  const model::Level& level_;
  bool isUnit_;
  std::vector<double> margins_;
  std::vector<Row> rows_;
};

}  // namespace credence::infer
