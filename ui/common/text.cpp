#include "ui/common/text.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QLocale>
#include <QRegularExpression>
#include <algorithm>
#include <cmath>

namespace credence::ui {

QString fromUtf8(std::string_view text) {
  return QString::fromUtf8(text.data(), std::ssize(text));
}

int utf16Length(std::string_view text) {
  int length = 0;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if ((byte & 0xc0U) != 0x80U) length += byte >= 0xf0U ? 2 : 1;
  }
  return length;
}

std::filesystem::path toPath(const QString& path) {
  return QFile::encodeName(path).toStdString();
}

QString fromPath(const std::filesystem::path& path) {
  return QFile::decodeName(path.c_str());
}

QString fileNameOf(const QString& path) {
  return QFileInfo(path).fileName();
}

QString resolvePlace(const QString& path) {
  const QFileInfo info(path);
  if (!info.isFile()) return info.canonicalFilePath();
  return QDir(info.dir().canonicalPath()).filePath(info.fileName());
}

QString plainToolTip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString plainCaption(QString text) {
  return text.replace('&', "&&");
}

QString formatNumber(double value, int digits) {
  if (std::isnan(value)) return "–";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  if (value == 0) return "0";
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value))));
  if (exponent < -4 || exponent > 8) return QLocale().toString(value, 'e', digits - 1).toLower();
  return QLocale().toString(value, 'f', std::max(0, digits - 1 - exponent));
}

QString withLocalDecimals(std::string_view sentence) {
  static const QRegularExpression number(R"(\S+\[[^\]]*\](*SKIP)(*FAIL)|(?<![\w.])(\d+)\.(\d+))");
  return fromUtf8(sentence).replace(number, "\\1" + QLocale().decimalPoint() + "\\2");
}

QString formatCount(std::size_t count) {
  return QLocale().toString(static_cast<qulonglong>(count));
}

QString formatCount(std::size_t count, const QString& one, const QString& many) {
  return formatCount(count) + ' ' + (count == 1 ? one : many);
}

QString formatShape(std::span<const std::size_t> shape) {
  QStringList sizes;
  for (const std::size_t size : shape) sizes << formatCount(size);
  return sizes.join(" × ");
}

QString formatDuration(double seconds) {
  if (seconds < 0.995) return QLocale().toString(seconds, 'f', 2) + " s";
  const qint64 whole = std::llround(seconds);
  if (whole < 60) return QString("%1 s").arg(whole);
  if (whole < 3600) return QString("%1 min %2 s").arg(whole / 60).arg(whole % 60);
  return QString("%1 h %2 min").arg(whole / 3600).arg(whole % 3600 / 60);
}

}  // namespace credence::ui
