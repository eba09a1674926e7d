#pragma once

#include <QTimer>

#include "core/formats/figures/figure_file.h"
#include "ui/common/page.h"
#include "ui/trace/remedies.h"
#include "ui/trace/trace_feed.h"

class QPushButton;

namespace credence::ui {

class DerivedPanel;
class FileSaver;
class ObservedPanel;
class RunBar;
class RunMonitor;
class RunNotes;
class TracePlots;
class TraceTables;
class VariablePanel;
class VerdictPanel;

/// The verdict, summary and plots of a run, live while it runs, or of any other trace.
class TracePage : public Page {
public:
  TracePage(const QString& path, RunMonitor& monitor);

  /// Of files that are opened together, those that need a page. The page of the first chain file shows the
  /// others as its further chains.
  static QStringList joinChains(const QStringList& paths);

  /// Draws it from this page's trace, whichever it was made from.
  void showFigure(const formats::FigureSpec& figure);

  [[nodiscard]] QStringList inputs() const override;
  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  void layOut();
  QPushButton* makePriorButton();
  void addSensitivity();
  void connectFeed();
  void connectControls();
  void connectFigures();
  [[nodiscard]] std::optional<formats::FigureSpec> shownFigure() const;
  void readNames();
  void keepNames();
  void showPanes();
  /// The tabs that ask questions of a run's fit.
  void addFitPanels();
  void followRun();
  void refreshFeed();
  void showDraws();
  void showVerdict();
  void showWarnings();
  void choosePlots();
  void offerExports();
  /// Empty unless this is a finished run.
  [[nodiscard]] std::optional<RunRemedy> remedyOf(const stats::Finding& finding) const;
  void applyRemedy(const stats::Finding& finding);
  /// Starts a new run of this one's program and data, and opens it.
  void repeat(const run::Settings& settings);

  RunMonitor& monitor_;
  bool isRun_;
  bool isActive_ = false;
  QString repeated_;  ///< The folder of a new run that has yet to appear.
  TraceFeed feed_;
  RunBar* bar_;
  QPushButton* drawMore_;
  QPushButton* derive_;
  QPushButton* manage_;
  QPushButton* export_;
  RunNotes* notes_;
  FileSaver* saver_;
  VariablePanel* variables_;
  SelectionForm* selection_;
  VerdictPanel* verdict_;
  DerivedPanel* derived_;
  TraceTables* tables_;
  TracePlots* plots_;
  ObservedPanel* observed_ = nullptr;
  bool isFilled_ = false;                             ///< By the plots.
  std::optional<formats::FigureSpec> awaitedFigure_;  ///< Until the trace is open.
  QWidget* body_ = nullptr;
  QTimer pollTimer_;
};

}  // namespace credence::ui
