#include "ui/plots/plot_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollArea>
#include <algorithm>
#include <cmath>

namespace credence::ui {
namespace {

constexpr double zoomStep = 1.25;

bool looksTheSame(const Figure& one, const Figure& other) {
  const auto key = [](const Figure& f) {
    return std::tie(f.title, f.x.label, f.y.label, f.x.isLog, f.y.isLog);
  };
  return key(one) == key(other);
}

Extent moved(Extent extent, double by) {
  return {extent.lower + by, extent.upper + by};
}

Extent scaled(Extent extent, double centre, double factor) {
  return {centre + (extent.lower - centre) * factor, centre + (extent.upper - centre) * factor};
}

Extent between(const Scale& scale, double one, double other) {
  return {std::min(scale.place(one), scale.place(other)), std::max(scale.place(one), scale.place(other))};
}

View dragged(const Frame& frame, QPointF from, QPointF to) {
  return {moved(frame.view.x, frame.x.place(from.x()) - frame.x.place(to.x())),
          moved(frame.view.y, frame.y.place(from.y()) - frame.y.place(to.y())), frame.view.colours};
}

}  // namespace

PlotView::PlotView() : sheet_(std::make_shared<const Sheet>()), look_(theme()) {
  setObjectName("plots");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setAccessibleDescription(tr("Plus and minus zoom, the arrows pan, and 0 shows everything."));
}

void PlotView::setSheet(std::shared_ptr<const Sheet> sheet) {
  std::vector<Cell> cells;
  QStringList titles;
  for (const Figure& figure : sheet->figures) {
    const std::size_t i = cells.size();
    const View home = fit(figure);
    Cell& cell = cells.emplace_back(Cell{home, home});
    if (i < cells_.size() && sheet->name == sheet_->name && looksTheSame(figure, sheet_->figures[i])) {
      if (cells_[i].view.x != cells_[i].home.x) cell.view.x = cells_[i].view.x;
      if (cells_[i].view.y != cells_[i].home.y) cell.view.y = cells_[i].view.y;
    }
    if (!titles.contains(figure.title)) titles << figure.title;
  }
  if (cells.size() != cells_.size()) {
    current_ = 0;
    drag_.reset();
  }
  cells_ = std::move(cells);
  sheet_ = std::move(sheet);
  hover_.reset();
  setAccessibleName(tr("Plots: %1").arg(titles.join(", ")));
  setMinimumHeight(static_cast<int>(sheet_->rows()) * sheet_->rowHeight);
  layOut();
  emit zoomChanged();
}

void PlotView::setView(std::size_t figure, const View& view) {
  if (!view.x.isDrawable() || !view.y.isDrawable()) return;
  const Figure& source = sheet_->figures.at(figure);
  const View before = cells_[figure].view;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    View next = cells_[i].view;
    const Figure& target = sheet_->figures[i];
    for (const auto& [link, extent] : {std::pair(target.x.link, &next.x), {target.y.link, &next.y}}) {
      if (link > 0 && link == source.x.link && view.x != before.x) *extent = view.x;
      if (link > 0 && link == source.y.link && view.y != before.y) *extent = view.y;
    }
    if (i == figure) next = view;
    if (std::exchange(cells_[i].view, next) == next) continue;
    cells_[i].drawn = {};
    update(layout_->cell(i).toAlignedRect());
  }
  setHover(std::nullopt);
  emit zoomChanged();
}

bool PlotView::isZoomed() const {
  return std::ranges::any_of(cells_, [](const Cell& cell) { return cell.view != cell.home; });
}

void PlotView::resetZoom() {
  for (Cell& cell : cells_) {
    if (cell.view != cell.home) cell = {cell.home, cell.home};
  }
  hover_.reset();
  update();
  emit zoomChanged();
}

std::optional<std::size_t> PlotView::figureAt(QPointF point) const {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (layout_->cell(i).contains(point) && !sheet_->figures[i].isEmpty()) return i;
  }
  return std::nullopt;
}

Frame PlotView::frameOf(std::size_t figure) const {
  return layout_->frame(look_, sheet_->figures.at(figure), figure, cells_[figure].view);
}

Picture PlotView::picture(std::optional<std::size_t> figure) const {
  Picture result{.sheet = sheet_};
  if (figure) {
    const Figure& one = sheet_->figures.at(*figure);
    result.sheet = std::make_shared<const Sheet>(
        Sheet{.name = sheet_->name + ' ' + one.title, .figures = {one}, .rowHeight = sheet_->rowHeight});
    result.views = {cells_[*figure].view};
  } else {
    for (const Cell& cell : cells_) result.views.push_back(cell.view);
  }
  return result;
}

void PlotView::layOut() {
  std::vector<View> homes;
  for (Cell& cell : cells_) {
    homes.push_back(cell.home);
    cell.drawn = {};
  }
  // A row or two of many small plots would look stretched in a tall window.
  const int tallest = cells_.size() > 1 ? 3 * minimumHeight() : height();
  layout_.emplace(look_, *sheet_, homes, QRectF(8, 0, width() - 12, std::min(height(), tallest)));
  update();
}

void PlotView::drawCell(std::size_t figure) {
  const QRectF& area = layout_->cell(figure);
  const double ratio = devicePixelRatioF();
  QImage& image = cells_[figure].drawn;
  image = QImage((area.size() * ratio).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  image.setDevicePixelRatio(ratio);
  image.fill(look_.colours.surface);
  QPainter painter(&image);
  painter.translate(-QPointF((area.topLeft() * ratio).toPoint()) / ratio);
  drawFigure(*makeCanvas(painter, Medium::Screen, ratio), look_, sheet_->figures[figure], frameOf(figure),
             area);
}

void PlotView::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(event->rect(), look_.colours.surface);
  const QRectF inSight = visibleRegion().boundingRect() | event->rect();
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const QRectF& area = layout_->cell(i);
    QImage& drawn = cells_[i].drawn;
    if (!area.intersects(inSight)) drawn = {};
    if (!event->region().intersects(area.toAlignedRect())) continue;
    if (drawn.isNull() || drawn.devicePixelRatio() != devicePixelRatioF()) drawCell(i);
    painter.drawImage(area.topLeft(), drawn);
  }
  if (drag_ && drag_->isBox) {
    painter.setPen(QPen(look_.colours.accent, 0));
    painter.setBrush(washOf(look_.colours.accent));
    painter.drawRect(QRectF(drag_->start, drag_->end).normalized() & drag_->frame.area);
  }
  if (showsCurrent_ && hasFocus() && cells_.size() > 1) {
    painter.setPen(QPen(look_.colours.accent, 1));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(layout_->cell(current_).adjusted(1, 1, -2, -2));
  }
  if (hover_) drawHover(painter);
}

void PlotView::drawHover(QPainter& painter) const {
  constexpr double padding = 7;
  constexpr double lineHeight = 15;
  constexpr double offset = 12;
  const QRectF room = visibleRegion().boundingRect();
  QStringList lines;
  double widest = 0;
  for (const QString& line : hover_->lines.mid(0, 16)) {
    lines << shortened(line, look_.small, std::min(420.0, room.width() - 2 * padding));
    widest = std::max(widest, widthOf(lines.back(), look_.small));
  }
  QRectF box(hover_->place + QPointF(offset, offset),
             QSizeF(widest + 2 * padding, static_cast<double>(lines.size()) * lineHeight + padding));
  if (box.right() > room.right())
    box.moveLeft(std::max(room.left(), hover_->place.x() - offset - box.width()));
  if (box.bottom() > room.bottom())
    box.moveTop(std::max(room.top(), hover_->place.y() - offset - box.height()));

  const auto canvas = makeCanvas(painter, Medium::Screen, devicePixelRatioF());
  painter.setPen(QPen(look_.colours.text, 1.5));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(hover_->place, 4, 4);
  painter.setPen(QPen(look_.colours.outline, 1));
  painter.setBrush(look_.colours.surface);
  painter.drawRoundedRect(QRectF(box.toRect()).translated(0.5, 0.5), 5, 5);
  QPointF at = box.topLeft() + QPointF(padding, (padding + lineHeight) / 2 + 0.5);
  for (const QString& line : lines) {
    canvas->text(at, line, {look_.small, look_.colours.text});
    at.ry() += lineHeight;
  }
}

void PlotView::setHover(std::optional<Hover> hover) {
  if (hover || hover_) update();
  hover_ = std::move(hover);
}

void PlotView::resizeEvent(QResizeEvent* /*event*/) {
  hover_.reset();
  layOut();
}

void PlotView::changeEvent(QEvent* event) {
  if (event->type() != QEvent::PaletteChange && event->type() != QEvent::StyleChange) return;
  look_ = Look(theme());
  layOut();
}

void PlotView::leaveEvent(QEvent* /*event*/) {
  setHover(std::nullopt);
}

void PlotView::mousePressEvent(QMouseEvent* event) {
  const std::optional<std::size_t> figure = figureAt(event->position());
  if (!figure || event->button() != Qt::LeftButton) return;
  current_ = *figure;
  if (std::exchange(showsCurrent_, false)) update();
  drag_.emplace(Drag{frameOf(current_), event->position(), event->position(),
                     event->modifiers().testFlag(Qt::ShiftModifier)});
}

void PlotView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF at = event->position();
  if (!drag_) {
    const std::optional<std::size_t> figure = figureAt(at);
    setHover(figure ? findHover(sheet_->figures[*figure], frameOf(*figure), at) : std::nullopt);
    return;
  }
  drag_->end = at;
  if (!drag_->hasMoved && (at - drag_->start).manhattanLength() < 4) return;
  drag_->hasMoved = true;
  setCursor(drag_->isBox ? Qt::CrossCursor : Qt::ClosedHandCursor);
  if (drag_->isBox) {
    hover_.reset();
    update();
    return;
  }
  // An axis that shows everything stays put, unless the whole plot does or the drag is plainly along it.
  const View& home = cells_[current_].home;
  const QPointF way = at - drag_->start;
  const bool holdsY = drag_->frame.view.y == home.y && std::abs(way.y()) < std::abs(way.x());
  const bool holdsX = drag_->frame.view.x == home.x && std::abs(way.x()) < std::abs(way.y());
  setView(current_, dragged(drag_->frame, drag_->start,
                            {holdsX ? drag_->start.x() : at.x(), holdsY ? drag_->start.y() : at.y()}));
}

void PlotView::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  unsetCursor();
  if (!drag) return;
  const Frame& frame = drag->frame;
  if (!drag->hasMoved) {
    if (const std::optional<Hover> hit = findHover(sheet_->figures[current_], frame, drag->start)) {
      emit pointClicked(static_cast<int>(current_), hit->series ? static_cast<int>(*hit->series) : -1,
                        static_cast<qsizetype>(hit->point));
    }
  } else if (drag->isBox) {
    update();
    const QRectF box = QRectF(drag->start, drag->end).normalized() & frame.area;
    setView(current_, {between(frame.x, box.left(), box.right()), between(frame.y, box.top(), box.bottom()),
                       frame.view.colours});
  }
}

void PlotView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  resetZoom();
}

void PlotView::zoom(std::size_t figure, QPointF centre, double factor) {
  const Frame frame = frameOf(figure);
  const std::vector<Series>& series = sheet_->figures[figure].series;
  // Over an axis only that axis zooms, and a long line is mostly read along its length.
  const bool isLong = !series.empty() && series.front().style == Series::Style::Line;
  const bool isOverY = centre.x() < frame.area.left();
  View view = frame.view;
  if (!isOverY) view.x = scaled(view.x, frame.x.place(centre.x()), factor);
  if (isOverY || (centre.y() <= frame.area.bottom() && !isLong && sheet_->figures[figure].y.showsTicks))
    view.y = scaled(view.y, frame.y.place(centre.y()), factor);
  setView(figure, view);
}

void PlotView::wheelEvent(QWheelEvent* event) {
  const std::optional<std::size_t> figure = figureAt(event->position());
  const bool scrolls = parentWidget() != nullptr && height() > parentWidget()->height();
  if (!figure || (scrolls && !event->modifiers().testFlag(Qt::ControlModifier))) {
    event->ignore();
    return;
  }
  current_ = *figure;
  zoom(current_, event->position(), std::pow(zoomStep, -event->angleDelta().y() / 120.0));
}

void PlotView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const QPointF way((key == Qt::Key_Left ? 1 : 0) - (key == Qt::Key_Right ? 1 : 0),
                    (key == Qt::Key_Up ? 1 : 0) - (key == Qt::Key_Down ? 1 : 0));
  const bool zoomsIn = key == Qt::Key_Plus || key == Qt::Key_Equal;
  if (key == Qt::Key_0 || key == Qt::Key_Home) {
    resetZoom();
  } else if (cells_.size() > 1 && (key == Qt::Key_Comma || key == Qt::Key_Period)) {
    const std::size_t step = key == Qt::Key_Period ? 1 : cells_.size() - 1;
    for (std::size_t tried = 0; tried < cells_.size(); ++tried) {
      current_ = (current_ + step) % cells_.size();
      if (!sheet_->figures[current_].isEmpty()) break;
    }
    showsCurrent_ = true;
    const QRect cell = layout_->cell(current_).toRect();
    if (auto* area = qobject_cast<QScrollArea*>(parent() != nullptr ? parent()->parent() : nullptr))
      area->ensureVisible(cell.center().x(), cell.center().y(), 0, cell.height() / 2);
    update();
  } else if (!cells_.empty() && (zoomsIn || key == Qt::Key_Minus)) {
    zoom(current_, frameOf(current_).area.center(), zoomsIn ? 1 / zoomStep : zoomStep);
  } else if (isZoomed() && !way.isNull()) {
    setView(current_, dragged(frameOf(current_), {}, 30 * way));
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace credence::ui
