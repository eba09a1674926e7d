#pragma once

#include <QObject>
#include <string>

class QKeyEvent;
class QLabel;
class QPlainTextEdit;
class QTreeWidget;

namespace credence::ui {

/// Offers names while a word is typed, and shows the signatures of the call that the cursor is in. Both float
/// over the editor, which keeps the keyboard.
class Assistant : public QObject {
public:
  explicit Assistant(QPlainTextEdit* editor);

  /// Whether the key was meant for the assistant, and so not for the editor.
  bool takes(const QKeyEvent& key);
  /// After the editor has dealt with a key.
  void follow(const QKeyEvent& key);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  [[nodiscard]] std::string textBeforeCursor() const;
  void offerNames(std::size_t fewestTyped);
  void showSignatures();
  void accept();
  void dismiss();
  /// Beside the cursor's line, on the wanted side if there is room, and `columns` to the left of the cursor.
  void place(QWidget& overlay, bool above, int columns) const;

  QPlainTextEdit* editor_;
  QTreeWidget* names_;
  QLabel* signatures_;
  int typed_ = 0;
};

}  // namespace credence::ui
