#include "ui/plots/drawing_process.h"

#include <QDataStream>
#include <QLocale>
#include <QProcess>

#include "core/base/error.h"
#include "core/base/version.h"
#include "ui/common/programs.h"

namespace credence::ui {
namespace {

/// Writes or reads a request. Both ends are one program, so plain values go as they lie in memory. Structured
/// bindings take the rest apart, so that a field that is not listed here does not compile.
class Wire {
public:
  Wire(QByteArray& bytes, QIODevice::OpenMode mode) : stream_(&bytes, mode) {}

  /// With a format, the document is one picture.
  void request(Document& document, std::optional<PlotFormat>& format, QLocale& locale) {
    const std::string expected = "credence " + std::string(version()) + '\n';
    std::string found = expected;
    raw(found.data(), found.size());
    if (found != expected) throw Error("the request is not from this version's window; restart Credence");
    all(format, locale, document.title, document.parts);
  }

private:
  [[nodiscard]] bool isReading() const { return stream_.device()->isReadable(); }

  void require(std::size_t bytes) const {
    if (isReading() && bytes > static_cast<std::size_t>(stream_.device()->bytesAvailable()))
      throw Error("the window's request is cut short");
  }

  void raw(void* data, std::size_t size) {
    require(size);
    QIODevice& device = *stream_.device();
    const auto length = static_cast<qint64>(size);
    isReading() ? device.read(static_cast<char*>(data), length)
                : device.write(static_cast<char*>(data), length);
  }

  void all(auto&... values) { (pass(values), ...); }

  template <class T>
  void pass(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else {
      isReading() ? stream_ >> value : stream_ << value;
    }
  }

  template <class T>
  void pass(std::vector<T>& values) {
    std::size_t size = values.size();
    pass(size);
    require(size);
    if (isReading()) values.resize(size);
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (size > 0) raw(values.data(), size * sizeof(T));
    } else {
      for (T& value : values) pass(value);
    }
  }

  void pass(FigureStyle& style) {
    QByteArray text = QByteArray::fromStdString(formats::styleText(style));
    pass(text);
    if (isReading()) style = formats::parseStyle(text.toStdString());
  }

  void pass(Document::Part& part) {
    bool hasPicture = part.picture.has_value();
    all(part.html, hasPicture);
    if (!hasPicture) return;
    auto& [shared, views, style, dotsPerInch, isDark, font, idPrefix] =
        part.picture ? *part.picture : part.picture.emplace();
    Sheet sheet = shared ? *shared : Sheet();
    auto& [name, caption, figures, widths, rowHeight, quantities] = sheet;
    all(views, style, dotsPerInch, isDark, font, idPrefix, name, caption, figures, widths, rowHeight);
    shared = std::make_shared<const Sheet>(std::move(sheet));
  }

  void pass(Tick& tick) { all(tick.position, tick.text); }

  void pass(Axis& axis) {
    auto& [label, ticks, lower, upper, isLog, isWhole, isReversed, showsTicks, showsLabel, link] = axis;
    all(label, ticks, lower, upper, isLog, isWhole, isReversed, showsTicks, showsLabel, link);
  }

  void pass(Series& series) {
    auto& [style, name, ink, x, y, low, high, notes, firstX, stepX, isSideways, barWidth, base, shift, weight,
           opacity, isInLegend] = series;
    // The notes are only for hovering.
    all(style, name, ink, x, y, low, high, firstX, stepX, isSideways, barWidth, base, shift, weight, opacity,
        isInLegend);
  }

  void pass(Figure& figure) {
    auto& [title, note, x, y, series, heatMap] = figure;
    bool hasMap = heatMap.has_value();
    all(title, note, x, y, series, hasMap);
    if (!hasMap) return;
    auto& [columns, values, label, firstX, firstY, stepX, stepY, lower, upper, isDiverging] =
        heatMap ? *heatMap : heatMap.emplace();
    all(columns, values, label, firstX, firstY, stepX, stepY, lower, upper, isDiverging);
  }

  QDataStream stream_;
};

QByteArray ask(Document document, std::optional<PlotFormat> format, const std::stop_token& stop) {
  QByteArray request;
  QLocale locale;
  Wire(request, QIODevice::WriteOnly).request(document, format, locale);
  QProcess process;
  process.start(findProgram("credence"), {"plot", drawingOption});
  if (!process.waitForStarted(-1))
    throw Error(
        QObject::tr("cannot start %1: %2").arg(process.program(), process.errorString()).toStdString());
  process.write(std::exchange(request, {}));
  process.closeWriteChannel();
  while (!process.waitForFinished(50) && process.state() != QProcess::NotRunning) {
    if (stop.stop_requested()) process.kill();
  }
  if (stop.stop_requested()) throw Cancelled();
  if (process.exitStatus() != QProcess::NormalExit)
    throw Error("the drawing ended unexpectedly; the system may have run out of memory");
  if (process.exitCode() != 0)
    throw Error(QString(process.readAllStandardError()).section("error: ", -1).trimmed().toStdString());
  return process.readAllStandardOutput();
}

}  // namespace

QByteArray encodeInProcess(const Picture& picture, PlotFormat format, const std::stop_token& stop) {
  return ask({.parts = {{.picture = picture}}}, format, stop);
}

QByteArray encodeInProcess(const Document& document, const std::stop_token& stop) {
  return ask(document, std::nullopt, stop);
}

QByteArray answerDrawingRequest(QByteArray request) {
  Document document;
  std::optional<PlotFormat> format;
  QLocale locale;
  Wire(request, QIODevice::ReadOnly).request(document, format, locale);
  QLocale::setDefault(locale);
  if (!format) return toPdf(document);
  if (document.parts.empty() || !document.parts[0].picture)
    throw Error("the window's request has no picture");
  return encode(*document.parts[0].picture, *format);
}

}  // namespace credence::ui
