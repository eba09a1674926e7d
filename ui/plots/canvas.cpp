#include "ui/plots/canvas.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <QPainter>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace credence::ui {
namespace {

QFont plotFont(int pixels, QFont::Weight weight = QFont::Normal) {
  QFont font = QGuiApplication::font();
  font.setPixelSize(pixels);
  font.setWeight(weight);
  // Hinted widths would not hold at another scale.
  font.setHintingPreference(QFont::PreferVerticalHinting);
  return font;
}

class PainterCanvas : public Canvas {
public:
  PainterCanvas(QPainter& painter, Medium medium, double dotsPerPixel)
      : painter_(painter), medium_(medium), dots_(dotsPerPixel) {
    painter_.setRenderHints(QPainter::Antialiasing | QPainter::LosslessImageRendering);
  }

  [[nodiscard]] double resolution() const override { return isRaster() ? dots_ : printResolution; }

  void clip(const QRectF& area) override {
    painter_.setClipRect(snapped(area), area.isEmpty() ? Qt::NoClip : Qt::ReplaceClip);
  }

  // Qt outlines a jagged line hundreds of times slower than it draws its pieces, or a line one dot wide.
  void line(std::span<const QPointF> points, const Stroke& stroke) override {
    QPen pen = penOf(stroke);
    if (stroke.isJagged && medium_ == Medium::Screen) pen.setWidth(0);
    // In a PDF, Qt outlines a translucent line, and round joins would triple the size of the file.
    if (medium_ == Medium::Pdf && stroke.colour.alpha() < 255) pen.setJoinStyle(Qt::BevelJoin);
    painter_.setPen(pen);
    if (!stroke.isJagged || medium_ != Medium::Picture) {
      painter_.drawPolyline(points.data(), static_cast<int>(points.size()));
      return;
    }
    for (std::size_t i = 1; i < points.size(); ++i) painter_.drawLine(points[i - 1], points[i]);
  }

  void rule(QPointF from, QPointF to, const Stroke& stroke) override {
    QPen pen = penOf(stroke);
    if (isRaster()) {
      const double dots = std::max(1.0, std::round(stroke.width * dots_));
      const auto centred = [&](double at) { return (std::round(at * dots_ - dots / 2) + dots / 2) / dots_; };
      pen.setWidthF(dots / dots_);
      if (from.x() == to.x()) from.rx() = to.rx() = centred(to.x());
      if (from.y() == to.y()) from.ry() = to.ry() = centred(to.y());
    }
    painter_.setPen(pen);
    painter_.drawLine(from, to);
  }

  void polygon(std::span<const QPointF> points, QColor colour) override {
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawPolygon(points.data(), static_cast<int>(points.size()));
  }

  // As a picture, which is many times faster than filling so ragged an outline.
  void columns(double left, std::span<const Column> heights, QColor colour) override {
    if (!isRaster()) {
      Canvas::columns(left, heights, colour);
      return;
    }
    std::vector<int> tops(heights.size());
    std::vector<unsigned> lengths(heights.size());
    int first = std::numeric_limits<int>::max();
    int end = std::numeric_limits<int>::min();
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (std::isnan(heights[i].top)) continue;
      tops[i] = qRound(heights[i].top * dots_);
      const int bottom = qRound(heights[i].bottom * dots_);
      lengths[i] = static_cast<unsigned>(bottom - tops[i]);
      first = std::min(first, tops[i]);
      end = std::max(end, bottom);
    }
    if (first >= end) return;
    QImage picture(static_cast<int>(heights.size()), end - first, QImage::Format_ARGB32_Premultiplied);
    if (picture.isNull()) throw std::bad_alloc();
    const QRgb ink = qPremultiply(colour.rgba());
    for (int y = first; y < end; ++y) {
      auto* row = reinterpret_cast<QRgb*>(picture.scanLine(y - first));
      for (std::size_t i = 0; i < heights.size(); ++i)
        row[i] = ink & -static_cast<QRgb>(static_cast<unsigned>(y - tops[i]) < lengths[i]);
    }
    painter_.save();
    painter_.scale(1 / dots_, 1 / dots_);
    painter_.drawImage(QPoint(qRound(left * dots_), first), picture);
    painter_.restore();
  }

  void boxes(std::span<const QRectF> areas, QColor colour) override {
    painter_.setRenderHint(QPainter::Antialiasing, false);
    for (const QRectF& area : areas) {
      // Readers of PDF leave a seam between boxes that only touch.
      const double overlap = !isRaster() && colour.alpha() == 255 ? 0.15 : 0;
      painter_.fillRect(snapped(area).adjusted(-overlap, -overlap, overlap, overlap), colour);
    }
    painter_.setRenderHint(QPainter::Antialiasing);
  }

  void dots(std::span<const QPointF> centres, double radius, QColor colour) override {
    if (medium_ == Medium::Screen && centres.size() > mostOutlinedDots) {
      stampDots(centres, radius, colour);
      return;
    }
    painter_.setPen(QPen(colour, 2 * radius, Qt::SolidLine, Qt::RoundCap));
    for (const QPointF& centre : centres) painter_.drawPoint(centre);
  }

  void image(const QRectF& area, const QImage& picture) override {
    painter_.drawImage(snapped(area), picture);
  }

  void text(QPointF at, const QString& words, const Lettering& lettering) override {
    const double before = widthOf(words, lettering.font) * static_cast<int>(lettering.anchor) / 2;
    const QTransform saved = painter_.worldTransform();
    painter_.translate(at);
    painter_.rotate(lettering.angle);
    painter_.setFont(lettering.font);
    painter_.setPen(lettering.colour);
    painter_.drawText(QPointF(-before, 0.36 * lettering.font.pixelSize()), words);
    painter_.setWorldTransform(saved);
  }

private:
  static constexpr std::size_t mostOutlinedDots = 200;

  [[nodiscard]] bool isRaster() const { return medium_ != Medium::Pdf; }

  static QPen penOf(const Stroke& stroke) {
    QPen pen(stroke.colour, stroke.width, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
    if (stroke.isDashed) pen.setDashPattern({4, 3});
    return pen;
  }

  /// On whole dots, and at least one of them each way.
  [[nodiscard]] QRectF snapped(const QRectF& area) const {
    if (!isRaster()) return area;
    const double left = std::round(area.left() * dots_);
    const double top = std::round(area.top() * dots_);
    return {left / dots_, top / dots_, std::max(1.0, std::round(area.right() * dots_) - left) / dots_,
            std::max(1.0, std::round(area.bottom() * dots_) - top) / dots_};
  }

  void stampDots(std::span<const QPointF> centres, double radius, QColor colour) {
    const int side = static_cast<int>(std::ceil(2 * radius * dots_)) + 1;
    QImage stamp(side, side, QImage::Format_ARGB32_Premultiplied);
    stamp.fill(Qt::transparent);
    QPainter onStamp(&stamp);
    onStamp.setRenderHint(QPainter::Antialiasing);
    onStamp.setPen(Qt::NoPen);
    onStamp.setBrush(colour);
    onStamp.drawEllipse(QPointF(side, side) / 2, radius * dots_, radius * dots_);
    onStamp.end();
    painter_.save();
    painter_.scale(1 / dots_, 1 / dots_);
    for (const QPointF& centre : centres)
      painter_.drawImage((centre * dots_ - QPointF(side, side) / 2).toPoint(), stamp);
    painter_.restore();
  }

  QPainter& painter_;
  Medium medium_;
  double dots_;
};

}  // namespace

void Canvas::columns(double left, std::span<const Column> heights, QColor colour) {
  std::vector<QPointF> top;
  std::vector<QPointF> bottom;
  for (std::size_t i = 0; i <= heights.size(); ++i) {
    if (i < heights.size() && !std::isnan(heights[i].top)) {
      for (const std::size_t side : {i, i + 1}) {
        const double x = left + static_cast<double>(side) / resolution();
        top.emplace_back(x, heights[i].top);
        bottom.emplace_back(x, heights[i].bottom);
      }
    } else if (!top.empty()) {
      top.insert(top.end(), bottom.rbegin(), bottom.rend());
      polygon(top, colour);
      top.clear();
      bottom.clear();
    }
  }
}

Look::Look(const Theme& theme)
    : colours(theme), small(plotFont(11)), label(plotFont(12)), title(plotFont(12, QFont::DemiBold)) {}

QColor Look::colourOf(Ink ink, double opacity) const {
  const std::array byRole{colours.chain(ink.index), colours.text, colours.muted, colours.error};
  QColor colour = byRole.at(static_cast<std::size_t>(ink.role));
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

double widthOf(const QString& text, const QFont& font) {
  return QFontMetricsF(font).horizontalAdvance(text);
}

QString shortened(const QString& text, const QFont& font, double width) {
  QString line = text.left(1000);
  for (QChar& character : line) {
    if (character.category() == QChar::Other_Control || character.isNonCharacter()) character = ' ';
  }
  return QFontMetricsF(font).elidedText(line, Qt::ElideMiddle, width + 1);
}

std::unique_ptr<Canvas> makeCanvas(QPainter& painter, Medium medium, double dotsPerPixel) {
  return std::make_unique<PainterCanvas>(painter, medium, dotsPerPixel);
}

}  // namespace credence::ui
