#pragma once

#include <QWidget>
#include <functional>

#include "ui/theme/theme.h"

class QHBoxLayout;
class QLabel;
class QPlainTextEdit;
class QTimer;

namespace credence::ui {

/// A message shown in place, with buttons for what can be done about it. Hidden until there is one.
class Banner : public QWidget {
public:
  explicit Banner(const char* name);

  /// Replaces the message and its buttons. `detail` is set in the code font, so that a caret lines up.
  void present(Tone tone, const QString& message, const QString& detail = {});
  /// The button also dismisses the banner.
  void addButton(const QString& text, std::function<void()> action);
  /// Unless another message has come by then.
  void hideAfter(int milliseconds);
  [[nodiscard]] QString text() const;

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Tone tone_ = Tone::Note;
  QLabel* message_;
  QPlainTextEdit* detail_;
  QHBoxLayout* buttons_;
  QTimer* expiry_;
};

}  // namespace credence::ui
