#pragma once

#include <QCoreApplication>
#include <QKeySequence>
#include <vector>

#include "ui/common/page.h"

class QMenu;

namespace credence::ui {

class ItemList;
class RunMonitor;

/// Renames, annotates, compares and discards one run, wherever that is asked for.
class RunCommands {
  Q_DECLARE_TR_FUNCTIONS(RunCommands)

public:
  struct Entry {
    Command command;
    QString text;
    QKeySequence key;
  };

  /// Dialogs open over `window`.
  RunCommands(RunMonitor& monitor, QString folder, QWidget* window);

  /// In the order of a menu.
  static std::vector<Entry> entries();
  /// Gives the runs in a list a context menu.
  static void offerIn(ItemList& list, RunMonitor& monitor);

  [[nodiscard]] bool can(Command command) const;
  void perform(Command command) const;
  void addTo(QMenu& menu) const;

private:
  void rename() const;
  void annotate() const;
  void compare() const;
  void moveToTrash() const;

  RunMonitor* monitor_;
  QString folder_;
  QWidget* window_;
};

}  // namespace credence::ui
