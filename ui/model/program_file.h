#pragma once

#include <QObject>
#include <QTimer>

class QWidget;

namespace credence::ui {

class Banner;
class CodeEditor;

/// Asks where to save a file, and adds the suffix to a name that has none. Empty if the user cancels.
QString askForFileName(QWidget* parent, const QString& caption, const QString& suggestion,
                       const QString& kind, const QString& suffix);
QString askForProgramName(QWidget* parent, const QString& caption, const QString& suggestion);

/// Ties an editor to a file so that no edit is lost, whether made here or by another program. Unsaved edits
/// are kept as a draft, which comes back after a crash.
class ProgramFile : public QObject {
public:
  ProgramFile(QString path, CodeEditor& editor, Banner& banner);

  /// False, with the reason on the banner, if the editor's text is not on disk afterwards.
  bool save();
  bool saveCopy(const QString& path);
  void discardEdits();
  /// Takes up a change that another program made, or asks if there are edits here too.
  void compareWithDisk();

private:
  void load();
  void adopt(const QString& text);
  bool overwrite();
  void markSaved();
  void keepDraft();
  void askAboutConflict(const QString& theirs);
  [[nodiscard]] bool isModified() const;

  QString path_;
  CodeEditor& editor_;
  Banner& banner_;
  QString saved_;  ///< The text on disk that the edits started from.
  QTimer draftTimer_;
};

}  // namespace credence::ui
