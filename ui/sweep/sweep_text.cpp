#include "ui/sweep/sweep_text.h"

#include <array>

#include "ui/common/text.h"
#include "ui/runs/run_text.h"

namespace credence::ui {

using sweep::Status;
using sweep::SweepInfo;

QString stateOf(const SweepInfo& sweep) {
  const std::array states{QObject::tr("Running"), QObject::tr("Finished"),    QObject::tr("Stopped"),
                          QObject::tr("Failed"),  QObject::tr("Interrupted"), QObject::tr("On the cluster")};
  return states.at(static_cast<std::size_t>(sweep.status));
}

QString progressOf(const SweepInfo& sweep) {
  QString all = formatCount(sweep.count, QObject::tr("trial"), QObject::tr("trials"));
  if (sweep.done + sweep.failed == sweep.count) return all;
  return QObject::tr("%1 of %2").arg(formatCount(sweep.done + sweep.failed), all);
}

QString statusOf(const Judged<SweepInfo>& sweep) {
  QStringList parts{stateOf(sweep), progressOf(sweep)};
  if (sweep.status == Status::Finished)
    parts[0] = QObject::tr("Finished in %1").arg(formatDuration(sweep.seconds));
  if (sweep.failed > 0) parts << QObject::tr("%1 failed").arg(formatCount(sweep.failed));
  if (sweep.status == Status::Running) parts << timeLeft(sweep.secondsLeft);
  if (sweep.status <= Status::Finished) parts << fromUtf8(sweep.note);
  if (sweep.verdict) parts << fromUtf8(sweep.verdict->headline);
  parts.removeAll(QString());
  return parts.join(" · ");
}

Item itemOf(const Judged<SweepInfo>& sweep) {
  const QString folder = fromPath(sweep.folder);
  auto symbol = symbolOf(sweep);
  if (sweep.status == Status::Finished && sweep.failed > 0 && symbol.second != Tone::Error)
    symbol = {"warning", Tone::Warning};
  QString detail = sweep.status == Status::Finished ? formatCount(sweep.done + sweep.failed) : stateOf(sweep);
  if (sweep.status == Status::Running) detail = QString("%1%").arg(static_cast<int>(100 * sweep.fraction()));
  return {
      .key = folder,
      .title = fileNameOf(folder),
      .detail = detail,
      .toolTip = QStringList{fileNameOf(folder), statusOf(sweep), fromUtf8(sweep.error)}.join('\n').trimmed(),
      .iconName = symbol.first,
      .tone = symbol.second};
}

}  // namespace credence::ui
