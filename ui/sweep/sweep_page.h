#pragma once

#include "core/sweep/spec/outline.h"
#include "ui/common/page.h"
#include "ui/common/worker.h"

class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;

namespace credence::ui {

class Banner;
class ResultsView;
class RunMonitor;
class SpecEditor;
class SweepMonitor;

/// A spec beside the results of its sweeps; or a sweep's folder beside the spec that it ran.
class SweepPage : public Page {
public:
  SweepPage(const QString& path, RunMonitor& monitor);

  [[nodiscard]] bool isModified() const override;
  void discardEdits() override;
  [[nodiscard]] QStringList inputs() const override;
  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  bool event(QEvent* event) override;

private:
  QWidget* makeBar();
  QWidget* makeRecord();
  void findSweeps();
  void listSweeps();
  void refresh();
  void saveAs();

  SweepMonitor& monitor_;
  SpecEditor* editor_;  ///< Null for a folder.
  ResultsView* results_;
  Banner* banner_;
  QComboBox* sweeps_;
  QLabel* status_;
  QProgressBar* progress_;
  QPushButton* stop_;
  QPushButton* resume_;
  QPushButton* retry_;
  QPushButton* run_;
  QString folder_;  ///< The sweep that is shown.
  QString shownError_;
  Worker finder_;
};

/// Writes a spec to start from, beside `program` and for it if that is a Stan program, and otherwise in
/// `folder`. Returns its path. Throws Error.
QString createSpec(const QString& program, const QString& folder,
                   const std::vector<sweep::SpaceRow>& space = {});

}  // namespace credence::ui
