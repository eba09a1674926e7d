#pragma once

#include <QWidget>

#include "ui/theme/theme.h"

class QLabel;

namespace credence::ui {

/// An icon and a sentence that say how something stands.
class StatusLine : public QWidget {
public:
  StatusLine(const char* name, bool wraps);

  void present(Tone tone, const QString& text);
  [[nodiscard]] QString text() const;

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Tone tone_ = Tone::Quiet;
  QLabel* label_;
};

}  // namespace credence::ui
