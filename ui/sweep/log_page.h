#pragma once

#include <QTimer>
#include <array>

#include "ui/common/page.h"
#include "ui/common/worker.h"

class QLabel;
class QPlainTextEdit;

namespace credence::ui {

/// What a command trial was given and has written, kept up to date.
class LogPage : public Page {
public:
  explicit LogPage(const QString& path);

  static bool accepts(const QString& path);

protected:
  void showEvent(QShowEvent* event) override;

private:
  void read();

  QLabel* config_;
  std::array<QPlainTextEdit*, 2> streams_{};
  std::array<QString, 2> shown_;
  QTimer timer_;
  Worker reader_;
};

}  // namespace credence::ui
