#include "ui/sweep/sweep_monitor.h"

#include <QDir>
#include <QFileInfo>

#include "core/run/folder/run_info.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using sweep::Status;
using sweep::SweepInfo;

constexpr int idleIntervalMs = 2000;

}  // namespace

SweepMonitor::SweepMonitor(QObject* parent) {
  setParent(parent);
  // A terminal may resume any of them, and a cluster delivers trials with no process here.
  auto* timer = new QTimer(this);
  connect(timer, &QTimer::timeout, this, [this] {
    for (const SweepInfo* sweep : all()) notice(fromPath(sweep->folder));
  });
  timer->start(idleIntervalMs);
}

QString SweepMonitor::directoryFor(const QString& spec) {
  return QFileInfo(spec).dir().filePath("sweeps");
}

void SweepMonitor::watch(const QString& folder) {
  if (find(folder) == nullptr) notice(folder);
}

bool SweepMonitor::canStop(const QString& folder) const {
  const SweepInfo* sweep = find(folder);
  return isStarting(folder) ||
         (sweep != nullptr && (sweep->status == Status::Running || sweep->status == Status::Detached));
}

bool SweepMonitor::canResume(const QString& folder) const {
  const SweepInfo* sweep = find(folder);
  return sweep != nullptr && !isStarting(folder) && sweep->status != Status::Running &&
         sweep->status != Status::Finished;
}

bool SweepMonitor::canRetry(const QString& folder) const {
  return find(folder) != nullptr && find(folder)->failed > 0 && !canStop(folder);
}

QString SweepMonitor::start(const QString& spec, const QStringList& options) {
  QString stem = QFileInfo(spec).completeBaseName();
  if (stem.endsWith(".sweep") && stem != ".sweep") stem.chop(6);
  QString folder = fromPath(run::nextRunFolder(toPath(directoryFor(spec)), toPath(stem).string()));
  launch(folder, QStringList{"sweep", "run", spec, "--output=" + folder} + options, QDir::rootPath());
  return folder;
}

QString SweepMonitor::calibrate(const QString& program, const QStringList& arguments) {
  const std::string stem = toPath(program).stem().string() + "-calibration";
  QString folder = fromPath(run::nextRunFolder(toPath(directoryFor(program)), stem));
  launch(folder, QStringList{"calibrate", "--output=" + folder} + arguments, QDir::rootPath());
  return folder;
}

void SweepMonitor::resume(const QString& folder, bool retriesFailures) {
  QStringList arguments{"sweep", "resume", folder};
  if (retriesFailures) arguments << "--retry-failed";
  launch(folder, arguments, QDir::rootPath());
}

void SweepMonitor::stop(const QString& folder) {
  if (!stopWriter(folder)) launch(folder, {"stop", folder}, QDir::rootPath(), false);
}

}  // namespace credence::ui
