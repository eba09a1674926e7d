#pragma once

#include <QColor>
#include <QFont>
#include <QImage>
#include <QRectF>
#include <cstdint>
#include <memory>
#include <span>

#include "ui/plots/figure.h"
#include "ui/theme/theme.h"

class QPainter;

namespace credence::ui {

/// The colours and fonts of plots. Make it on the window's thread; it can then be used on any.
struct Look {
  explicit Look(const Theme& theme);

  [[nodiscard]] QColor colourOf(Ink ink, double opacity = 1) const;

  Theme colours;
  QFont small;  ///< Ticks, notes and the legend.
  QFont label;
  QFont title;
};

double widthOf(const QString& text, const QFont& font);
/// One line that fits in `width`.
QString shortened(const QString& text, const QFont& font, double width);

struct Stroke {
  QColor colour;
  double width = 1;
  bool isDashed = false;
  bool isJagged = false;  ///< The line turns back at most of its points, which needs a faster method.
};

struct Lettering {
  enum class Anchor : std::uint8_t { Start, Middle, End };

  QFont font;
  QColor colour;
  Anchor anchor = Anchor::Start;
  double angle = 0;  ///< Degrees clockwise.
};

/// What plots are drawn on, in pixels of 1/96 inch.
class Canvas {
public:
  /// Empty if `top` is NaN.
  struct Column {
    double top;
    double bottom;
  };

  virtual ~Canvas() = default;

  /// How many dots can be told apart in one pixel.
  [[nodiscard]] virtual double resolution() const = 0;
  /// An empty area ends the clipping.
  virtual void clip(const QRectF& area) = 0;
  virtual void line(std::span<const QPointF> points, const Stroke& stroke) = 0;
  /// A level or upright line, kept sharp.
  virtual void rule(QPointF from, QPointF to, const Stroke& stroke) = 0;
  virtual void polygon(std::span<const QPointF> points, QColor colour) = 0;
  /// Fills columns that are one dot wide, side by side from `left`.
  virtual void columns(double left, std::span<const Column> heights, QColor colour);
  /// Neighbours leave no seam.
  virtual void boxes(std::span<const QRectF> areas, QColor colour) = 0;
  virtual void dots(std::span<const QPointF> centres, double radius, QColor colour) = 0;
  virtual void image(const QRectF& area, const QImage& picture) = 0;
  /// `at` is level with the middle of the capitals.
  virtual void text(QPointF at, const QString& words, const Lettering& lettering) = 0;

  void box(const QRectF& area, QColor colour) { boxes({&area, 1}, colour); }
};

/// The resolution of PDF and SVG, which decides how far dense data is thinned.
inline constexpr double printResolution = 3;

enum class Medium : std::uint8_t { Screen, Picture, Pdf };

/// `dotsPerPixel` is the scale that the painter already has.
std::unique_ptr<Canvas> makeCanvas(QPainter& painter, Medium medium, double dotsPerPixel);
/// Appends elements to `svg`. Their ids start with `idPrefix`, so that pictures can share a document.
std::unique_ptr<Canvas> makeSvgCanvas(QString& svg, const QString& idPrefix);

}  // namespace credence::ui
