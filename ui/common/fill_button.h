#pragma once

#include <QToolButton>

#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {

/// It stays down while its pane has the room of the others, which the page folds away.
inline QToolButton* makeFillButton(const char* name, const QString& description) {
  QToolButton* button = makeIconButton("expand", description);
  button->setObjectName(name);
  button->setCheckable(true);
  QObject::connect(button, &QToolButton::toggled, button,
                   [button](bool fills) { button->setIcon(icon(fills ? "shrink" : "expand")); });
  return button;
}

}  // namespace credence::ui
