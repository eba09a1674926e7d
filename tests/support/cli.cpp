#include "tests/support/cli.h"

#include <QDeadlineTimer>
#include <QJsonDocument>
#include <QThread>

namespace credence::testing {

QJsonObject Outcome::json() const {
  return QJsonDocument::fromJson(output).object();
}

Outcome outcomeOf(QProcess& process) {
  process.waitForFinished(patienceMs);
  const bool exited = process.state() == QProcess::NotRunning && process.exitStatus() == QProcess::NormalExit;
  return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

Outcome runCli(const QStringList& arguments, const QString& directory) {
  QProcess process;
  process.setWorkingDirectory(directory);
  process.start(cliProgram, arguments);
  return outcomeOf(process);
}

bool waitUntil(const std::function<bool()>& condition) {
  for (const QDeadlineTimer deadline(patienceMs); !condition(); QThread::msleep(10)) {
    if (deadline.hasExpired()) return false;
  }
  return true;
}

}  // namespace credence::testing
