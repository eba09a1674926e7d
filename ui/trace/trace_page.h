#pragma once

#include <QTimer>

#include "ui/common/page.h"
#include "ui/trace/trace_feed.h"

class QLabel;
class QPushButton;
class QTableView;

namespace credence::ui {

class PlotPanel;
class RunBar;
class RunMonitor;
class RunNotes;
class StatusLine;
class SummaryModel;
class VariablePanel;

/// The summary and plots of a run, live while it runs, or of any other trace.
class TracePage : public Page {
public:
  TracePage(const QString& path, RunMonitor& monitor);

  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  QWidget* makeSummarySide();
  void followRun();
  void refreshFeed();
  void showSummary(std::shared_ptr<const SummarySnapshot> summary);
  void showFindings();
  void showWarnings();
  void choosePlots();

  RunMonitor& monitor_;
  bool isRun_;
  bool isActive_ = false;
  RunBar* bar_;
  QPushButton* drawMore_;
  RunNotes* notes_;
  VariablePanel* variables_;
  QLabel* size_;
  StatusLine* divergences_;
  StatusLine* convergence_;
  SummaryModel* rows_;
  QTableView* table_;
  PlotPanel* plots_;
  TraceFeed feed_;
  QTimer pollTimer_;
  TraceSnapshot snapshot_;
  std::shared_ptr<const SummarySnapshot> summary_;
};

}  // namespace credence::ui
