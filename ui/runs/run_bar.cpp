#include "ui/runs/run_bar.h"

#include <QProgressBar>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/runs/run_monitor.h"
#include "ui/runs/run_text.h"

namespace credence::ui {

RunBar::RunBar(RunMonitor& monitor, const QString& title)
    : monitor_(monitor),
      title_(title),
      row_(addPageTitle(this, title)),
      status_(new ElidedLabel({}, "muted")),
      progress_(makeProgressBar()),
      stop_(makeButton(tr("Stop"), "stop", "stop")),
      resume_(makeButton(tr("Resume"), "resume", "resume")),
      resumeOnCpu_(makeButton(tr("Resume on CPU"), "resume", "resumeOnCpu")) {
  status_->setObjectName("status");
  progress_->setFixedWidth(140);
  stop_->setToolTip(tr("Stop sampling and keep what has been drawn"));
  resume_->setToolTip(tr("Go on from where the chains stopped"));
  resumeOnCpu_->setToolTip(tr("Go on without the run's device"));

  row_->addSpacing(gap / 2);
  row_->addWidget(status_, 1);
  row_->addWidget(progress_);
  row_->addSpacing(gap / 2);
  row_->addWidget(stop_);
  row_->addWidget(resume_);
  row_->addWidget(resumeOnCpu_);

  connect(stop_, &QPushButton::clicked, this, [this] { perform(Command::Stop); });
  connect(resume_, &QPushButton::clicked, this, [this] { perform(Command::Resume); });
  connect(resumeOnCpu_, &QPushButton::clicked, this, [this] { monitor_.resumeOnCpu(folder_); });
  connect(&monitor_, &RunMonitor::changed, this, &RunBar::refresh);
  refresh();
}

void RunBar::setRun(const QString& folder) {
  folder_ = folder;
  refresh();
}

void RunBar::addButton(QPushButton* button) {
  row_->addWidget(button);
}

bool RunBar::can(Command command) const {
  return (command == Command::Stop && monitor_.canStop(folder_)) ||
         (command == Command::Resume && monitor_.canResume(folder_));
}

void RunBar::perform(Command command) {
  if (!can(command)) return;
  if (command == Command::Stop) monitor_.stop(folder_);
  if (command == Command::Resume) monitor_.resume(folder_);
}

void RunBar::refresh() {
  const auto* run = monitor_.find(folder_);
  QString status = run != nullptr ? statusOf(*run) : QString();
  if (run != nullptr && fileNameOf(folder_) != title_) status.prepend(fileNameOf(folder_) + ": ");
  status_->setText(monitor_.isStarting(folder_) ? tr("Preparing…") : status);
  showProgress(progress_, run != nullptr ? run->progress.fraction() : 0);
  progress_->setVisible(can(Command::Stop));
  stop_->setVisible(can(Command::Stop));
  resume_->setVisible(can(Command::Resume));
  resumeOnCpu_->setVisible(can(Command::Resume) && run->settings.device != device::cpu);
}

}  // namespace credence::ui
