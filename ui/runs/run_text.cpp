#include "ui/runs/run_text.h"

#include <QDateTime>
#include <QLocale>
#include <array>

#include "ui/common/text.h"
#include "ui/trace/verdict_panel.h"

namespace credence::ui {
namespace {

using run::Status;

constexpr qsizetype longestNoteShown = 400;

/// With the device. Ends with a separator, or is empty for NUTS on the CPU.
QString methodOf(const run::RunInfo& run) {
  return (run.settings.isNuts() ? QString() : fromUtf8(run::nameOf(run.settings.method)) + " · ") +
         (run.settings.device == device::cpu ? QString() : fromUtf8(run.settings.device) + " · ");
}

QString percentOf(const run::RunInfo& run) {
  return QString("%1%").arg(static_cast<int>(100 * run.progress.fraction()));
}

QString shortStatusOf(const run::RunInfo& run) {
  if (run.status == Status::Running) return percentOf(run);
  if (run.status != Status::Finished) return stateOf(run);
  const QDateTime started = QDateTime::fromMSecsSinceEpoch(run.started);
  return QLocale().toString(started, started.date() == QDate::currentDate() ? "HH:mm" : "d MMM");
}

}  // namespace

std::pair<const char*, Tone> symbolOf(const std::optional<stats::Verdict>& verdict) {
  constexpr std::array names{"good", "note", "warning", "error"};
  if (!verdict) return {"note", Tone::Quiet};
  return {names.at(static_cast<std::size_t>(verdict->severity)), toneOf(verdict->severity)};
}

QString stateOf(const run::RunInfo& run) {
  const std::array states{run.progress.warmingUp() ? QObject::tr("Warming up") : QObject::tr("Sampling"),
                          QObject::tr("Finished"), QObject::tr("Stopped"), QObject::tr("Failed"),
                          QObject::tr("Interrupted")};
  return states.at(static_cast<std::size_t>(run.status));
}

QString timeLeft(double seconds) {
  return seconds < 0 ? QString() : QObject::tr("%1 left").arg(formatDuration(std::max(1.0, seconds)));
}

QString statusOf(const Judged<run::RunInfo>& run) {
  const bool isDoubtful =
      run.status == Status::Finished && run.verdict && run.verdict->severity >= stats::Severity::Warning;
  // A verdict says so itself.
  const QString prior =
      isDoubtful ? QString()
                 : (run.settings.priorOnly ? QObject::tr("Prior only · ") : QString()) + methodOf(run);
  if (run.status == Status::Finished) {
    const run::Seconds& seconds = run.progress.seconds;
    return prior +
           QObject::tr("Finished in %1")
               .arg(formatDuration(seconds.prepare + seconds.warmup + seconds.sampling)) +
           (isDoubtful ? " · " + fromUtf8(run.verdict->headline) : QString());
  }
  if (run.status != Status::Running) return prior + QObject::tr("%1 at %2").arg(stateOf(run), percentOf(run));
  QStringList parts{stateOf(run), percentOf(run), timeLeft(run.progress.secondsLeft)};
  parts.removeAll(QString());
  return prior + parts.join(" · ");
}

Item itemOf(const Judged<run::RunInfo>& run) {
  const QString folder = fromPath(run.folder);
  QStringList lines{fileNameOf(folder), statusOf(run)};
  if (run.progress.divergences() > 0) {
    lines << formatCount(run.progress.divergences(), QObject::tr("divergence"), QObject::tr("divergences"));
  }
  if (run.started > 0) {
    lines << QObject::tr("Started %1 with seed %2")
                 .arg(QLocale().toString(QDateTime::fromMSecsSinceEpoch(run.started), QLocale::ShortFormat))
                 .arg(run.settings.seed);
  }
  if (!run.error.empty()) lines << fromUtf8(run.error);
  if (!run.note.empty()) lines << fromUtf8(run.note).left(longestNoteShown);
  const auto [iconName, tone] = symbolOf(run);
  return {.key = folder,
          .title = fileNameOf(folder),
          .detail = (run.settings.priorOnly ? QObject::tr("prior · ") : QString()) + methodOf(run) +
                    shortStatusOf(run),
          .toolTip = lines.join('\n'),
          .iconName = iconName,
          .tone = tone};
}

}  // namespace credence::ui
