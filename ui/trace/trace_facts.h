#pragma once

#include <QList>
#include <QString>

#include "core/stats/verdict.h"

namespace credence::run {
struct RunInfo;
}

namespace credence::ui {

/// How a trace was made, as far as it or its run says.
struct TraceFacts {
  QList<std::pair<QString, QString>> settings{};
  QString program{};

  bool operator==(const TraceFacts&) const = default;
};

/// `run` may be null. Reads the run's program, and throws Error if it cannot.
TraceFacts readFacts(const trace::Trace& trace, const run::RunInfo* run);

/// E-BFMI, depth saturation and LOO, where the trace has them.
QList<std::pair<QString, QString>> describeChecks(const stats::Assessment& assessment);

/// What the setting or check of this name means; empty if it is plain or unknown.
QString explainFact(const QString& name);

/// "4 chains × 1,000 draws".
QString describeSize(const stats::Summary& summary);

}  // namespace credence::ui
