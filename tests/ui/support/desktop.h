#pragma once

#include <QCoreApplication>
#include <QTemporaryDir>
#include <QWidget>
#include <memory>
#include <stdexcept>

#include "tests/support/cli.h"
#include "ui/shell/main_window.h"

namespace credence::testing {

/// Widgets that were made at the same moment are shown by a posted event, so that is delivered too.
#define EVENTUALLY(condition)                                           \
  do {                                                                  \
    QTRY_VERIFY_WITH_TIMEOUT(condition, credence::testing::patienceMs); \
    QCoreApplication::sendPostedEvents();                               \
  } while (false)

/// The widgets of a type below `parent` that are on screen, in the order of their making.
template <class Widget>
QList<Widget*> findAll(const QWidget* parent, const QString& name = {}) {
  QList<Widget*> found;
  for (QWidget* child : parent->findChildren<QWidget*>(name)) {
    auto* widget = dynamic_cast<Widget*>(child);
    if (widget != nullptr && child->isVisible()) found << widget;
  }
  return found;
}

/// A user's home, settings and window, all in a temporary folder. Runs that are still going stop with it.
class Desktop {
public:
  Desktop();
  ~Desktop();
  Q_DISABLE_COPY_MOVE(Desktop)

  [[nodiscard]] QString path(const QString& name) const;
  /// Returns the path.
  QString write(const QString& name, const QByteArray& content);
  [[nodiscard]] QByteArray read(const QString& name) const;

  /// Opens a window. An earlier one vanishes with no chance to ask or save anything, as in a crash.
  void start(const QStringList& paths = {});
  [[nodiscard]] ui::MainWindow& window() const { return *window_; }
  [[nodiscard]] QStringList tabs() const;
  [[nodiscard]] QString currentTab() const;

  [[nodiscard]] bool shows(const QString& name) const;
  /// Throws if no such widget is on screen.
  template <class Widget>
  [[nodiscard]] Widget& get(const QString& name = {}) const {
    const QList<Widget*> found = findAll<Widget>(window_.get(), name);
    if (found.isEmpty()) throw std::runtime_error("the window does not show '" + name.toStdString() + "'");
    return *found.first();
  }
  /// The text of a label, banner or status line; empty while it is not on screen.
  [[nodiscard]] QString text(const QString& name) const;
  /// The lines of a list, each as `title|detail`.
  [[nodiscard]] QStringList lines(const QString& list) const;

  /// A button, by its name or its text.
  void click(const QString& button) const;
  void clickLine(const QString& list, const QString& title) const;
  void turnTo(const QString& tabs, const QString& title) const;
  /// Types over a field's content.
  void fill(const QString& field, const QString& text) const;
  /// A menu entry, by its text without the ampersand. If it asks where to save, the answer is `file`.
  void choose(const QString& entry, const QString& file = {}) const;
  /// An entry of the menu that drops down from a button, or of a menu inside that. If the entry asks where to
  /// save, the answer is `file`, which may be replaced.
  void pick(const QString& button, const QString& entry, const QString& file = {}) const;

private:
  QTemporaryDir home_;
  std::unique_ptr<ui::MainWindow> window_;
};

/// The exit status of `credence`, run with no display; -1 after a crash.
int credenceWith(const QStringList& arguments);

/// Empty if it is not well formed.
QStringList textsIn(const QByteArray& svg);

}  // namespace credence::testing
