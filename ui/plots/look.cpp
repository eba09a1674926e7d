#include "ui/plots/look.h"

#include <QFontMetricsF>
#include <algorithm>
#include <array>
#include <cmath>

namespace credence::ui {
namespace {

QString oneLine(const QString& text) {
  QString line = text.left(1000);
  for (QChar& character : line) {
    const QChar::Category category = character.category();
    if (category == QChar::Other_Control || category == QChar::Separator_Line ||
        category == QChar::Separator_Paragraph || character.isNonCharacter())
      character = ' ';
  }
  return line;
}

void recolour(Theme& colours, FigureStyle::Palette palette) {
  // Tol's bright scheme, ColorBrewer's Dark2, and greys.
  static constexpr std::array<std::array<QRgb, 8>, 3> palettes{
      {{0x4477aa, 0xee6677, 0x228833, 0xccbb44, 0x66ccee, 0xaa3377, 0xbbbbbb, 0x666666},
       {0x1b9e77, 0xd95f02, 0x7570b3, 0xe7298a, 0x66a61e, 0xe6ab02, 0xa6761d, 0x666666},
       {0x303030, 0x8c8c8c, 0x5e5e5e, 0xb0b0b0, 0x9e9e9e, 0x474747, 0x757575, 0xc0c0c0}}};
  std::ranges::copy(palettes.at(static_cast<std::size_t>(palette) - 1), colours.chains.begin());
  if (palette != FigureStyle::Palette::Grey) return;
  const auto grey = [](int level) { return QColor(level, level, level); };
  const bool isDark = colours.surface.lightness() < 128;
  for (QColor& colour : colours.chains) colour = isDark ? grey(255 - colour.red()) : colour;
  for (QColor* colour : {&colours.text, &colours.muted, &colours.faint, &colours.border})
    *colour = grey(qGray(colour->rgb()));
  colours.error = colours.text;
}

}  // namespace

Look::Look(const Theme& theme, Medium drawnOn, double dotsPerPixel, const FigureStyle& finish, QFont font)
    : colours(theme), style(finish), medium(drawnOn), dots(dotsPerPixel) {
  if (style.palette != FigureStyle::Palette::Standard) recolour(colours, style.palette);
  style.title = oneLine(QString::fromStdString(style.title)).toStdString();
  if (!style.font.empty()) font.setFamily(QString::fromStdString(style.font));
  // Hinted widths would not hold at another scale, and coloured fringes suit one screen only.
  font.setHintingPreference(QFont::PreferVerticalHinting);
  if (medium != Medium::Screen) font.setStyleStrategy(QFont::NoSubpixelAntialias);
  font.setWeight(QFont::Normal);
  font.setPixelSize(12);
  small = label = title = font;
  small.setPixelSize(11);
  title.setWeight(QFont::DemiBold);
  heading = title;
  heading.setPixelSize(14);
}

QRect titleRect(const Look& look, int width) {
  if (look.style.title.empty()) return {};
  QRect area(6, 6, width - 12, 0);
  area.setHeight(QFontMetrics(look.heading)
                     .boundingRect(area, Qt::TextWordWrap, QString::fromStdString(look.style.title))
                     .height());
  return area;
}

QColor Look::colourOf(Ink ink, double opacity) const {
  const std::array byRole{colours.chain(ink.index), colours.text, colours.muted, colours.error};
  QColor colour = byRole.at(static_cast<std::size_t>(ink.role));
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

Qt::PenStyle Look::dashOf(const Series& series) const {
  static constexpr std::array dashes{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine};
  const bool isDashed = style.palette == FigureStyle::Palette::Grey && series.style == Series::Style::Curve &&
                        series.ink.role == Ink::Role::Palette && series.opacity == 1;
  return dashes.at(isDashed ? series.ink.index % dashes.size() : 0);
}

QPen Look::rulePen(QColor colour, double width, bool isDashed) const {
  if (medium != Medium::Vectors) width = std::max(1.0, std::round(width * dots)) / dots;
  QPen pen(colour, width, Qt::SolidLine, Qt::FlatCap);
  if (isDashed) pen.setDashPattern({4, 3});
  return pen;
}

double widthOf(const QString& text, const QFont& font) {
  return QFontMetricsF(font).horizontalAdvance(text);
}

QString shortened(const QString& text, const QFont& font, double width) {
  return QFontMetricsF(font).elidedText(oneLine(text), Qt::ElideMiddle, width + 1);
}

}  // namespace credence::ui
