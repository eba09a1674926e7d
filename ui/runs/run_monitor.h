#pragma once

#include "core/run/folder/run_info.h"
#include "ui/runs/folder_monitor.h"

namespace credence::ui {

class SweepMonitor;

struct RunRequest {
  QString program{};
  QString data{};           ///< Empty for none.
  QString initialValues{};  ///< Likewise.
  run::Settings settings{};
  std::vector<std::filesystem::path> includePaths{};
};

/// Finds, starts, stops and resumes runs.
class RunMonitor : public FolderMonitor<run::RunInfo> {
  Q_OBJECT

public:
  RunMonitor();

  /// Its counterpart for sweeps.
  [[nodiscard]] SweepMonitor& sweeps() const { return *sweeps_; }

  /// Where the window puts the runs of a program.
  static QString directoryFor(const QString& program);

  /// Keeps looking for runs in and below `directory` until `owner` is destroyed or names another.
  void search(const QObject* owner, const QString& directory);

  [[nodiscard]] bool canStop(const QString& folder) const;
  [[nodiscard]] bool canResume(const QString& folder) const;

  /// Returns the folder that the run will have if its program and data are accepted.
  QString start(const RunRequest& request);
  /// The same for a run's own program, data and initial values, beside it. Throws Error if they cannot be
  /// read.
  QString repeat(const run::RunInfo& run, const run::Settings& settings);
  /// With `draws`, goes on to that many per chain, and then to the goal if that is set.
  void resume(const QString& folder, std::optional<std::size_t> draws = {}, const run::Goal& goal = {});
  void resumeOnCpu(const QString& folder);
  /// Whether a command failed for its device's sake before it changed anything, by the details of `failed`.
  static bool canRetryOnCpu(const QJsonObject& details);
  /// The folder's last command again.
  void retryOnCpu(const QString& folder);
  /// A failure's message, without advice on devices that is meant for a terminal.
  static QString causeOf(const QString& message, const QJsonObject& details);
  void stop(const QString& folder);

  /// Both throw Error, and then the run is where it was.
  void rename(const QString& folder, const QString& name);
  void moveToTrash(const QString& folder);

signals:
  /// `to` is empty for the trash.
  void moved(const QString& from, const QString& to);
  /// A verdict's button has changed a setting of the program's.
  void raised(const QString& program, credence::stats::Remedy remedy,
              const credence::run::Settings& settings);

private:
  struct Launch {
    QStringList arguments;
    QString directory;
  };

  void launchAndKeep(const QString& folder, const QStringList& arguments, const QString& directory);
  void follow(const QString& from, const QString& to);
  void scan();
  void compareWithScan(const std::vector<run::RunInfo>& found);

  SweepMonitor* sweeps_;
  QHash<const QObject*, QString> directories_;
  QHash<QString, Launch> launches_;
  QTimer scanTimer_;
  Worker scanner_;
};

}  // namespace credence::ui
