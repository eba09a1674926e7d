#pragma once

#include <QIcon>

#include "ui/theme/theme.h"

namespace credence::ui {

/// resources/icons/NAME.svg, sharp at any scale, in the colour that the theme gives `tone` when it is
/// painted.
QIcon icon(const QString& name, Tone tone = Tone::Quiet);
/// The same for a button filled with the accent colour.
QIcon iconOnAccent(const QString& name);
QIcon iconOf(Tone tone);
QIcon applicationIcon();

}  // namespace credence::ui
