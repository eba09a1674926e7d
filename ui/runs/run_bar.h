#pragma once

#include <QFrame>

#include "ui/common/page.h"

class QHBoxLayout;
class QLabel;
class QProgressBar;
class QPushButton;

namespace credence::ui {

class RunMonitor;

/// The head of a page: its title, the state of one run, and Stop and Resume.
class RunBar : public QFrame {
public:
  RunBar(RunMonitor& monitor, const QString& title);

  /// Empty for no run.
  void setRun(const QString& folder);
  [[nodiscard]] const QString& run() const { return folder_; }
  /// Adds one of the page's own buttons at the right.
  void addButton(QPushButton* button);

  [[nodiscard]] bool can(Command command) const;
  void perform(Command command);

private:
  void refresh();

  RunMonitor& monitor_;
  QString title_;
  QString folder_;
  QHBoxLayout* row_;
  QLabel* status_;
  QProgressBar* progress_;
  QPushButton* stop_;
  QPushButton* resume_;
  QPushButton* resumeOnCpu_;
};

}  // namespace credence::ui
