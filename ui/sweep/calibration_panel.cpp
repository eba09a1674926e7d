#include "ui/sweep/calibration_panel.h"

#include <QSpinBox>

#include "core/run/binding/saved_data.h"
#include "ui/common/banner.h"
#include "ui/common/help.h"
#include "ui/common/page.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/runs/run_monitor.h"
#include "ui/sweep/sweep_monitor.h"

namespace credence::ui {
namespace {

QStringList argumentsFor(const run::RunInfo& run) {
  QStringList arguments{fromPath(run.folder / run::files::program), "--data",
                        fromPath(run::SavedData::fileIn(run.folder))};
  const QStringList shared{"--seed",          "--chains",    "--warmup",   "--adaptation",
                           "--target-accept", "--max-depth", "--observed", "--method"};
  const std::vector<std::string> words = run::toArguments(run.settings);
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (shared.contains(fromUtf8(words[i]))) arguments << fromUtf8(words[i]) << fromUtf8(words[i + 1]);
  }
  if (!run.settings.sampler.reparameterise) arguments << "--no-reparameterise";
  return arguments;
}

class CalibrationPanel : public QWidget {
public:
  CalibrationPanel(Page& page, RunMonitor& monitor) : page_(page), monitor_(monitor) {
    setManualPage(*this, "guide/calibration.md");
    simulations_->setObjectName("simulations");
    simulations_->setAccessibleName(tr("Simulations"));
    simulations_->setRange(10, 100'000);
    simulations_->setSingleStep(100);
    simulations_->setValue(500);
    QHBoxLayout* row = makeRow(nullptr);
    row->addWidget(makeLabel(tr("Simulations")));
    for (QWidget* part : std::initializer_list<QWidget*>{simulations_, start_, cancel_, status_})
      row->addWidget(part);
    row->addStretch(1);
    QVBoxLayout* column = makeColumn(this, margin, gap);
    column->addWidget(makeParagraph(tr(
        "Draws parameters from the prior and data from the likelihood, fits each data set, and checks that "
        "the true values fall among the draws as they should. It tests the program and the sampler, and not "
        "how well the model describes your data.")));
    column->addLayout(row);
    column->addWidget(banner_);
    column->addStretch(1);

    SweepMonitor* sweeps = &monitor.sweeps();
    connect(start_, &QPushButton::clicked, this, [this] { start(); });
    connect(cancel_, &QPushButton::clicked, this, [this, sweeps] { sweeps->stop(folder_); });
    connect(sweeps, &SweepMonitor::changed, this, [this] { refresh(); });
    connect(sweeps, &SweepMonitor::failed, this, [this](const QString& folder, const QString& message) {
      if (folder == folder_) banner_->present(Tone::Error, tr("This program cannot be calibrated."), message);
    });
    refresh();
  }

private:
  void start() {
    const run::RunInfo* run = monitor_.find(page_.path());
    if (run == nullptr) return;
    banner_->hide();
    const QString program = fromPath(run->programFile);
    folder_ = monitor_.sweeps().calibrate(QFileInfo(program).isFile() ? program : page_.path(),
                                          argumentsFor(*run)
                                              << "--simulations" << QString::number(simulations_->value()));
    refresh();
  }

  void refresh() {
    const bool isStarting = monitor_.sweeps().isStarting(folder_);
    start_->setEnabled(!isStarting);
    cancel_->setVisible(isStarting);
    status_->setVisible(isStarting);
    if (!isStarting && monitor_.sweeps().find(folder_) != nullptr)
      emit page_.openRequested(std::exchange(folder_, {}));
  }

  Page& page_;
  RunMonitor& monitor_;
  QString folder_;  ///< Of a calibration that has yet to appear.
  QSpinBox* simulations_ = new QSpinBox;
  QPushButton* start_ = makeButton(tr("Calibrate"), "run", "calibrate");
  QPushButton* cancel_ = makeButton(tr("Cancel"), "stop", "cancelCalibration");
  QLabel* status_ = makeLabel(tr("Checking that the program can be simulated…"), "muted");
  Banner* banner_ = new Banner("calibrationRefusal");
};

}  // namespace

QWidget* makeCalibrationPanel(Page& page, RunMonitor& monitor) {
  return new CalibrationPanel(page, monitor);
}

}  // namespace credence::ui
