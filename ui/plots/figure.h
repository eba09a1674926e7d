#pragma once

// What plots show, as plain values that any thread can make. They know nothing of size, theme or medium, and
// all of their text is plain. PlotPanel shows a Sheet, and ui/plots/export.h writes one.

#include <QStringList>
#include <cstdint>
#include <optional>
#include <vector>

namespace credence::ui {

/// A colour by its meaning. The theme picks the shade.
struct Ink {
  enum class Role : std::uint8_t { Palette, Strong, Muted, Alert };

  Role role = Role::Palette;
  std::size_t index = 0;  ///< Into the colour-blind-safe palette; for a chain, its position.

  static Ink palette(std::size_t index) { return {Role::Palette, index}; }
  bool operator==(const Ink&) const = default;
};

/// Marks of one style and colour. A point with a value that its axis cannot show is left out.
struct Series {
  enum class Style : std::uint8_t {
    Line,       ///< Thin, for up to millions of points whose `x` rises. A NaN leaves a gap.
    Curve,      ///< Wider, for up to a few thousand points in any order. A NaN leaves a gap.
    Points,     ///< A dot at each point.
    Bars,       ///< From `base` to `y` at each `x`.
    Band,       ///< The area from `low` to `high` along `x`.
    Intervals,  ///< A line from `low` to `high` at each `x`, with a dot at `y` unless that is NaN.
    Rug,        ///< A tick on the bottom edge at each `x`.
    Rules,      ///< A dashed line across the plot at each `x` and at each `y`.
  };

  Style style = Style::Line;
  QString name{};  ///< For the legend, hovering and the exported numbers.
  Ink ink{};
  std::vector<double> x{};  ///< If there is none, the points lie at `firstX`, `firstX + stepX` and so on.
  std::vector<double> y{};
  std::vector<double> low{};
  std::vector<double> high{};
  std::vector<QString> notes{};  ///< Shown on hovering: one for each point, or none.
  double firstX = 0;
  double stepX = 1;
  bool isSideways = false;  ///< Bars and intervals lie along the x axis, at each `y`.
  double barWidth = 0.8;    ///< In units of the axis.
  double base = 0;
  double shift = 0;   ///< Moves bars and intervals aside by this much, so that several share a position.
  double weight = 1;  ///< Scales the pen or the dot.
  double opacity = 1;
  bool isInLegend = true;  ///< If it has a name.

  [[nodiscard]] std::size_t size() const { return x.empty() ? y.size() : x.size(); }
  [[nodiscard]] double xAt(std::size_t i) const {
    return x.empty() ? firstX + static_cast<double>(i) * stepX : x[i];
  }
};

/// A grid of values drawn as colours, with a colour scale beside it. It needs linear axes.
struct HeatMap {
  std::size_t columns = 0;
  std::vector<double> values{};  ///< Row after row. A cell that is not finite stays blank.
  QString label{};               ///< Of the colour scale.
  double firstX = 0;             ///< The centre of the first cell.
  double firstY = 0;
  double stepX = 1;  ///< Above zero. Reverse the y axis to put the first row on top.
  double stepY = 1;
  std::optional<double> lower{};  ///< The ends of the colour scale; by default those of the values.
  std::optional<double> upper{};
  bool isDiverging = false;  ///< Two hues that meet at zero.

  [[nodiscard]] std::size_t rows() const { return columns == 0 ? 0 : values.size() / columns; }
};

struct Tick {
  double position = 0;
  QString text{};
};

struct Axis {
  QString label{};
  std::vector<Tick> ticks{};      ///< Names in place of numbers, in rising position.
  std::optional<double> lower{};  ///< The ends before any zooming; by default they fit the data.
  std::optional<double> upper{};
  bool isLog = false;
  bool isWhole = false;     ///< Ticks between whole numbers would mean nothing.
  bool isReversed = false;  ///< Runs downwards, or to the left.
  bool showsTicks = true;
  bool showsLabel = true;  ///< A hidden label still names the values on hovering.
  int link = 0;            ///< The axes of a sheet with the same link above 0 zoom and pan together.
};

struct Figure {
  QString title{};
  QString note{};  ///< A remark at the right of the title.
  Axis x{};
  Axis y{};
  std::vector<Series> series{};  ///< Drawn in this order, over the heat map.
  std::optional<HeatMap> heatMap{};

  /// An empty figure leaves its place in a sheet blank.
  [[nodiscard]] bool isEmpty() const { return series.empty() && !heatMap && title.isEmpty(); }
};

/// A grid of figures under one legend, which lists each name of a series once.
struct Sheet {
  QString name{};                 ///< Suggests the name of an exported file.
  QString caption{};              ///< Shown above it in the window, and not exported.
  std::vector<Figure> figures{};  ///< Row after row.
  std::vector<double> widths{1};  ///< Each column's share.
  int rowHeight = 200;            ///< The least that is readable, in pixels at 96 to the inch.
  QStringList quantities{};       ///< The labels of those that it shows, where their order can be chosen.

  [[nodiscard]] std::size_t rows() const { return (figures.size() + widths.size() - 1) / widths.size(); }
};

/// Ticks at 0, 1, 2 and so on.
inline std::vector<Tick> ticksNamed(const std::vector<QString>& names) {
  std::vector<Tick> ticks;
  for (const QString& name : names) ticks.push_back({static_cast<double>(ticks.size()), name});
  return ticks;
}

}  // namespace credence::ui
