#include "ui/trace/run_notes.h"

#include <QFile>

#include "ui/common/banner.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr qint64 mostPrintedBytes = 16384;
constexpr qsizetype longestHeadline = 400;

QString readLastLines(const QString& path) {
  QFile file(path);
  if (!file.open(QIODevice::ReadOnly)) return {};
  if (file.size() <= mostPrintedBytes) return QString::fromUtf8(file.read(mostPrintedBytes));
  file.seek(file.size() - mostPrintedBytes);
  const QString end = QString::fromUtf8(file.read(mostPrintedBytes));
  return "…\n" + end.mid(end.trimmed().indexOf('\n') + 1);
}

}  // namespace

RunNotes::RunNotes()
    : errors_(new Banner("errors")),
      warnings_(new Banner("warnings")),
      note_(new Banner("note")),
      printed_(new Banner("printed")) {
  QVBoxLayout* column = makeColumn(this);
  for (Banner* banner : {errors_, warnings_, note_, printed_}) column->addWidget(banner);
}

void RunNotes::showError(const QString& headline, const QString& message) {
  if (std::exchange(shownError_, message) != message) errors_->present(Tone::Error, headline, message);
}

void RunNotes::offer(const QString& text, const std::function<void()>& action) {
  errors_->addButton(text, [this, action] {
    clearError();
    action();
  });
}

void RunNotes::clearError() {
  shownError_.clear();
  errors_->hide();
}

void RunNotes::showWarnings(const QStringList& warnings) {
  if (warnings == shownWarnings_) return;
  // The counts in a warning change all through a run, and that makes it no new one.
  const bool isWanted = warnings_->isVisibleTo(this) || warnings.size() > shownWarnings_.size();
  shownWarnings_ = warnings;
  QStringList sentences;
  QStringList quotations;
  for (const QString& warning : warnings) {
    sentences << warning.section('\n', 0, 0);
    if (warning.contains('\n')) quotations << warning.section('\n', 1);
  }
  if (isWanted) warnings_->present(Tone::Warning, sentences.join('\n'), quotations.join('\n'));
  if (warnings.isEmpty()) warnings_->hide();
}

void RunNotes::showNote(const QString& note) {
  if (std::exchange(shownNote_, note) == note) return;
  if (note.isEmpty()) return note_->hide();
  // The detail scrolls, so a long note leaves room for the draws.
  const bool isShort = note.size() <= longestHeadline && note.count('\n') < 3;
  note_->present(Tone::Note, isShort ? note : tr("Your note"), isShort ? QString() : note);
}

void RunNotes::showPrinted(const QString& file) {
  const bool isDismissed = !shownPrinted_.isEmpty() && !printed_->isVisibleTo(this);
  if (isDismissed) return;
  reader_.start(
      [file](const std::stop_token& /*stop*/) { return readLastLines(file); },
      [this](const QString& text) {
        if (std::exchange(shownPrinted_, text) == text) return;
        printed_->present(Tone::Note, tr("The program printed this, which is kept in the run's output.txt."),
                          text);
      },
      [this](const QString& message) { showError(tr("What the program printed cannot be read."), message); });
}

}  // namespace credence::ui
