#include "ui/plots/export.h"

#include <fmt/core.h>

#include <QBuffer>
#include <QFileInfo>
#include <QImageReader>
#include <QPdfWriter>
#include <QThread>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "ui/plots/drawing_process.h"
#include "ui/plots/legend.h"
#include "ui/plots/svg_device.h"

namespace credence::ui {
namespace {

constexpr std::array suffixes{"png", "pdf", "svg", "csv"};
constexpr double mostDots = 200e6;
/// Qt's painter draws no farther.
constexpr double longestSide = 32000;

}  // namespace

bool canDrawHere() {
  return QThread::currentThread() == QCoreApplication::instance()->thread();
}

QByteArray paintPdf(QSizeF pixels, const QString& title, const std::function<void(QPdfWriter&)>& paint) {
  // At a low resolution Qt rounds the page and the places of letters coarsely.
  constexpr int resolution = 1200;
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  {
    QPdfWriter writer(&file);
    writer.setCreator("Credence");
    writer.setTitle(title);
    writer.setResolution(resolution);
    writer.setPageSize(QPageSize(pixels / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    paint(writer);
  }
  return file.data();
}

/// PDF and SVG are thinned as for three dots to a pixel.
Look Picture::look(Look::Medium medium, double dots) const {
  return {isDark ? darkTheme() : lightTheme(), medium, dots * zoom(), style, font};
}

QSizeF Picture::size() const {
  const double width = (style.width > 0 ? style.width : twoColumnInches) * pixelsPerInch;
  if (style.height > 0) return {width, style.height * pixelsPerInch};
  const int canvas = qRound(width / zoom());
  const double rows = zoom() * (static_cast<double>(sheet->rows()) * sheet->rowHeight +
                                Legend(look(), *sheet, canvas).height() + titleRect(look(), canvas).height());
  const bool isMatrix = sheet->widths.size() > 2 && sheet->rows() == sheet->widths.size();
  // Rows with names need no more room than they ask for.
  const bool isList =
      sheet->figures.size() == 1 && sheet->figures.front().y.isReversed && !sheet->figures.front().heatMap;
  const double inchesHigh = isList ? 1.5 : (sheet->widths.size() == 1 ? 4 : 2.5);
  const double least = isMatrix ? 0.9 * width : std::min(inchesHigh * pixelsPerInch, 0.75 * width);
  // In quarters of an inch, which are whole points in a PDF.
  return {width, std::ceil(std::max(rows, least) / 24) * 24};
}

QString suffixOf(PlotFormat format) {
  return suffixes.at(static_cast<std::size_t>(format));
}

std::optional<PlotFormat> plotFormatOf(const QString& path) {
  const auto* found = std::find(suffixes.begin(), suffixes.end(), QFileInfo(path).suffix().toLower());
  if (found == suffixes.end()) return std::nullopt;
  return static_cast<PlotFormat>(found - suffixes.begin());
}

QImage toImage(const Picture& picture, const std::stop_token& stop) {
  if (!canDrawHere()) {
    QImageReader::setAllocationLimit(0);
    return QImage::fromData(encodeInProcess(picture, PlotFormat::Png, stop));
  }
  const double scale = picture.dotsPerInch / pixelsPerInch;
  const QSizeF dots = picture.size() * scale;
  if (dots.width() * dots.height() > mostDots || std::max(dots.width(), dots.height()) > longestSide) {
    throw Error(fmt::format("a picture of {:.0f} x {:.0f} pixels is too large; lower its size or its DPI",
                            dots.width(), dots.height()));
  }
  QImage image(dots.toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  if (image.isNull()) throw Error("there is not enough memory for the picture; lower its size or its DPI");
  const Look look = picture.look(Look::Medium::Image, scale);
  image.fill(look.colours.surface);
  drawPicture(image, scale * picture.zoom(), picture, look);
  const int dotsPerMetre = qRound(picture.dotsPerInch / 0.0254);
  image.setDotsPerMeterX(dotsPerMetre);
  image.setDotsPerMeterY(dotsPerMetre);
  return image;
}

QByteArray encode(const Picture& picture, PlotFormat format, const std::stop_token& stop) {
  if (format == PlotFormat::Csv) return toCsv(*picture.sheet);
  if (!canDrawHere()) return encodeInProcess(picture, format, stop);
  if (format == PlotFormat::Pdf) {
    return paintPdf(picture.size(), picture.sheet->name, [&](QPdfWriter& writer) {
      drawPicture(writer, picture.zoom() * writer.resolution() / pixelsPerInch, picture, picture.look());
    });
  }
  if (format == PlotFormat::Svg) {
    return paintSvg(picture.size(), picture.zoom(), picture.look().label, picture.idPrefix,
                    [&](QPaintDevice& device) { drawPicture(device, 1, picture, picture.look()); });
  }
  QBuffer file;
  if (!toImage(picture).save(&file, "PNG")) throw Error("the picture cannot be encoded as PNG");
  return file.data();
}

}  // namespace credence::ui
