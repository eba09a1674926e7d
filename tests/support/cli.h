#pragma once

#include <QJsonObject>
#include <QProcess>
#include <functional>

namespace credence::testing {

inline constexpr const char* cliProgram = CREDENCE_BIN_DIR "/credence-cli";
/// Only a failing test waits this long.
inline constexpr int patienceMs = 120'000;

struct Outcome {
  int status = -1;  ///< Also -1 if it was killed or has not ended.
  QByteArray output;
  QByteArray errors;

  /// Empty unless the whole output is one object.
  [[nodiscard]] QJsonObject json() const;
};

Outcome outcomeOf(QProcess& process);
Outcome runCli(const QStringList& arguments, const QString& directory = {});

/// True once `condition` holds; false when patience runs out.
bool waitUntil(const std::function<bool()>& condition);

}  // namespace credence::testing
