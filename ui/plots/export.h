#pragma once

// Sheets as files. All of it works on any thread and with no display, and throws Error if it cannot.
// QCustomPlot draws on the main thread only, so other threads have a `credence plot` process draw for them.

#include <QByteArray>
#include <QImage>
#include <functional>
#include <memory>
#include <stop_token>

#include "ui/plots/look.h"
#include "ui/plots/view.h"

class QCPPainter;
class QPdfWriter;

namespace credence::ui {

inline constexpr double pixelsPerInch = 96;
/// 85 and 178 mm, which most journals take.
inline constexpr double oneColumnInches = 85 / 25.4;
inline constexpr double twoColumnInches = 7;

/// A sheet as it is to be exported.
struct Picture {
  std::shared_ptr<const Sheet> sheet{};
  std::vector<View> views{};  ///< One for each figure; with none, each shows all of its data.
  FigureStyle style{};        ///< The sheet is styled already; this gives its size and its look.
  int dotsPerInch = 300;
  bool isDark = false;
  QFont font = QGuiApplication::font();
  QString idPrefix = "clip";  ///< Of the ids in an SVG, so that several can share a document.

  /// In pixels of 1/96 inch.
  [[nodiscard]] QSizeF size() const;
  /// How many of those a pixel of the drawing takes.
  [[nodiscard]] double zoom() const { return style.points / FigureStyle::usualPoints; }
  [[nodiscard]] Look look(Look::Medium medium = Look::Medium::Vectors, double dots = 3) const;
};

enum class PlotFormat : std::uint8_t { Png, Pdf, Svg, Csv };

/// "png" and so on.
QString suffixOf(PlotFormat format);
/// By the ending, in any case.
std::optional<PlotFormat> plotFormatOf(const QString& path);

QByteArray encode(const Picture& picture, PlotFormat format, const std::stop_token& stop = {});
QImage toImage(const Picture& picture, const std::stop_token& stop = {});
/// Every point, bar, interval and cell, one to a row, whether it is in sight or not.
QByteArray toCsv(const Sheet& sheet);

bool canDrawHere();
QByteArray paintPdf(QSizeF pixels, const QString& title, const std::function<void(QPdfWriter&)>& paint);
/// On the main thread only. `scale` is the device's units to a pixel of the drawing.
void drawPicture(QPaintDevice& device, double scale, const Picture& picture, const Look& look);
void drawPicture(QCPPainter& painter, const Picture& picture, const Look& look);

}  // namespace credence::ui
