#pragma once

#include <QString>
#include <filesystem>
#include <span>
#include <string_view>

namespace credence::ui {

QString fromUtf8(std::string_view text);
/// How many positions of a QString the text takes.
int utf16Length(std::string_view text);
std::filesystem::path toPath(const QString& path);
QString fromPath(const std::filesystem::path& path);
QString fileNameOf(const QString& path);
/// One spelling for each place, so that a file has one tab and a run matches its model. A file that is a link
/// stays where the user sees it. Empty if nothing is there.
QString resolvePlace(const QString& path);

/// A tooltip that shows `text` as it is. Qt would otherwise take anything that looks like HTML for HTML.
QString plainToolTip(const QString& text);
/// The same for tabs, menus and buttons, where an ampersand marks a shortcut.
QString plainCaption(QString text);

/// In the user's locale, to `digits` significant digits and with every digit before the point.
QString formatNumber(double value, int digits = 3);
/// A sentence of the core's, with the locale's decimal mark in its numbers but not in names such as `x[0.5]`.
QString withLocalDecimals(std::string_view sentence);
QString formatCount(std::size_t count);
/// "1 draw", "4,000 draws".
QString formatCount(std::size_t count, const QString& one, const QString& many);
/// "3 × 4"; empty for a scalar.
QString formatShape(std::span<const std::size_t> shape);
QString formatDuration(double seconds);

}  // namespace credence::ui
