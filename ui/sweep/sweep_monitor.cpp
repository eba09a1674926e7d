#include "ui/sweep/sweep_monitor.h"

#include <QDir>
#include <QFileInfo>
#include <algorithm>

#include "core/run/run_info.h"
#include "ui/common/text.h"
#include "ui/runs/detached_process.h"

namespace credence::ui {
namespace {

using sweep::Status;
using sweep::SweepInfo;

constexpr int busyIntervalMs = 150;
constexpr int idleIntervalMs = 2000;

std::optional<SweepInfo> readIfPresent(const std::filesystem::path& folder) {
  if (!sweep::isSweepFolder(folder)) return {};
  try {
    return sweep::readSweep(folder);
  } catch (const Error& error) {
    return SweepInfo{.folder = folder, .status = Status::Failed, .error = error.what()};
  }
}

std::pair<const char*, Tone> symbolOf(const SweepInfo& sweep) {
  switch (sweep.status) {
    case Status::Running:
      return {"running", Tone::Note};
    case Status::Detached:
      return {"running", Tone::Quiet};
    case Status::Stopped:
      return {"paused", Tone::Quiet};
    case Status::Interrupted:
      return {"paused", Tone::Warning};
    case Status::Failed:
      return {"error", Tone::Error};
    case Status::Finished:
      break;
  }
  if (sweep.failed > 0) return {"warning", Tone::Warning};
  return {"good", Tone::Good};
}

}  // namespace

SweepMonitor::SweepMonitor(QObject* parent) : QObject(parent) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &SweepMonitor::poll);
}

QString SweepMonitor::directoryFor(const QString& spec) {
  return QFileInfo(spec).dir().filePath("sweeps");
}

void SweepMonitor::watch(const QString& folder) {
  if (watched_.contains(folder)) return;
  watched_.insert(folder);
  timer_.start(0);
}

const SweepInfo* SweepMonitor::find(const QString& folder) const {
  const auto found = sweeps_.find(folder);
  return found == sweeps_.end() ? nullptr : &found->second;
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
  launch(folder, QStringList{"sweep", "run", spec, "--output=" + folder} + options, true);
  return folder;
}

void SweepMonitor::resume(const QString& folder, bool retriesFailures) {
  QStringList arguments{"sweep", "resume", folder};
  if (retriesFailures) arguments << "--retry-failed";
  launch(folder, arguments, true);
}

void SweepMonitor::stop(const QString& folder) {
  if (schedulers_.contains(folder)) {
    schedulers_[folder]->stop();
  } else {
    launch(folder, {"stop", folder}, false);
  }
}

void SweepMonitor::launch(const QString& folder, const QStringList& arguments, bool isScheduler) {
  DetachedProcess* process = DetachedProcess::start(arguments, QDir::rootPath());
  if (isScheduler) {
    schedulers_[folder] = process;
    starting_.insert(folder);
  }
  connect(process, &DetachedProcess::ended, this,
          [this, folder, process](DetachedProcess::Outcome outcome, const QString& message) {
            if (schedulers_.value(folder) == process) schedulers_.remove(folder);
            if (outcome == DetachedProcess::Outcome::Failed) emit failed(folder, message);
            timer_.start(0);
          });
  watched_.insert(folder);
  timer_.start(0);
  emit changed();
}

void SweepMonitor::poll() {
  isStale_ = poller_.isBusy();
  if (isStale_) return;
  QSet<QString> ended = starting_;
  ended.removeIf([this](const QString& folder) { return schedulers_.contains(folder); });
  poller_.start(
      [folders = watched_](const std::stop_token& /*stop*/) {
        Readings readings;
        for (const QString& folder : folders) readings.emplace_back(folder, readIfPresent(toPath(folder)));
        return readings;
      },
      [this, ended](Readings readings) { accept(std::move(readings), ended); },
      [this](const QString& /*message*/) { accept({}, {}); });
}

void SweepMonitor::accept(Readings readings, const QSet<QString>& ended) {
  for (auto& [folder, sweep] : readings) {
    if (ended.contains(folder) || (sweep && sweep->status == Status::Running)) starting_.remove(folder);
    if (sweep) {
      sweeps_.insert_or_assign(folder, std::move(*sweep));
      continue;
    }
    sweeps_.erase(folder);
    if (!isStarting(folder)) watched_.remove(folder);
  }
  const bool isBusy = isStale_ || !starting_.isEmpty() || std::ranges::any_of(sweeps_, [](const auto& known) {
                        return known.second.status == Status::Running;
                      });
  if (!timer_.isActive()) timer_.start(isBusy ? busyIntervalMs : idleIntervalMs);
  emit changed();
}

QString stateOf(const SweepInfo& sweep) {
  const std::array states{QObject::tr("Running"), QObject::tr("Finished"),    QObject::tr("Stopped"),
                          QObject::tr("Failed"),  QObject::tr("Interrupted"), QObject::tr("On the cluster")};
  return states.at(static_cast<std::size_t>(sweep.status));
}

QString timeLeftOf(const SweepInfo& sweep) {
  if (sweep.secondsLeft < 0) return {};
  return QObject::tr("%1 left").arg(formatDuration(std::max(1.0, sweep.secondsLeft)));
}

QString progressOf(const SweepInfo& sweep) {
  QString all = formatCount(sweep.count, QObject::tr("trial"), QObject::tr("trials"));
  if (sweep.done + sweep.failed == sweep.count) return all;
  return QObject::tr("%1 of %2").arg(formatCount(sweep.done + sweep.failed), all);
}

QString statusOf(const SweepInfo& sweep) {
  QStringList parts{stateOf(sweep), progressOf(sweep)};
  if (sweep.status == Status::Finished)
    parts[0] = QObject::tr("Finished in %1").arg(formatDuration(sweep.seconds));
  if (sweep.failed > 0) parts << QObject::tr("%1 failed").arg(formatCount(sweep.failed));
  if (sweep.status == Status::Running) parts << timeLeftOf(sweep) << fromUtf8(sweep.note);
  parts.removeAll(QString());
  return parts.join(" · ");
}

Item itemOf(const SweepInfo& sweep) {
  const QString folder = fromPath(sweep.folder);
  const auto [iconName, tone] = symbolOf(sweep);
  QString detail = sweep.status == Status::Finished ? formatCount(sweep.count) : stateOf(sweep);
  if (sweep.status == Status::Running) detail = QString("%1%").arg(static_cast<int>(100 * sweep.fraction()));
  return {
      .key = folder,
      .title = fileNameOf(folder),
      .detail = detail,
      .toolTip = QStringList{fileNameOf(folder), statusOf(sweep), fromUtf8(sweep.error)}.join('\n').trimmed(),
      .iconName = iconName,
      .tone = tone};
}

}  // namespace credence::ui
