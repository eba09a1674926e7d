#include "ui/common/status_line.h"

#include <QPainter>

#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {

StatusLine::StatusLine(const char* name, bool wraps)
    : label_(wraps ? makeParagraph({}, "") : new ElidedLabel) {
  setObjectName(name);
  if (wraps) {
    // A long path in a message must not widen the panel.
    label_->setMinimumWidth(1);
    label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  }
  QHBoxLayout* row = makeRow(this);
  row->setContentsMargins(iconSide + gap - 2, 0, 0, 0);
  row->addWidget(label_);
}

void StatusLine::present(Tone tone, const QString& text) {
  tone_ = tone;
  label_->setText(text);
  update();
}

QString StatusLine::text() const {
  return label_->text();
}

void StatusLine::paintEvent(QPaintEvent* /*event*/) {
  if (text().isEmpty()) return;
  QPainter painter(this);
  const int firstLine = label_->wordWrap() ? fontMetrics().height() : height();
  iconOf(tone_).paint(&painter, 0, (firstLine - iconSide) / 2, iconSide, iconSide);
}

}  // namespace credence::ui
