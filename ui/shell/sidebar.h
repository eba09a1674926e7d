#pragma once

#include <QFrame>
#include <QTimer>
#include <vector>

#include "ui/common/worker.h"

class QLabel;

namespace credence::ui {

class ItemList;
class RunMonitor;
struct PageKind;

/// What the open folder holds, kept up to date, with the jobs panel beneath.
class Sidebar : public QFrame {
  Q_OBJECT

public:
  /// Each action becomes a button beside the folder's name.
  Sidebar(RunMonitor& monitor, const QList<QAction*>& actions);

  /// Empty while none is open.
  [[nodiscard]] const QString& folder() const { return folder_; }
  void setFolder(const QString& folder);
  /// Marks the entry of the page in front.
  void setCurrent(const QString& path);

  struct Entry {
    QString path;
    const PageKind* kind;
  };
  struct Contents {
    std::vector<Entry> entries{};
    bool isCutShort = false;
  };

signals:
  void openRequested(const QString& path);

private:
  void scan();
  void fillList();
  [[nodiscard]] bool lists(const QString& path) const;

  RunMonitor& monitor_;
  QString folder_;
  QString current_;
  Contents contents_;
  QLabel* name_;
  ItemList* list_;
  QTimer scanTimer_;
  Worker scanner_;
};

}  // namespace credence::ui
