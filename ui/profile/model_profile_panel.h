#pragma once

#include <QFrame>
#include <memory>

#include "core/profile/model_profile.h"
#include "core/run/inputs.h"
#include "ui/common/worker.h"

class QLabel;
class QProgressBar;
class QPushButton;
class QTabWidget;

namespace credence::ui {

class Banner;
class CodeEditor;
class CostMargin;
class FileSaver;
class ResultTable;
class StatusLine;

/// Profiles the model in an editor. It shows the report below the editor, and each line's cost in its margin.
class ModelProfilePanel : public QFrame {
public:
  explicit ModelProfilePanel(CodeEditor& editor);

  /// For the page to put beside the editor.
  [[nodiscard]] QWidget* margin() const;
  /// The program's file must hold what the editor does.
  void start(run::InputFiles files, const std::string& device);

private:
  QLayout* makeHeading();
  void present(const std::shared_ptr<const profile::ModelProfile>& result);
  void goToLineOf(const QModelIndex& index);

  CodeEditor& editor_;
  CostMargin* margin_;
  QLabel* summary_;
  QProgressBar* progress_;
  QPushButton* export_;
  Banner* banner_;
  FileSaver* saver_;
  StatusLine* check_;
  QTabWidget* views_;
  ResultTable* lines_;
  ResultTable* ops_;
  ResultTable* loops_;
  QString measuredCode_;
  std::shared_ptr<const profile::ModelProfile> profile_;
  Worker worker_;
};

}  // namespace credence::ui
