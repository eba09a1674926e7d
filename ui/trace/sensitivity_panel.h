#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/trace/plots/plot_request.h"

class QLabel;
class QPushButton;
class QTableView;

namespace credence::ui {

class ProgressStrip;
class SensitivityModel;

/// How much the prior, each of its statements and the likelihood sway each quantity. It works only while it
/// is in view.
class SensitivityPanel : public QWidget {
public:
  SensitivityPanel();

  /// With no trace while the draws are not those of a posterior.
  void setSource(PlotSource source);

protected:
  void showEvent(QShowEvent* event) override;

private:
  void measure();
  void finish(const QString& text);

  PlotSource source_;
  bool isStale_ = true;
  SensitivityModel* rows_;
  QTableView* table_;
  QLabel* text_;
  ProgressStrip* progress_;
  QPushButton* again_;
  Worker worker_;
};

}  // namespace credence::ui
