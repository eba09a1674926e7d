#pragma once

#include <QColor>
#include <QFont>
#include <array>
#include <cstdint>

namespace credence::ui {

/// Every colour that the window uses. A widget that keeps one reads it again on QEvent::PaletteChange.
struct Theme {
  QColor surface, panel, hover, selection, border, outline;
  QColor text, muted, faint;
  QColor accent, accentHover, onAccent;
  QColor good, warning, error;
  QColor keyword, type, number, string, function;
  std::array<QColor, 8> chains;

  /// The same chain has the same colour in every plot.
  [[nodiscard]] QColor chain(std::size_t index) const { return chains[index % chains.size()]; }
};

enum class Appearance : std::uint8_t { System, Light, Dark };

/// How serious a message or a state is.
enum class Tone : std::uint8_t { Quiet, Note, Good, Warning, Error };

const Theme& theme();
const Theme& lightTheme();
const Theme& darkTheme();
void applyTheme(Appearance appearance);

QColor colourOf(Tone tone);
/// `colour` as a background that text stays readable on.
QColor washOf(QColor colour);
QFont codeFont();

}  // namespace credence::ui
