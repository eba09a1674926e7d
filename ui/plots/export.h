#pragma once

// Sheets as files. All of it works on any thread and with no display, and throws Error if it cannot.

#include <QByteArray>
#include <QImage>
#include <memory>

#include "ui/plots/canvas.h"
#include "ui/plots/scale.h"

namespace credence::ui {

inline constexpr double pixelsPerInch = 96;

/// A sheet as it is to be exported.
struct Picture {
  std::shared_ptr<const Sheet> sheet{};
  std::vector<View> views{};  ///< One for each figure; with none, each shows all of its data.
  QSizeF inches{};            ///< If empty, the width of a page's text and a height to suit the sheet.
  int dotsPerInch = 300;
  Look look{lightTheme()};

  /// In pixels of 1/96 inch.
  [[nodiscard]] QSizeF size() const;
};

enum class PlotFormat : std::uint8_t { Png, Pdf, Svg, Csv };

/// "png" and so on.
QString suffixOf(PlotFormat format);
/// By the ending, in any case.
std::optional<PlotFormat> plotFormatOf(const QString& path);

QByteArray encode(const Picture& picture, PlotFormat format);
QImage toImage(const Picture& picture);
/// An `svg` element. Its ids start with `idPrefix`.
QString toSvg(const Picture& picture, const QString& idPrefix = "clip");
/// Every point, bar, interval and cell, one to a row, whether it is in sight or not.
QByteArray toCsv(const Sheet& sheet);

}  // namespace credence::ui
