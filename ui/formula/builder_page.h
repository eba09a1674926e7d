#pragma once

#include <QTimer>

#include "ui/common/page.h"
#include "ui/common/worker.h"
#include "ui/formula/model_file.h"
#include "ui/formula/term_list.h"

class QPushButton;
class QVBoxLayout;

namespace credence::ui {

class Banner;
class CodeEditor;
class FormulaEditor;
class OutcomeForm;
class PriorPanel;
class RunBar;
class RunMonitor;
class TrialFitView;

/// Builds a model from a table's columns, and shows its program and its fit as it changes. Each sound model
/// is saved at once.
class BuilderPage : public Page {
public:
  BuilderPage(const QString& path, RunMonitor& monitor);
  ~BuilderPage() override;
  Q_DISABLE_COPY_MOVE(BuilderPage)

  [[nodiscard]] QStringList inputs() const override;
  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  bool event(QEvent* event) override;

private:
  void layOut();
  void connectParts();
  /// Takes up what has changed on disk.
  void catchUp();
  void readTable();
  void edit(const FormulaEdit& change);
  void followText();
  void suggestFamily();
  void rewrite(int delayMs);
  void write();
  void present(const std::shared_ptr<const formula::Model>& model);
  void save(const std::shared_ptr<const formula::Model>& model, bool replacesBindings);
  void handOver();
  void showMessages(const formula::Model& model);
  void followRun();
  void reopen();

  RunMonitor& monitor_;
  ModelFile file_;
  formula::Request request_;
  formula::Picks picks_;  ///< Of the last formula that could be read.
  formula::Picks suggestedFor_;
  std::map<formula::Names, formula::Request> earlier_;  ///< What was chosen for outcomes that have been left.
  std::shared_ptr<const TableFacts> table_;
  std::shared_ptr<const formula::Model> fitted_;
  bool isSound_ = false;  ///< The file holds the model of `request_`.
  bool wantsRun_ = false;
  QString startingRun_;
  RunBar* bar_;
  QPushButton* handOver_;
  QPushButton* run_;
  Banner* banner_;
  FormulaEditor* editor_;
  QVBoxLayout* messages_;
  OutcomeForm* outcome_;
  TermList* terms_;
  TrialFitView* trial_;
  PriorPanel* priors_;
  CodeEditor* program_;
  QWidget* body_;
  QTimer rest_;
  Worker reader_;
  Worker writer_;
};

/// A button for a table's page, which begins a model of `table()` and opens it.
QPushButton* makeNewModelButton(Page& page, std::function<run::BoundFile()> table);

}  // namespace credence::ui
