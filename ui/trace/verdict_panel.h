#pragma once

#include <QFrame>
#include <functional>

#include "core/stats/verdict.h"
#include "ui/theme/theme.h"

class QLabel;
class QProgressBar;
class QPushButton;
class QScrollArea;
class QVBoxLayout;

namespace credence::ui {

class StatusLine;

Tone toneOf(stats::Severity severity);

/// What is wrong with a trace and what to do next, or how far the summary has come.
class VerdictPanel : public QFrame {
  Q_OBJECT

public:
  /// The text of a button that takes a finding's next step; empty if there is none.
  using Offer = std::function<QString(const stats::Finding&)>;

  VerdictPanel();

  void showNote(const QString& text);
  void showProgress(double fraction);
  void showCancelled();
  /// While a run goes on, the findings stay folded away, since they change all the time.
  void showVerdict(stats::Verdict verdict, bool isFinal, Offer offer);
  void setSize(const QString& text);

signals:
  void cancelled();
  void restarted();
  void remedyChosen(const credence::stats::Finding& finding);
  void plotChosen(const credence::stats::Finding& finding);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  struct Row {
    QWidget* widget;
    StatusLine* problem;
    QLabel* step;
    QPushButton* remedy;
    QPushButton* plot;
  };

  void addRow();
  void showFindings();
  /// Findings scroll where they would take over a quarter of the window.
  void fitFindings();

  stats::Verdict verdict_;
  Offer offer_;
  std::size_t unfolded_ = 0;  ///< The findings that show without being asked for.
  bool showsAll_ = false;
  StatusLine* headline_;
  QLabel* size_;
  QProgressBar* progress_;
  QPushButton* cancel_;
  QPushButton* restart_;
  QPushButton* more_;
  QVBoxLayout* column_;  ///< Of the findings.
  QScrollArea* scroller_;
  std::vector<Row> rows_;
};

}  // namespace credence::ui
