#include "ui/theme/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QPalette>
#include <QStyle>

namespace credence::ui {
namespace {

// Chain colours are Okabe and Ito's, which stay apart under the common forms of colour blindness.
const Theme light{.surface = 0xffffff,
                  .panel = 0xf5f6f8,
                  .hover = 0xebedf1,
                  .selection = 0xdfe6fc,
                  .border = 0xe1e4ea,
                  .outline = 0xc8cdd6,
                  .text = 0x1d222b,
                  .muted = 0x616a79,
                  .faint = 0x9aa1ad,
                  .accent = 0x3b5bdb,
                  .accentHover = 0x304cbd,
                  .onAccent = 0xffffff,
                  .good = 0x1a7f4b,
                  .warning = 0xa15c00,
                  .error = 0xc92f35,
                  .keyword = 0x8839c4,
                  .type = 0x2452c7,
                  .number = 0xb04e0c,
                  .string = 0x1a7f4b,
                  .function = 0x0b7285,
                  .chains = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xb8ac1c, 0x444444}};

const Theme dark{.surface = 0x1b1e24,
                 .panel = 0x15171c,
                 .hover = 0x272b33,
                 .selection = 0x2a3558,
                 .border = 0x2b2f38,
                 .outline = 0x424854,
                 .text = 0xe2e5eb,
                 .muted = 0x9aa2b1,
                 .faint = 0x666e7c,
                 .accent = 0x5271ec,
                 .accentHover = 0x6784f5,
                 .onAccent = 0xffffff,
                 .good = 0x55c48a,
                 .warning = 0xedb24e,
                 .error = 0xf4797d,
                 .keyword = 0xc99af5,
                 .type = 0x85aaff,
                 .number = 0xf0a56e,
                 .string = 0x86d19f,
                 .function = 0x62cbd9,
                 .chains = {0x3c9bdc, 0xe69f00, 0x19b88c, 0xcc79a7, 0x9bd6f7, 0xe8702a, 0xf0e442, 0xcccccc}};

const Theme* current = &light;

QPalette paletteOf(const Theme& colours) {
  QPalette palette(colours.surface, colours.panel);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                          QPalette::HighlightedText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.faint);
  }
  palette.setColor(QPalette::Base, colours.surface);
  palette.setColor(QPalette::AlternateBase, colours.panel);
  palette.setColor(QPalette::ToolTipBase, colours.surface);
  palette.setColor(QPalette::Highlight, colours.selection);
  palette.setColor(QPalette::PlaceholderText, colours.faint);
  palette.setColor(QPalette::Link, colours.accent);
  return palette;
}

QString styleSheetOf(const Theme& colours) {
  QFile file(":/theme/style.qss");
  file.open(QIODevice::ReadOnly);
  QString sheet = QString::fromUtf8(file.readAll());
  // A name comes before any that it starts with.
  const std::initializer_list<std::pair<const char*, QColor>> names{
      {"@surface", colours.surface}, {"@panel", colours.panel},
      {"@hover", colours.hover},     {"@selection", colours.selection},
      {"@border", colours.border},   {"@outline", colours.outline},
      {"@text", colours.text},       {"@muted", colours.muted},
      {"@faint", colours.faint},     {"@accentHover", colours.accentHover},
      {"@accent", colours.accent},   {"@onAccent", colours.onAccent},
      {"@error", colours.error}};
  for (const auto& [name, colour] : names) sheet.replace(name, colour.name());
  return sheet;
}

/// Replaces the platform's style, and says whether the platform was dark. Qt 6.4 has no later way to ask.
bool takeOverStyle() {
  const bool isDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
  QApplication::setStyle("Fusion");
  // This generic name means that no desktop has chosen a font.
  if (QFont font = QApplication::font(); font.family() == "Sans Serif") {
    font.setFamilies({"Inter", "Noto Sans", "Sans Serif"});
    font.setPointSizeF(9.5);
    QApplication::setFont(font);
  }
  return isDark;
}

}  // namespace

const Theme& theme() {
  return *current;
}

const Theme& lightTheme() {
  return light;
}

const Theme& darkTheme() {
  return dark;
}

void applyTheme(Appearance appearance) {
  static const bool systemIsDark = takeOverStyle();
  const bool isDark = appearance == Appearance::System ? systemIsDark : appearance == Appearance::Dark;
  current = isDark ? &dark : &light;
  QApplication::setPalette(paletteOf(*current));
  qApp->setStyleSheet(styleSheetOf(*current));
}

QColor colourOf(Tone tone) {
  switch (tone) {
    case Tone::Note:
      return theme().accentHover;
    case Tone::Good:
      return theme().good;
    case Tone::Warning:
      return theme().warning;
    case Tone::Error:
      return theme().error;
    case Tone::Quiet:
      break;
  }
  return theme().muted;
}

QColor washOf(QColor colour) {
  colour.setAlpha(28);
  return colour;
}

QFont codeFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

}  // namespace credence::ui
