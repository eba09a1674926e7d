#pragma once

#include <QTimer>
#include <QWidget>
#include <functional>

#include "core/base/parallel.h"

class QLabel;
class QProgressBar;

namespace credence::ui {

/// Shows how far work on another thread has come, with a Cancel button. It appears only if the work lasts.
class ProgressStrip : public QWidget {
  Q_OBJECT

public:
  using Report = decltype(WorkOptions::progress);

  explicit ProgressStrip(const char* name);

  /// Returns what the work reports to, from any thread and for as long as it likes.
  Report begin(const QString& activity);
  void end();

signals:
  void cancelled();

private:
  QLabel* activity_;
  QProgressBar* bar_;
  QTimer timer_;
  std::function<int()> permille_;
};

}  // namespace credence::ui
