#pragma once

#include <QFrame>
#include <QTimer>
#include <string>
#include <vector>

#include "core/analysis/derived.h"

namespace credence::ui {

class CodeEditor;
class StatusLine;

/// Edits a trace's derived quantities, one to a line. A run keeps them in its folder; for any other trace,
/// and a run that is read-only, the window remembers them.
class DerivedPanel : public QFrame {
  Q_OBJECT

public:
  DerivedPanel(QString path, bool isRun);
  ~DerivedPanel() override;
  Q_DISABLE_COPY_MOVE(DerivedPanel)

  /// Takes up what is kept, which a command may have changed.
  void reload();
  /// Shows the panel, with the cursor on an empty line.
  void startAdding();
  /// Adds those whose names are not defined yet.
  void add(const std::vector<std::string>& definitions);
  /// Ignored if the text has changed since.
  void showOutcomes(const std::vector<std::string>& definitions,
                    const std::vector<analysis::Derivation>& outcomes);

signals:
  void changed(const std::vector<std::string>& definitions);

private:
  [[nodiscard]] std::vector<std::string> lines() const;
  [[nodiscard]] bool isKeptWithRun() const;
  void keep();
  void showStatus();

  QString path_;
  bool isRun_;
  std::vector<std::string> kept_;
  QString failure_;  ///< Why they cannot be read or kept.
  QString problem_;
  bool isError_ = false;
  CodeEditor* editor_;
  StatusLine* status_;
  QTimer typingPause_;
};

}  // namespace credence::ui
