#pragma once

class QAction;

namespace credence::ui {

class MainWindow;
class PageTabs;

/// The actions that also appear as buttons.
struct SharedActions {
  QAction* newModel = nullptr;
  QAction* openFile = nullptr;
  QAction* openFolder = nullptr;
};

/// Fills the window's menu bar, and keeps its entries enabled according to the page in front.
SharedActions buildMenus(MainWindow& window, PageTabs& tabs);

/// Applies the theme that the user last chose.
void restoreAppearance();

}  // namespace credence::ui
