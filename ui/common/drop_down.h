#pragma once

#include <QMenu>
#include <QTimer>

namespace credence::ui {

/// A menu that opens under `button` once the caller has filled it, and is deleted when it closes.
inline QMenu* makeDropDown(QWidget* button) {
  auto* menu = new QMenu(button);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  QTimer::singleShot(0, menu, [menu, button] {
    const QWidget* window = button->window();
    const int room = window->width() - button->mapTo(window, QPoint()).x();
    const int width = menu->sizeHint().width();
    menu->popup(
        button->mapToGlobal(QPoint(width > room ? button->width() - width : 0, button->height() + 2)));
  });
  return menu;
}

}  // namespace credence::ui
