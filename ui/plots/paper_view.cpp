#include "ui/plots/paper_view.h"

#include <QPainter>
#include <algorithm>

#include "core/base/error.h"
#include "ui/common/widgets.h"

namespace credence::ui {

PaperView::PaperView() {
  setObjectName("paper");
  setAccessibleName(tr("The figure as it will be exported"));
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void PaperView::setPicture(Picture picture) {
  picture_ = std::move(picture);
  drawn_ = {};
  update();
}

void PaperView::paintEvent(QPaintEvent* /*event*/) {
  constexpr double mostZoom = 1.5;
  if (!picture_.sheet || picture_.sheet->figures.empty()) return;
  const QSizeF inches = picture_.size() / pixelsPerInch;
  const QRect room = rect().adjusted(margin, margin, -margin, -margin - fontMetrics().height());
  const double ratio = devicePixelRatioF();
  const double fitting =
      std::min({room.width() / inches.width(), room.height() / inches.height(), mostZoom * pixelsPerInch});
  const int dots = std::max(1, static_cast<int>(fitting * ratio));
  QString caption = tr("%1 × %2 mm, shown at %3%")
                        .arg(qRound(25.4 * inches.width()))
                        .arg(qRound(25.4 * inches.height()))
                        .arg(qRound(100 * fitting / pixelsPerInch));
  try {
    if (std::exchange(picture_.dotsPerInch, dots) != dots || drawn_.isNull()) drawn_ = toImage(picture_);
  } catch (const Error& error) {
    caption = QString::fromUtf8(error.what());
  }
  drawn_.setDevicePixelRatio(ratio);
  QRect page({}, drawn_.deviceIndependentSize().toSize());
  page.moveCenter(room.center());
  QPainter painter(this);
  painter.fillRect(rect(), theme().panel);
  painter.fillRect(page.adjusted(-1, -1, 1, 1), theme().outline);
  painter.drawImage(page.topLeft(), drawn_);
  painter.setPen(theme().muted);
  painter.drawText(QRect(0, page.bottom() + gap, width(), height()), Qt::AlignHCenter, caption);
}

}  // namespace credence::ui
