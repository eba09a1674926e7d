#pragma once

#include "core/sweep/folder/sweep_info.h"
#include "ui/runs/folder_monitor.h"

namespace credence::ui {

/// Starts, stops and resumes sweeps.
class SweepMonitor : public FolderMonitor<sweep::SweepInfo> {
public:
  explicit SweepMonitor(QObject* parent);

  /// Where the window puts the sweeps of a spec.
  static QString directoryFor(const QString& spec);

  /// Follows a sweep from now on, for as long as it exists.
  void watch(const QString& folder);
  [[nodiscard]] bool canStop(const QString& folder) const;
  [[nodiscard]] bool canResume(const QString& folder) const;
  [[nodiscard]] bool canRetry(const QString& folder) const;

  /// `options` are those of `sweep run`. Returns the folder that the sweep will have if its spec is accepted.
  QString start(const QString& spec, const QStringList& options);
  /// The same for `calibrate`, whose sweep goes with those beside `program`.
  QString calibrate(const QString& program, const QStringList& arguments);
  void resume(const QString& folder, bool retriesFailures);
  void stop(const QString& folder);
};

}  // namespace credence::ui
