#pragma once

#include <QFrame>
#include <map>

class QLabel;
class QScrollArea;
class QVBoxLayout;

namespace credence::ui {

class RunMonitor;

/// Every run and sweep under way, with its progress, its time left and Stop.
class JobsPanel : public QFrame {
public:
  explicit JobsPanel(RunMonitor& monitor);

private:
  class Job;

  void refresh();

  RunMonitor& monitor_;
  QLabel* idle_;
  QScrollArea* area_ = nullptr;
  QVBoxLayout* column_ = nullptr;
  std::map<QString, Job*> jobs_;
};

}  // namespace credence::ui
