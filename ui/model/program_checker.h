#pragma once

#include <QObject>
#include <QTimer>
#include <memory>
#include <vector>

#include "ui/common/worker.h"
#include "ui/editor/problem.h"

namespace credence::ui {

/// What is known so far about a program with its data.
struct CheckResult {
  std::vector<Problem> problems{};
  Tone dataTone = Tone::Quiet;
  QString dataMessage{};
};

/// Checks a program off the window's thread: first its text, which is quick, then its data, which may not be.
class ProgramChecker : public QObject {
  Q_OBJECT

public:
  ProgramChecker();

  /// Supersedes any earlier request. `dataFile` is empty for none.
  void check(lang::Source source, QString dataFile);

signals:
  void checked(const CheckResult& result);

private:
  struct DataCache;

  void checkText();
  void fail(CheckResult result, const QString& message);

  lang::Source source_;
  QString dataFile_;
  std::shared_ptr<DataCache> cache_;
  QTimer pause_;
  Worker textWorker_;
  Worker dataWorker_;
};

}  // namespace credence::ui
