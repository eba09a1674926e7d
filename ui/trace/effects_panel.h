#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/trace/plots/plot_request.h"

class QComboBox;
class QLabel;
class QPushButton;
class QTableView;

namespace credence::analysis {
class Regression;
struct Answer;
}  // namespace credence::analysis

namespace credence::ui {

class EstimateModel;
class FileSaver;
class NewRowForm;
class ProgressStrip;

/// Questions to a fit whose answers are a table: coefficients, contrasts, marginal effects, R² and
/// predictions. It works only while it is in view.
class EffectsPanel : public QWidget {
public:
  EffectsPanel();

  /// With no fit while the draws are not those of a run.
  void setSource(PlotSource source, stats::IntervalChoice interval = {});

protected:
  void showEvent(QShowEvent* event) override;

private:
  using Ask = std::function<analysis::Answer(const analysis::Fit& fit, const WorkOptions& work)>;

  void open();
  void listQuestions();
  void ask();
  void offerExports();
  void finish(const QString& text);

  PlotSource source_;
  stats::IntervalChoice interval_;
  bool isStale_ = true;
  std::shared_ptr<const analysis::Regression> regression_;
  std::vector<Ask> questions_;  ///< The one that is empty is the form's.
  QString wish_;                ///< The question that the user last chose.
  QComboBox* choice_;
  QLabel* text_;
  ProgressStrip* progress_;
  QPushButton* export_;
  FileSaver* saver_;
  NewRowForm* form_;
  EstimateModel* rows_;
  QTableView* table_;
  Worker worker_;
};

}  // namespace credence::ui
