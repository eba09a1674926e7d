#pragma once

#include <QTabWidget>
#include <vector>

namespace credence::ui {

class Page;

/// The open pages. None with unsaved edits closes without the user's word.
class PageTabs : public QTabWidget {
  Q_OBJECT

public:
  PageTabs();

  /// Takes the page over and brings it to the front.
  void add(Page* page, const QIcon& icon);
  /// Brings the page for `path` to the front; null if there is none.
  Page* raise(const QString& path);
  [[nodiscard]] Page* current() const;
  [[nodiscard]] std::vector<Page*> pages() const;

  void closePage(Page* page);
  /// Closes `old`, and moves `page` to where it was.
  void replace(Page* old, Page* page);
  /// No other page takes the place of a pinned one, and Close Others leaves it.
  [[nodiscard]] static bool isPinned(const Page& page);
  void setPinned(Page* page, bool isPinned);
  void closeOthers(const Page* kept);
  /// Has the user save or give up the page's edits. False if they would rather keep it open.
  bool settle(Page* page);
  void step(int places);

signals:
  /// Another page is in front, or the one in front has changed its state.
  void stateChanged();
  void pinned();

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  [[nodiscard]] Page* pageAt(int index) const;
  void refreshTabs();
  void showMenu(QPoint point);
};

}  // namespace credence::ui
