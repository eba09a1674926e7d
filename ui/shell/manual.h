#pragma once

#include <QWidget>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace credence::ui {

class Page;

/// The manual, which is built into the program, in a window of its own.
class Manual : public QWidget {
public:
  static constexpr auto firstPage = "guide/first-analysis.md";

  /// The one that is named by the part that has the focus, or by the nearest around it.
  static QString pageFor(const Page& page);
  /// Shows a page such as "guide/runs.md", in the one manual of `window`.
  static void show(QWidget& window, const QString& page);

private:
  explicit Manual(QWidget& window);

  void listPages();

  QLineEdit* search_;
  QListWidget* pages_;
  QTextBrowser* text_;
};

}  // namespace credence::ui
