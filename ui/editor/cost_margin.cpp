#include "ui/editor/cost_margin.h"

#include <QHelpEvent>
#include <QPainter>
#include <QPlainTextEdit>
#include <QTextBlock>
#include <QToolTip>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {

CostMargin::CostMargin(QPlainTextEdit& editor) : editor_(editor) {
  setObjectName("costMargin");
  setAccessibleName(tr("Share of the gradient's time, by line"));
  setFixedWidth(fontMetrics().horizontalAdvance("100%") + 4 * gap);
  connect(&editor, &QPlainTextEdit::updateRequest, this, qOverload<>(&QWidget::update));
  hide();
}

void CostMargin::setCosts(const std::vector<Cost>& costs) {
  marks_.clear();
  for (const Cost& cost : costs) {
    const QTextBlock line = editor_.document()->findBlockByNumber(cost.line - 1);
    if (line.isValid()) marks_.emplace_back(QTextCursor(line), cost);
  }
  measuredText_ = editor_.toPlainText();
  setVisible(!marks_.empty());
  update();
}

std::vector<CostMargin::Cost> CostMargin::costs() const {
  std::vector<Cost> costs;
  for (const auto& [place, cost] : marks_)
    costs.push_back({place.blockNumber() + 1, cost.share, cost.toolTip});
  return costs;
}

bool CostMargin::isStale() const {
  return editor_.toPlainText() != measuredText_;
}

QRect CostMargin::areaOf(const QTextCursor& place) const {
  const QRect line = editor_.cursorRect(place);
  return {gap, mapFromGlobal(editor_.viewport()->mapToGlobal(line.topLeft())).y(), width() - gap,
          line.height()};
}

void CostMargin::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.setRenderHint(QPainter::Antialiasing);
  const bool stale = isStale();
  for (const auto& [place, cost] : marks_) {
    const QRectF area = areaOf(place).adjusted(0, 1, 0, -1);
    QColor colour = stale ? theme().faint : theme().accent;
    painter.setPen(Qt::NoPen);
    colour.setAlphaF(0.08F);
    painter.setBrush(colour);
    painter.drawRoundedRect(area, 3, 3);
    colour.setAlphaF(0.38F);
    painter.setBrush(colour);
    painter.drawRoundedRect(area.adjusted(0, 0, (cost.share - 1) * area.width(), 0), 3, 3);
    painter.setPen(stale ? theme().faint : cost.share < 0.05 ? theme().muted : theme().text);
    painter.drawText(area.adjusted(0, -1, -gap / 2.0, 1), Qt::AlignRight | Qt::AlignVCenter,
                     cost.share < 0.005 ? QString("<1%") : QString("%1%").arg(qRound(100 * cost.share)));
  }
}

bool CostMargin::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  for (const auto& [place, cost] : marks_) {
    if (areaOf(place).contains(help->pos()))
      text = cost.toolTip + (isStale() ? tr("\nMeasured before the last edit.") : QString());
  }
  QToolTip::showText(help->globalPos(), plainToolTip(text), this);
  return true;
}

}  // namespace credence::ui
