#pragma once

#include <QWidget>

namespace credence::ui {

inline constexpr auto manualProperty = "manual";

/// Names the page of the manual that F1 opens from within `part`, as in "guide/runs.md".
inline void setManualPage(QWidget& part, const QString& page) {
  part.setProperty(manualProperty, page);
}

}  // namespace credence::ui
