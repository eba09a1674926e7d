#pragma once

#include <QWidget>

#include "ui/common/worker.h"

namespace credence::ui {

class Banner;

/// The messages above a trace: an error, warnings, the user's note, and what the program printed. One that is
/// dismissed stays away.
class RunNotes : public QWidget {
public:
  RunNotes();

  void showError(const QString& headline, const QString& message);
  /// Adds a button to the error, which it dismisses.
  void offer(const QString& text, const std::function<void()>& action);
  void clearError();
  void showWarnings(const QStringList& warnings);
  void showNote(const QString& note);
  /// Shows the end of `file`, if there is one.
  void showPrinted(const QString& file);

private:
  Banner* errors_;
  Banner* warnings_;
  Banner* note_;
  Banner* printed_;
  QString shownError_;
  QStringList shownWarnings_;
  QString shownNote_;
  QString shownPrinted_;
  Worker reader_;
};

}  // namespace credence::ui
