#include "ui/runs/run_monitor.h"

#include <QDir>
#include <QFileInfo>
#include <QJsonObject>
#include <QStandardPaths>
#include <algorithm>
#include <chrono>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/run/folder/upkeep.h"
#include "ui/common/text.h"
#include "ui/sweep/sweep_monitor.h"

namespace credence::ui {
namespace {

using namespace std::chrono_literals;

constexpr auto scanInterval = 2s;

bool looksTheSame(const run::RunInfo& a, const run::RunInfo& b) {
  return a.status == b.status && a.started == b.started && a.progress.gradients() == b.progress.gradients() &&
         a.settings == b.settings && a.note == b.note;
}

}  // namespace

RunMonitor::RunMonitor() : sweeps_(new SweepMonitor(this)) {
  scanTimer_.setSingleShot(true);
  connect(&scanTimer_, &QTimer::timeout, this, &RunMonitor::scan);
}

QString RunMonitor::directoryFor(const QString& program) {
  return QFileInfo(program).dir().filePath("runs");
}

void RunMonitor::search(const QObject* owner, const QString& directory) {
  if (!directories_.contains(owner)) {
    connect(owner, &QObject::destroyed, this, [this, owner] { directories_.remove(owner); });
  }
  directories_[owner] = directory;
  scanTimer_.start(0);
}

bool RunMonitor::canStop(const QString& folder) const {
  const run::RunInfo* info = find(folder);
  return isStarting(folder) || (info != nullptr && info->status == run::Status::Running);
}

bool RunMonitor::canResume(const QString& folder) const {
  const run::RunInfo* info = find(folder);
  return info != nullptr && info->status != run::Status::Finished && !canStop(folder);
}

QString RunMonitor::start(const RunRequest& request) {
  const QFileInfo program(request.program);
  QString folder = fromPath(
      run::nextRunFolder(toPath(directoryFor(request.program)), toPath(program.completeBaseName()).string()));
  // Relative names keep messages short.
  const QDir directory = program.dir();
  QStringList arguments{"sample", "--json", "--output=" + directory.relativeFilePath(folder)};
  if (!request.data.isEmpty()) arguments << "--data=" + directory.relativeFilePath(request.data);
  if (!request.initialValues.isEmpty())
    arguments << "--init=" + directory.relativeFilePath(request.initialValues);
  for (const std::filesystem::path& included : request.includePaths)
    arguments << "--include-path=" + fromPath(included);
  for (const std::string& argument : run::toArguments(request.settings)) arguments << fromUtf8(argument);
  arguments.insert(1, program.fileName().startsWith('-') ? "./" + program.fileName() : program.fileName());
  launchAndKeep(folder, arguments, directory.path());
  return folder;
}

QString RunMonitor::repeat(const run::RunInfo& run, const run::Settings& settings) {
  const std::filesystem::path kept = run.folder / run::files::program;
  // Going by the original file, while it has the same text, lists the new run with that model's.
  const bool isUnchanged = isFile(run.programFile) && readText(run.programFile) == readText(kept);
  QString folder = fromPath(run::folderForRepeat(run));
  QStringList arguments;
  for (const std::string& argument :
       run::repeatArguments(run, isUnchanged ? run.programFile : kept, settings, toPath(folder)))
    arguments << fromUtf8(argument);
  launchAndKeep(folder, arguments << "--json", fromPath(run.folder.parent_path()));
  return folder;
}

void RunMonitor::resume(const QString& folder, std::optional<std::size_t> draws, const run::Goal& goal) {
  QStringList arguments{"resume", folder, "--json"};
  if (draws) arguments << "--draws" << QString::number(*draws);
  for (const std::string& argument : run::toArguments(goal)) arguments << fromUtf8(argument);
  launchAndKeep(folder, arguments, QFileInfo(folder).path());
}

void RunMonitor::launchAndKeep(const QString& folder, const QStringList& arguments,
                               const QString& directory) {
  launches_[folder] = {arguments, directory};
  launch(folder, arguments, directory);
}

void RunMonitor::resumeOnCpu(const QString& folder) {
  launch(folder, {"resume", folder, "--json", "--device", device::cpu}, QFileInfo(folder).path());
}

bool RunMonitor::canRetryOnCpu(const QJsonObject& details) {
  return details.contains("device_failure") && !details.contains("output");
}

void RunMonitor::retryOnCpu(const QString& folder) {
  auto [arguments, directory] = launches_.value(folder);
  if (const qsizetype flag = arguments.lastIndexOf("--device"); flag >= 0) arguments.remove(flag, 2);
  launch(folder, arguments << "--device" << device::cpu, directory);
}

QString RunMonitor::causeOf(const QString& message, const QJsonObject& details) {
  return details.contains("device_failure") ? details["error"].toString() : message;
}

void RunMonitor::stop(const QString& folder) {
  try {
    if (!isStarting(folder) || !stopWriter(folder)) run::requestStop(toPath(folder));
  } catch (const Error& error) {
    emit failed(folder, fromUtf8(error.what()));
  }
}

void RunMonitor::rename(const QString& folder, const QString& name) {
  const QString renamed = fromPath(run::renameRun(toPath(folder), name.toStdString()));
  if (renamed != folder) follow(folder, renamed);
}

void RunMonitor::moveToTrash(const QString& folder) {
  if (FolderLock::isHeld(toPath(folder)))
    throw Error(tr("%1 is being written. Stop it first.").arg(fileNameOf(folder)).toStdString());
  // Qt makes the trash, but not the folder that holds it.
  QDir().mkpath(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation));
  if (QFile file(folder); !file.moveToTrash()) {
    throw Error(tr("%1 cannot be moved to the trash, and is still where it was: %2")
                    .arg(fileNameOf(folder), file.errorString())
                    .toStdString());
  }
  follow(folder, {});
}

void RunMonitor::follow(const QString& from, const QString& to) {
  forget(from);
  // A reading that is under way may bring the old name back.
  notice(from);
  if (!to.isEmpty()) notice(to);
  emit moved(from, to);
  emit changed();
}

void RunMonitor::scan() {
  scanner_.start(
      [directories = directories_.values()](const std::stop_token& stop) {
        std::vector<run::RunInfo> found;
        for (const QString& directory : QSet(directories.begin(), directories.end())) {
          if (stop.stop_requested() || !QFileInfo(directory).isDir()) continue;
          std::ranges::move(run::listRuns(toPath(directory)), std::back_inserter(found));
        }
        return found;
      },
      [this](const std::vector<run::RunInfo>& found) { compareWithScan(found); },
      [this](const QString& /*message*/) { compareWithScan({}); });
}

/// A scan is slow and may be out of date by now, so it only says which runs to read again.
void RunMonitor::compareWithScan(const std::vector<run::RunInfo>& found) {
  QSet<QString> unchanged;
  for (const run::RunInfo& info : found) {
    const QString folder = fromPath(info.folder);
    const run::RunInfo* known = find(folder);
    if (known != nullptr && looksTheSame(*known, info)) {
      unchanged.insert(folder);
    } else {
      notice(folder);
    }
  }
  for (const run::RunInfo* info : all()) {
    if (!unchanged.contains(fromPath(info->folder))) notice(fromPath(info->folder));
  }
  if (!scanTimer_.isActive()) scanTimer_.start(scanInterval);
}

}  // namespace credence::ui
