#pragma once

#include <QString>
#include <algorithm>
#include <cstdint>
#include <vector>

namespace credence::ui {

struct Series {
  enum class Style : std::uint8_t {
    Line,   ///< A NaN leaves a gap.
    Curve,  ///< A smooth line, which can afford a wider pen.
    Bars,
    Alerts,  ///< Ticks along the bottom edge, which need no `y`.
  };

  Style style = Style::Line;
  std::size_t chain = 0;    ///< Picks the colour.
  std::vector<double> x{};  ///< Rising.
  std::vector<double> y{};
  double barWidth = 0;
};

/// What a plot shows, as plain values that any thread can make. It knows nothing of size, theme or medium.
struct Figure {
  QString title{};
  QString note{};  ///< What the plot is, at the right of the title.
  bool showsYAxis = true;
  bool hasWholeX = false;  ///< Ticks between whole numbers would mean nothing.
  std::vector<Series> series{};

  [[nodiscard]] bool hasAlerts() const {
    return std::ranges::any_of(
        series, [](const Series& s) { return s.style == Series::Style::Alerts && !s.x.empty(); });
  }
};

}  // namespace credence::ui
