#pragma once

#include <QFrame>
#include <QTextCursor>

class QCheckBox;
class QLabel;
class QLineEdit;

namespace credence::ui {

class CodeEditor;

/// Finds and replaces literal text in an editor. Hidden until it is asked for.
class FindBar : public QFrame {
public:
  explicit FindBar(CodeEditor& editor);

  /// Starts from the editor's selection, if that is within a line.
  void present(bool withReplacement);
  /// Both go round the end of the text.
  void findNext();
  void findPrevious();

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  struct Match {
    int begin;
    int end;
  };

  void dismiss();
  void search();
  void selectFrom(int position);
  void select(const Match& match);
  void showCount();
  void replaceOne();
  void replaceAll();
  [[nodiscard]] QTextCursor rangeOf(const Match& match) const;
  /// The number of the match that is selected, from 0; -1 for none.
  [[nodiscard]] qsizetype selectedMatch() const;

  CodeEditor& editor_;
  QLineEdit* wanted_;
  QLineEdit* replacement_;
  QCheckBox* matchCase_;
  QCheckBox* wholeNames_;
  QLabel* count_;
  QWidget* replacing_;
  QList<Match> matches_;
};

}  // namespace credence::ui
