#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/formula/trial_fit.h"

class QComboBox;

namespace credence::ui {

class EffectsPanel;
class PlotPanel;
class StatusLine;

/// The fit of a model that is being built. Each replaces the last, and none is kept.
class TrialFitView : public QWidget {
public:
  TrialFitView();

  void fit(std::shared_ptr<const formula::Model> model);
  /// Ends any fit and takes the results away, for this reason.
  void withdraw(const QString& reason);

private:
  void present(TrialFit fit);
  void draw();

  TrialFit fit_;
  QString wish_;  ///< The plot that the user last chose.
  StatusLine* status_;
  EffectsPanel* answers_;
  QComboBox* plots_;
  PlotPanel* plot_;
  QWidget* body_;
  QWidget* veil_;
  Worker fitter_;
  Worker drawer_;
};

}  // namespace credence::ui
