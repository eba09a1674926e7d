#pragma once

#include "ui/plots/figure.h"

namespace credence::ui {

/// A stretch of an axis; in decades on a logarithmic one.
struct Extent {
  double lower = 0;
  double upper = 1;

  [[nodiscard]] double size() const { return upper - lower; }
  /// False once doubles are too coarse or too small to draw it.
  [[nodiscard]] bool isDrawable() const;
  bool operator==(const Extent&) const = default;
};

/// The part of a figure that is in sight.
struct View {
  Extent x{};
  Extent y{};
  Extent colours{};  ///< The ends of a heat map's colour scale.

  bool operator==(const View&) const = default;
};

/// The view that shows all of a figure.
View fit(const Figure& figure);
std::vector<View> fit(const Sheet& sheet);

/// Maps the values along an axis to pixels.
class Scale {
public:
  /// `from` and `to` are the pixels of the extent's ends.
  Scale(bool isLog, Extent extent, double from, double to)
      : isLog_(isLog), extent_(extent), from_(from), factor_((to - from) / extent.size()) {}

  /// NaN for a value that the axis cannot show.
  [[nodiscard]] double pixel(double value, double shift = 0) const;
  /// In the units of an Extent.
  [[nodiscard]] double place(double pixel) const { return extent_.lower + (pixel - from_) / factor_; }
  [[nodiscard]] double value(double pixel) const;
  /// The pixel of the lower end.
  [[nodiscard]] double start() const { return from_; }

private:
  bool isLog_;
  Extent extent_;
  double from_;
  double factor_;
};

/// The axis's own ticks, or else round numbers, within the extent: about `room` of them at most.
std::vector<Tick> chooseTicks(const Axis& axis, Extent extent, double room);

/// The name of the tick at `value`, or else the number, with enough digits for the extent.
QString describeValue(const Axis& axis, Extent extent, double value);

}  // namespace credence::ui
