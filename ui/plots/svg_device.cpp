// Qt 6.4's QSvgGenerator cannot clip, and fixes where text starts, so that ticks slip in another font.

#include "ui/plots/svg_device.h"

#include <QBuffer>
#include <QFontInfo>
#include <QPaintEngine>
#include <QPainterPath>
#include <cmath>
#include <optional>

namespace credence::ui {
namespace {

QString number(double value) {
  return QString::number(std::round(value * 100) / 100, 'g', 9);
}

QString pair(QPointF point) {
  return number(point.x()) + ' ' + number(point.y());
}

QString attribute(const QString& name, const QString& value) {
  return ' ' + name + "=\"" + value.toHtmlEscaped() + '"';
}

QString paintOf(const QString& part, QColor colour) {
  return attribute(part, colour.name()) +
         (colour.alpha() == 255 ? QString() : attribute(part + "-opacity", number(colour.alphaF())));
}

QString placing(const QRectF& area) {
  return attribute("x", number(area.x())) + attribute("y", number(area.y())) +
         attribute("width", number(area.width())) + attribute("height", number(area.height()));
}

/// Plain colours, rectangular clips and unscaled pens, which is all that plots use.
class SvgDevice : public QPaintDevice, public QPaintEngine {
public:
  SvgDevice(QSize size, QString idPrefix)
      : QPaintEngine(AllFeatures), size_(size), idPrefix_(std::move(idPrefix)) {}

  [[nodiscard]] QPaintEngine* paintEngine() const override { return engine_; }
  [[nodiscard]] Type type() const override { return User; }
  bool begin(QPaintDevice* /*device*/) override { return true; }
  void updateState(const QPaintEngineState& /*state*/) override {}

  bool end() override {
    writeText();
    if (!group_.isEmpty()) svg += "</g>\n";
    return true;
  }

  using QPaintEngine::drawEllipse;
  using QPaintEngine::drawPoints;
  using QPaintEngine::drawPolygon;

  // Only ticks of no length arrive as points.
  void drawPoints(const QPointF* /*points*/, int /*count*/) override {}

  void drawPath(const QPainterPath& path) override { writePath(path, true); }

  void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override {
    QPainterPath path;
    path.addPolygon(QList<QPointF>(points, points + count));
    if (mode != PolylineMode) path.closeSubpath();
    writePath(path, mode != PolylineMode);
  }

  void drawEllipse(const QRectF& box) override {
    if (std::abs(box.width() - box.height()) > 0.01) {
      QPaintEngine::drawEllipse(box);
      return;
    }
    enterGroup(styleOf(true));
    const QPointF centre = painter()->transform().map(box.center());
    svg += "<circle" + attribute("cx", number(centre.x())) + attribute("cy", number(centre.y())) +
           attribute("r", number(box.width() / 2)) + "/>";
  }

  void drawPixmap(const QRectF& area, const QPixmap& pixmap, const QRectF& part) override {
    enterGroup(attribute("style", "image-rendering:pixelated"));
    QBuffer png;
    pixmap.copy(part.toRect()).save(&png, "PNG");
    svg += R"(<image preserveAspectRatio="none")" + placing(painter()->transform().mapRect(area)) +
           attribute("xlink:href", "data:image/png;base64," + QString::fromLatin1(png.data().toBase64())) +
           "/>\n";
  }

  // Qt hands over a line in pieces, one for each script and font.
  void drawTextItem(const QPointF& at, const QTextItem& item) override {
    const QLineF line = painter()->transform().map(QLineF(at, at + QPointF(item.width(), 0)));
    const bool isMirrored = item.renderFlags().testFlag(QTextItem::RightToLeft);
    if (text_ && !isMirrored && QLineF(text_->line.p2(), line.p1()).length() < 0.1) {
      text_->words += item.text();
      text_->line.setP2(line.p2());
      return;
    }
    // Text may be wider in the reader's font, so it is never clipped.
    enterGroup(paintOf("fill", painter()->pen().color()) +
                   attribute("font-size", number(item.font().pixelSize())) +
                   (item.font().bold() ? attribute("font-weight", "600") : QString()),
               false);
    text_ = {item.text(), line, anchor};
  }

  QString svg;
  Qt::AlignmentFlag anchor = Qt::AlignLeft;

protected:
  [[nodiscard]] int metric(PaintDeviceMetric which) const override {
    if (which == PdmWidth || which == PdmHeight) return which == PdmWidth ? size_.width() : size_.height();
    if (which == PdmDevicePixelRatioScaled) return qRound(devicePixelRatioFScale());
    return which == PdmDevicePixelRatio ? 1 : (which == PdmDepth ? 32 : 96);
  }

private:
  struct Text {
    QString words;
    QLineF line;
    Qt::AlignmentFlag anchor;
  };

  [[nodiscard]] QString styleOf(bool isFilled) const {
    const QPen& pen = painter()->pen();
    const QBrush& brush = painter()->brush();
    QString style =
        isFilled && brush != Qt::NoBrush ? paintOf("fill", brush.color()) : attribute("fill", "none");
    if (pen.style() == Qt::NoPen)
      return style +
             (painter()->testRenderHint(QPainter::Antialiasing) ? "" : R"( shape-rendering="crispEdges")");
    style += paintOf("stroke", pen.color()) + attribute("stroke-width", number(pen.widthF()));
    QStringList dashes;
    for (const double length : pen.dashPattern()) dashes << number(length * pen.widthF());
    return style + (dashes.empty() ? QString() : attribute("stroke-dasharray", dashes.join(' ')));
  }

  /// Neighbours with one style and one clip share a group.
  void enterGroup(const QString& style, bool mayClip = true) {
    writeText();
    const QRectF clip = painter()->transform().mapRect(painter()->clipBoundingRect());
    const bool isClipped = mayClip && painter()->hasClipping() && clip.width() < size_.width() - 1;
    const bool isNewClip = isClipped && std::exchange(clip_, clip) != clip;
    const QString id = idPrefix_ + QString::number(isNewClip ? ++clips_ : clips_);
    const QString group =
        "<g" + style + (isClipped ? attribute("clip-path", "url(#" + id + ')') : "") + ">\n";
    if (group == group_) return;
    if (!std::exchange(group_, group).isEmpty()) svg += "</g>\n";
    if (isNewClip) svg += "<clipPath" + attribute("id", id) + "><rect" + placing(clip) + "/></clipPath>\n";
    svg += group;
  }

  void writePath(const QPainterPath& untransformed, bool isFilled) {
    if (painter()->pen() == Qt::NoPen && (!isFilled || painter()->brush() == Qt::NoBrush)) return;
    enterGroup(styleOf(isFilled));
    const QPainterPath path = painter()->transform().map(untransformed);
    QString steps;
    for (int i = 0; i < path.elementCount(); ++i)
      steps += "MLC "[path.elementAt(i).type] + pair(path.elementAt(i));
    svg += "<path" + attribute("d", steps) + "/>\n";
  }

  void writeText() {
    if (!text_) return;
    const auto [words, line, levelAnchor] = *std::exchange(text_, std::nullopt);
    // Upright text is an axis's label, and slanted text ends at its tick.
    const int angle = qRound(line.angle()) % 360;
    const bool isMiddle = angle % 180 == 90 || (angle == 0 && levelAnchor == Qt::AlignHCenter);
    const bool isEnd = !isMiddle && (angle != 0 || levelAnchor == Qt::AlignRight);
    const QPointF at = line.pointAt(isMiddle ? 0.5 : (isEnd ? 1 : 0));
    svg += "<text" + attribute("x", number(at.x())) + attribute("y", number(at.y()));
    if (isMiddle || isEnd) svg += attribute("text-anchor", isEnd ? "end" : "middle");
    if (angle != 0) svg += attribute("transform", "rotate(" + number(-angle) + ' ' + pair(at) + ')');
    svg += '>' + words.toHtmlEscaped() + "</text>\n";
  }

  QPaintEngine* engine_ = this;
  QSize size_;
  QString idPrefix_;
  QString group_;
  QRectF clip_;
  int clips_ = 0;
  std::optional<Text> text_;
};

}  // namespace

QByteArray paintSvg(QSizeF size, double zoom, const QFont& font, const QString& idPrefix,
                    const std::function<void(QPaintDevice&)>& paint) {
  SvgDevice device((size / zoom).toSize(), idPrefix);
  paint(device);
  return ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink")" +
          attribute("width", QString::number(size.width() / 96) + "in") +
          attribute("height", QString::number(size.height() / 96) + "in") +
          attribute("viewBox", "0 0 " + pair(QPointF(size.width(), size.height()) / zoom)) +
          attribute("font-family", '\'' + QFontInfo(font).family() + "', Helvetica, Arial, sans-serif") +
          " stroke-linejoin=\"round\">\n" + device.svg + "</svg>\n")
      .toUtf8();
}

void anchorText(QPainter& painter, Qt::AlignmentFlag anchor) {
  if (auto* device = dynamic_cast<SvgDevice*>(painter.paintEngine())) device->anchor = anchor;
}

}  // namespace credence::ui
