#include "ui/plots/export.h"

#include <fmt/core.h>

#include <QBuffer>
#include <QFileInfo>
#include <QFontInfo>
#include <QPainter>
#include <QPdfWriter>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "ui/plots/sheet_layout.h"

namespace credence::ui {
namespace {

constexpr std::array suffixes{"png", "pdf", "svg", "csv"};
constexpr double textWidthInches = 7;
constexpr double mostDots = 200e6;
/// Qt's painter draws no farther.
constexpr double longestSide = 32000;

void draw(Canvas& canvas, const Picture& picture) {
  const Sheet& sheet = *picture.sheet;
  drawSheet(canvas, picture.look, sheet, picture.views.empty() ? fit(sheet) : picture.views, picture.size());
}

QByteArray toPdf(const Picture& picture) {
  // At a low resolution Qt rounds the page and the places of letters coarsely.
  constexpr int resolution = 1200;
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  {
    QPdfWriter writer(&file);
    writer.setCreator("Credence");
    writer.setTitle(picture.sheet->name);
    writer.setResolution(resolution);
    writer.setPageSize(QPageSize(picture.size() / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    painter.scale(resolution / pixelsPerInch, resolution / pixelsPerInch);
    draw(*makeCanvas(painter, Medium::Pdf, resolution / pixelsPerInch), picture);
  }
  return file.data();
}

}  // namespace

QSizeF Picture::size() const {
  if (!inches.isEmpty()) return inches * pixelsPerInch;
  const double width = textWidthInches * pixelsPerInch;
  const double rows =
      static_cast<double>(sheet->rows()) * sheet->rowHeight + Legend(look, *sheet, width).height();
  const bool isMatrix = sheet->widths.size() > 2 && sheet->rows() == sheet->widths.size();
  // Rows with names need no more room than they ask for.
  const bool isList =
      sheet->figures.size() == 1 && sheet->figures.front().y.isReversed && !sheet->figures.front().heatMap;
  const double inchesHigh = isList ? 1.5 : (sheet->widths.size() == 1 ? 4 : 2.5);
  const double least = isMatrix ? 0.9 * width : inchesHigh * pixelsPerInch;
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

QImage toImage(const Picture& picture) {
  const double scale = picture.dotsPerInch / pixelsPerInch;
  const QSizeF dots = picture.size() * scale;
  if (dots.width() * dots.height() > mostDots || std::max(dots.width(), dots.height()) > longestSide) {
    throw Error(fmt::format("a picture of {:.0f} x {:.0f} pixels is too large; lower its size or its DPI",
                            dots.width(), dots.height()));
  }
  QImage image(dots.toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  if (image.isNull()) throw Error("there is not enough memory for the picture; lower its size or its DPI");
  image.fill(picture.look.colours.surface);
  {
    QPainter painter(&image);
    painter.scale(scale, scale);
    Picture plain = picture;
    // Coloured fringes suit one screen only.
    for (QFont* font : {&plain.look.small, &plain.look.label, &plain.look.title})
      font->setStyleStrategy(QFont::NoSubpixelAntialias);
    draw(*makeCanvas(painter, Medium::Picture, scale), plain);
  }
  const int dotsPerMetre = qRound(picture.dotsPerInch / 0.0254);
  image.setDotsPerMeterX(dotsPerMetre);
  image.setDotsPerMeterY(dotsPerMetre);
  return image;
}

QString toSvg(const Picture& picture, const QString& idPrefix) {
  const QSizeF size = picture.size();
  QString svg =
      QString(R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
              R"(width="%1in" height="%2in" viewBox="0 0 %3 %4" )"
              R"(font-family="'%5', Helvetica, Arial, sans-serif">)")
          .arg(size.width() / pixelsPerInch)
          .arg(size.height() / pixelsPerInch)
          .arg(size.width())
          .arg(size.height())
          .arg(QFontInfo(picture.look.label).family().toHtmlEscaped()) +
      '\n';
  draw(*makeSvgCanvas(svg, idPrefix), picture);
  return svg + "</svg>\n";
}

QByteArray encode(const Picture& picture, PlotFormat format) {
  switch (format) {
    case PlotFormat::Pdf:
      return toPdf(picture);
    case PlotFormat::Svg:
      return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + toSvg(picture).toUtf8();
    case PlotFormat::Csv:
      return toCsv(*picture.sheet);
    case PlotFormat::Png:
      break;
  }
  QBuffer file;
  if (!toImage(picture).save(&file, "PNG")) throw Error("the picture cannot be encoded as PNG");
  return file.data();
}

}  // namespace credence::ui
