#include "ui/array/value_table.h"

#include <QApplication>
#include <QClipboard>
#include <QGridLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <QTableView>
#include <QWheelEvent>
#include <algorithm>

#include "core/array/box.h"
#include "core/formats/tables/csv/csv_text.h"
#include "ui/array/value_model.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostBarSteps = std::size_t{1} << 30U;

std::size_t stepped(std::size_t position, std::ptrdiff_t steps, std::size_t last) {
  const auto distance = static_cast<std::size_t>(std::abs(steps));
  return steps < 0 ? position - std::min(position, distance) : std::min(position + distance, last);
}

int widestValue(const array::DatasetInfo& info) {
  if (info.isText) return 24;
  if (array::isComplex(info.dtype)) return static_cast<int>(array::byteSize(info.dtype)) * 5 / 2 + 4;
  return array::isFloating(info.dtype) ? 14
                                       : std::max(7, static_cast<int>(array::byteSize(info.dtype)) * 5 / 2);
}

}  // namespace

std::size_t ValueTable::Track::stride() const {
  return last() / mostBarSteps + 1;
}

void ValueTable::Track::move(std::ptrdiff_t steps) {
  first = stepped(first, steps, last());
}

void ValueTable::Track::reveal(std::size_t position) {
  first = std::clamp(first, position - std::min(position, inSight - 1), position);
}

void ValueTable::Track::updateBar() {
  first = std::min(first, last());
  const QSignalBlocker quiet(bar);
  bar->setRange(0, static_cast<int>(array::divideRoundingUp(last(), stride())));
  bar->setPageStep(static_cast<int>(array::divideRoundingUp(inSight, stride())));
  bar->setValue(static_cast<int>(array::divideRoundingUp(first, stride())));
  bar->setVisible(last() > 0);
}

ValueTable::ValueTable()
    : model_(new ValueModel(this)),
      view_(makeTable(model_, "values")),
      down_{new QScrollBar(Qt::Vertical)},
      across_{new QScrollBar(Qt::Horizontal)} {
  view_->setAccessibleName(tr("Values"));
  view_->setSelectionBehavior(QAbstractItemView::SelectItems);
  view_->setSelectionMode(QAbstractItemView::ContiguousSelection);
  view_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  view_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  view_->setAutoScroll(false);
  view_->setCornerButtonEnabled(false);
  view_->setStyleSheet(
      "QHeaderView::section:vertical { border: none; padding: 0 8px; font-weight: 400; }"
      "QTableCornerButton::section { background: transparent; border: none; }");
  view_->verticalHeader()->show();
  view_->verticalHeader()->setHighlightSections(false);
  for (QHeaderView* header : {view_->verticalHeader(), view_->horizontalHeader()})
    header->setSectionResizeMode(QHeaderView::Fixed);
  view_->installEventFilter(this);
  view_->viewport()->installEventFilter(this);

  down_.bar->setObjectName("rows");
  across_.bar->setObjectName("columns");
  for (Track* track : {&down_, &across_}) {
    QSizePolicy policy = track->bar->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    track->bar->setSizePolicy(policy);
    connect(track->bar, &QScrollBar::valueChanged, this, [this, track](int value) {
      track->first = static_cast<std::size_t>(value) * track->stride();
      view_->clearSelection();
      refresh();
    });
  }
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(gap, 0, 0, 0);
  grid->setSpacing(0);
  grid->addWidget(view_, 0, 0);
  grid->addWidget(down_.bar, 0, 1);
  grid->addWidget(across_.bar, 1, 0);
}

void ValueTable::setDataset(const array::DatasetPtr& dataset) {
  model_->setDataset(dataset);
  if (!dataset) return;
  if (down_.size != model_->allRows() || across_.size != model_->allColumns())
    down_.first = across_.first = 0;
  down_.size = model_->allRows();
  across_.size = model_->allColumns();
  const int digit = fontMetrics().horizontalAdvance('0');
  view_->horizontalHeader()->setDefaultSectionSize(widestValue(dataset->info()) * digit + gap);
  const auto longestLabel = down_.size > 0 ? static_cast<int>(model_->rowLabel(down_.size - 1).size()) : 0;
  view_->verticalHeader()->setFixedWidth(longestLabel * digit + 3 * gap);
  refresh();
}

void ValueTable::refresh() {
  const QSize room = view_->viewport()->size();
  down_.inSight =
      static_cast<std::size_t>(std::max(1, room.height() / view_->verticalHeader()->defaultSectionSize()));
  across_.inSight =
      static_cast<std::size_t>(std::max(1, room.width() / view_->horizontalHeader()->defaultSectionSize()));
  down_.updateBar();
  across_.updateBar();
  // One more of each shows in part.
  model_->setWindow({down_.first, down_.inSight + 1}, {across_.first, across_.inSight + 1});
}

void ValueTable::goTo(std::size_t row, std::size_t column) {
  down_.reveal(row);
  across_.reveal(column);
  refresh();
  view_->selectionModel()->setCurrentIndex(
      model_->index(static_cast<int>(row - down_.first), static_cast<int>(column - across_.first)),
      QItemSelectionModel::ClearAndSelect);
}

bool ValueTable::eventFilter(QObject* watched, QEvent* event) {
  if (watched == view_ && event->type() == QEvent::KeyPress) return pressKey(*static_cast<QKeyEvent*>(event));
  // Queued, since the view is in the middle of laying itself out.
  if (watched != view_ && event->type() == QEvent::Resize)
    QMetaObject::invokeMethod(
        this, [this] { refresh(); }, Qt::QueuedConnection);
  if (event->type() != QEvent::Wheel) return false;
  turnWheel(*static_cast<QWheelEvent*>(event));
  return true;
}

void ValueTable::turnWheel(const QWheelEvent& event) {
  const QPoint turn =
      event.modifiers().testFlag(Qt::ShiftModifier) ? event.angleDelta().transposed() : event.angleDelta();
  const auto apply = [](Track& track, int angle) {
    track.wheelRest -= angle;
    track.move(track.wheelRest / QWheelEvent::DefaultDeltasPerStep);
    track.wheelRest %= QWheelEvent::DefaultDeltasPerStep;
  };
  apply(down_, turn.y() * QApplication::wheelScrollLines());
  apply(across_, turn.x());
  view_->clearSelection();
  refresh();
}

bool ValueTable::pressKey(const QKeyEvent& event) {
  if (event.matches(QKeySequence::Copy)) {
    copySelection();
    return true;
  }
  // With Shift, the view extends the selection within what is in sight.
  if (model_->rows().count == 0 || event.modifiers().testFlag(Qt::ShiftModifier)) return false;
  const QModelIndex current = view_->currentIndex();
  std::size_t row = down_.first + static_cast<std::size_t>(std::max(current.row(), 0));
  std::size_t column = across_.first + static_cast<std::size_t>(std::max(current.column(), 0));
  const auto page = static_cast<std::ptrdiff_t>(down_.inSight);
  const bool wholeWay = event.modifiers().testFlag(Qt::ControlModifier) || across_.size == 1;
  switch (event.key()) {
    case Qt::Key_Up:
      row = stepped(row, -1, down_.size - 1);
      break;
    case Qt::Key_Down:
      row = stepped(row, 1, down_.size - 1);
      break;
    case Qt::Key_PageUp:
      row = stepped(row, -page, down_.size - 1);
      break;
    case Qt::Key_PageDown:
      row = stepped(row, page, down_.size - 1);
      break;
    case Qt::Key_Left:
      column = stepped(column, -1, across_.size - 1);
      break;
    case Qt::Key_Right:
      column = stepped(column, 1, across_.size - 1);
      break;
    case Qt::Key_Home:
      row = wholeWay ? 0 : row;
      column = 0;
      break;
    case Qt::Key_End:
      row = wholeWay ? down_.size - 1 : row;
      column = across_.size - 1;
      break;
    default:
      return false;
  }
  goTo(row, column);
  return true;
}

void ValueTable::copySelection() const {
  QModelIndexList cells = view_->selectionModel()->selectedIndexes();
  std::sort(cells.begin(), cells.end());
  QString text;
  for (qsizetype i = 0; i < cells.size(); ++i) {
    if (i > 0) text += cells[i].row() == cells[i - 1].row() ? '\t' : '\n';
    const QString cell = cells[i].data(ValueModel::exactRole).toString();
    // Text is guarded, since it is likely to be pasted into a spreadsheet.
    text += model_->holdsText() ? fromUtf8(formats::csvText(cell.toStdString())) : cell;
  }
  if (!cells.isEmpty()) QApplication::clipboard()->setText(text);
}

}  // namespace credence::ui
