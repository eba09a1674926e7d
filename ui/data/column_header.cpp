#include "ui/data/column_header.h"

#include <QPainter>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/data_model.h"
#include "ui/data/data_text.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

constexpr int barsHeight = 26;
constexpr int padding = 11;

void paintBars(QPainter& painter, const QRectF& area, const array::ColumnProfile& profile) {
  constexpr double widestLevel = 22;
  if (profile.counts.empty()) return;
  const bool areLevels = !profile.levels.empty();
  const auto most = static_cast<double>(std::ranges::max(profile.counts));
  const double step = std::min(area.width() / static_cast<double>(profile.counts.size()),
                               areLevels ? widestLevel : area.width());
  const double space = step < 3 ? 0 : areLevels ? step / 4 : 1;
  double left = area.left();
  for (const std::size_t count : profile.counts) {
    const double height = count == 0 ? 0 : std::max(1.0, area.height() * static_cast<double>(count) / most);
    painter.fillRect(QRectF(left, area.bottom() - height, step - space, height), theme().accent);
    left += step;
  }
}

}  // namespace

ColumnHeader::ColumnHeader(const DataModel& rows) : QHeaderView(Qt::Horizontal), rows_(rows) {
  setSectionsClickable(true);
  setDefaultSectionSize(15 * fontMetrics().horizontalAdvance('0') + 2 * padding);
  setSortIndicatorClearable(true);
  setSortIndicator(-1, Qt::AscendingOrder);
}

void ColumnHeader::setCurrent(int column) {
  current_ = column;
  viewport()->update();
}

QSize ColumnHeader::sizeHint() const {
  if (rows_.view().profiles.empty()) return QHeaderView::sizeHint();
  return {length(), 2 * fontMetrics().height() + barsHeight + 3 * gap};
}

void ColumnHeader::paintSection(QPainter* painter, const QRect& rect, int column) const {
  constexpr int arrowSide = 11;
  const auto index = static_cast<std::size_t>(column);
  if (index >= rows_.view().profiles.size()) return QHeaderView::paintSection(painter, rect, column);
  const array::ColumnProfile& profile = rows_.view().profiles[index];
  painter->fillRect(rect, column == current_ ? theme().selection : theme().surface);
  painter->fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme().border);
  painter->fillRect(rect.right(), rect.top(), 1, rect.height(), theme().border);
  QRect line(rect.left() + padding, rect.top() + gap, rect.width() - 2 * padding, fontMetrics().height());
  const auto write = [&](const QString& text, const QColor& colour, int spared, Qt::Alignment side) {
    painter->setPen(colour);
    QRect written;
    painter->drawText(line, static_cast<int>(side),
                      painter->fontMetrics().elidedText(text, Qt::ElideRight, line.width() - spared),
                      &written);
    return written.width();
  };
  const bool isSorted = sortIndicatorSection() == column;
  if (isSorted) {
    icon(sortIndicatorOrder() == Qt::AscendingOrder ? "up" : "down", Tone::Note)
        .paint(painter, line.right() - arrowSide, line.center().y() - arrowSide / 2, arrowSide, arrowSide);
  }
  QFont lettering = font();
  lettering.setWeight(QFont::DemiBold);
  painter->setFont(lettering);
  write(rows_.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString(), theme().text,
        isSorted ? arrowSide + 4 : 0, Qt::AlignLeft);
  lettering.setWeight(QFont::Normal);
  lettering.setPointSizeF(0.9 * lettering.pointSizeF());
  painter->setFont(lettering);
  line.translate(0, line.height() + 1);
  const int taken = profile.missing == 0 ? 0
                                         : gap / 2 + write(tr("%1 missing").arg(formatCount(profile.missing)),
                                                           theme().warning, 0, Qt::AlignRight);
  write(nameOf(profile.type), theme().muted, taken, Qt::AlignLeft);
  paintBars(*painter, QRectF(line.left(), rect.bottom() - gap - barsHeight, line.width(), barsHeight),
            profile);
}

}  // namespace credence::ui
