// Qt 6.4's QSvgGenerator cannot clip, and fixes where text starts, so that ticks slip in another font.

#include <QBuffer>
#include <array>
#include <cmath>

#include "ui/plots/canvas.h"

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

QString paint(const QString& part, QColor colour) {
  return attribute(part, colour.name()) +
         (colour.alpha() == 255 ? QString() : attribute(part + "-opacity", number(colour.alphaF())));
}

QString placing(const QRectF& area) {
  return attribute("x", number(area.x())) + attribute("y", number(area.y())) +
         attribute("width", number(area.width())) + attribute("height", number(area.height()));
}

QString pathThrough(std::span<const QPointF> points) {
  QString path;
  for (const QPointF& point : points) path += (path.isEmpty() ? 'M' : 'L') + pair(point);
  return attribute("d", path);
}

class SvgCanvas : public Canvas {
public:
  SvgCanvas(QString& svg, QString idPrefix) : svg_(svg), idPrefix_(std::move(idPrefix)) {}

  [[nodiscard]] double resolution() const override { return printResolution; }

  void clip(const QRectF& area) override {
    if (std::exchange(isClipping_, !area.isEmpty())) svg_ += "</g>\n";
    if (!isClipping_) return;
    const QString id = idPrefix_ + QString::number(++clips_);
    svg_ += "<clipPath" + attribute("id", id) + "><rect" + placing(area) + "/></clipPath>\n<g" +
            attribute("clip-path", "url(#" + id + ')') + ">\n";
  }

  void line(std::span<const QPointF> points, const Stroke& stroke) override {
    svg_ += "<path fill=\"none\" stroke-linejoin=\"round\"" + paint("stroke", stroke.colour) +
            attribute("stroke-width", number(stroke.width));
    if (stroke.isDashed) svg_ += attribute("stroke-dasharray", pair(QPointF(4, 3) * stroke.width));
    svg_ += pathThrough(points) + "/>\n";
  }

  void rule(QPointF from, QPointF to, const Stroke& stroke) override { line(std::array{from, to}, stroke); }

  void polygon(std::span<const QPointF> points, QColor colour) override {
    svg_ += "<path" + paint("fill", colour) + pathThrough(points) + "/>\n";
  }

  void boxes(std::span<const QRectF> areas, QColor colour) override {
    QString path;
    for (const QRectF& area : areas) {
      path += 'M' + pair(area.topLeft()) + 'H' + number(area.right()) + 'V' + number(area.bottom()) + 'H' +
              number(area.left()) + 'Z';
    }
    svg_ += "<path shape-rendering=\"crispEdges\"" + paint("fill", colour) + attribute("d", path) + "/>\n";
  }

  void dots(std::span<const QPointF> centres, double radius, QColor colour) override {
    svg_ += "<g" + paint("fill", colour) + '>';
    for (const QPointF& centre : centres) {
      svg_ += "<circle" + attribute("cx", number(centre.x())) + attribute("cy", number(centre.y())) +
              attribute("r", number(radius)) + "/>";
    }
    svg_ += "</g>\n";
  }

  void image(const QRectF& area, const QImage& picture) override {
    QBuffer png;
    picture.save(&png, "PNG");
    svg_ += R"(<image preserveAspectRatio="none" style="image-rendering:pixelated")" + placing(area) +
            attribute("xlink:href", "data:image/png;base64," + QString::fromLatin1(png.data().toBase64())) +
            "/>\n";
  }

  void text(QPointF at, const QString& words, const Lettering& lettering) override {
    static constexpr std::array anchors{"start", "middle", "end"};
    const int size = lettering.font.pixelSize();
    svg_ += "<text" + attribute("x", number(at.x())) + attribute("y", number(at.y() + 0.36 * size)) +
            attribute("font-size", number(size)) + paint("fill", lettering.colour) +
            attribute("text-anchor", anchors.at(static_cast<std::size_t>(lettering.anchor)));
    if (lettering.font.bold()) svg_ += attribute("font-weight", "600");
    if (lettering.angle != 0)
      svg_ += attribute("transform", "rotate(" + number(lettering.angle) + ' ' + pair(at) + ')');
    svg_ += '>' + words.toHtmlEscaped() + "</text>\n";
  }

private:
  QString& svg_;
  QString idPrefix_;
  int clips_ = 0;
  bool isClipping_ = false;
};

}  // namespace

std::unique_ptr<Canvas> makeSvgCanvas(QString& svg, const QString& idPrefix) {
  return std::make_unique<SvgCanvas>(svg, idPrefix);
}

}  // namespace credence::ui
