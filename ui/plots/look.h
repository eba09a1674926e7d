#pragma once

#include <QFont>
#include <QGuiApplication>
#include <QPen>
#include <cstdint>

#include "ui/plots/styling.h"
#include "ui/theme/theme.h"

namespace credence::ui {

/// The colours and fonts of plots, and what they are drawn on. Lengths are in pixels of 1/96 inch.
struct Look {
  enum class Medium : std::uint8_t { Screen, Image, Vectors };

  Look(const Theme& theme, Medium drawnOn, double dotsPerPixel, const FigureStyle& finish = {},
       QFont font = QGuiApplication::font());

  [[nodiscard]] QColor colourOf(Ink ink, double opacity = 1) const;
  /// Greys alone tell few curves apart.
  [[nodiscard]] Qt::PenStyle dashOf(const Series& series) const;
  /// For level and upright lines: a whole number of dots wide, so that they are sharp and all alike.
  [[nodiscard]] QPen rulePen(QColor colour, double width, bool isDashed = false) const;

  Theme colours;
  FigureStyle style;
  Medium medium;
  double dots;  ///< How many can be told apart in one pixel, which decides how far data is thinned.
  QFont small;  ///< Ticks, notes and the legend.
  QFont label;
  QFont title;
  QFont heading;  ///< Of the whole sheet.
};

/// Where the style's title goes on a sheet of this width. Null if there is none.
QRect titleRect(const Look& look, int width);

double widthOf(const QString& text, const QFont& font);
/// One line that fits in `width`.
QString shortened(const QString& text, const QFont& font, double width);

}  // namespace credence::ui
