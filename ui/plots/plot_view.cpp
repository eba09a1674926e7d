#include "ui/plots/plot_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollArea>
#include <algorithm>
#include <cmath>

#include "ui/plots/marks.h"
#include "ui/plots/sheet_plot.h"

namespace credence::ui {
namespace {

bool looksTheSame(const Figure& one, const Figure& other) {
  const auto key = [](const Figure& f) {
    return std::tie(f.title, f.x.label, f.y.label, f.x.isLog, f.y.isLog);
  };
  return key(one) == key(other);
}

}  // namespace

PlotView::PlotView() : sheet_(std::make_shared<const Sheet>()) {
  setObjectName("plots");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setAccessibleDescription(tr("Plus and minus zoom, the arrows pan, and 0 shows everything."));
  rebuild();
}

PlotView::~PlotView() = default;

void PlotView::setSheet(std::shared_ptr<const Sheet> sheet, FigureStyle style) {
  style_ = std::move(style);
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
  // It may be resized at once, and the old plot is of another sheet.
  plot_.reset();
  setMinimumHeight(static_cast<int>(sheet_->rows()) * sheet_->rowHeight);
  rebuild();
  emit zoomChanged();
}

void PlotView::setView(std::size_t figure, const View& view) {
  const Figure& source = sheet_->figures.at(figure);
  const View before = cells_[figure].view;
  if (source.isEmpty()) return;
  plot_->rectOf(figure)->setView(before);
  if (!view.x.isDrawable() || !view.y.isDrawable()) return;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    View next = cells_[i].view;
    const Figure& target = sheet_->figures[i];
    for (const auto& [link, extent] : {std::pair(target.x.link, &next.x), {target.y.link, &next.y}}) {
      if (link > 0 && link == source.x.link && view.x != before.x) *extent = view.x;
      if (link > 0 && link == source.y.link && view.y != before.y) *extent = view.y;
    }
    if (i == figure) next = view;
    if (target.isEmpty() || std::exchange(cells_[i].view, next) == next) continue;
    plot_->rectOf(i)->setView(next);
    cells_[i].drawn = {};
    update(plot_->rectOf(i)->outerRect());
  }
  setHover(std::nullopt);
  emit zoomChanged();
}

bool PlotView::isZoomed() const {
  return std::ranges::any_of(cells_, [](const Cell& cell) { return cell.view != cell.home; });
}

void PlotView::resetZoom() {
  for (Cell& cell : cells_) cell.view = cell.home;
  hover_.reset();
  rebuild();
  emit zoomChanged();
}

std::optional<std::size_t> PlotView::figureAt(QPointF point) const {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (plot_->rectOf(i) != nullptr && plot_->rectOf(i)->outerRect().contains(point.toPoint())) return i;
  }
  return std::nullopt;
}

Frame PlotView::frameOf(std::size_t figure) const {
  const auto scaleOf = [this, figure](FigureAxis* const FigureRect::*which) {
    const auto axis = [=, this] { return plot_->rectOf(figure)->*which; };
    return Frame::Scale{[axis](double value) { return axis()->coordToPixel(placeable(*axis(), value)); },
                        [axis](double pixel) { return axis()->pixelToCoord(pixel); }};
  };
  return {view(figure), plot_->rectOf(figure)->area(), scaleOf(&FigureRect::x), scaleOf(&FigureRect::y)};
}

Picture PlotView::picture(std::optional<std::size_t> figure) const {
  Picture result{.sheet = sheet_, .style = style_};
  if (figure) {
    const Figure& one = sheet_->figures.at(*figure);
    result.sheet = std::make_shared<const Sheet>(
        Sheet{.name = sheet_->name + ' ' + one.title, .figures = {one}, .rowHeight = sheet_->rowHeight});
    result.views = {cells_[*figure].view};
    if (cells_.size() > 1) result.style.height = 0;
  } else {
    for (const Cell& cell : cells_) result.views.push_back(cell.view);
  }
  return result;
}

void PlotView::rebuild() {
  plot_ = std::make_unique<SheetPlot>(sheet_, picture().views,
                                      Look(theme(), Look::Medium::Screen, devicePixelRatioF(), style_), this);
  if (drag_ && plot_->rectOf(current_) == nullptr) drag_.reset();
  if (drag_) drag_->grip.reset();
  layOut();
}

void PlotView::layOut() {
  for (Cell& cell : cells_) cell.drawn = {};
  // A row or two of many small plots would look stretched in a tall window.
  const int tallest = cells_.size() > 1 ? 3 * minimumHeight() : height();
  if (plot_) plot_->layOut({width(), std::min(height(), tallest)}, {8, 0, 4, 0});
  update();
}

void PlotView::drawCell(std::size_t figure) {
  const QRectF area = plot_->rectOf(figure)->outerRect();
  const double ratio = devicePixelRatioF();
  QImage& image = cells_[figure].drawn;
  image = QImage((area.size() * ratio).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  image.setDevicePixelRatio(ratio);
  image.fill(plot_->look().colours.surface);
  QCPPainter painter(&image);
  painter.translate(-QPointF((area.topLeft() * ratio).toPoint()) / ratio);
  plot_->drawFigure(painter, figure);
}

void PlotView::paintEvent(QPaintEvent* event) {
  if (plot_->look().dots != devicePixelRatioF()) rebuild();
  const Theme& colours = plot_->look().colours;
  QPainter painter(this);
  painter.fillRect(event->rect(), colours.surface);
  const QRect inSight = visibleRegion().boundingRect() | event->rect();
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (plot_->rectOf(i) == nullptr) continue;
    const QRect area = plot_->rectOf(i)->outerRect();
    QImage& drawn = cells_[i].drawn;
    if (!area.intersects(inSight)) drawn = {};
    if (!event->region().intersects(area)) continue;
    if (drawn.isNull()) drawCell(i);
    painter.drawImage(area.topLeft(), drawn);
    if (i == current_ && showsCurrent_ && hasFocus() && cells_.size() > 1) {
      painter.setPen(QPen(colours.accent, 1));
      painter.drawRect(area.adjusted(1, 1, -2, -2));
    }
  }
  if (drag_ && drag_->isBox) {
    painter.setPen(QPen(colours.accent, 0));
    painter.setBrush(washOf(colours.accent));
    painter.drawRect(QRectF(drag_->start, drag_->end).normalized() & plot_->rectOf(current_)->area());
  }
  if (hover_) drawHover(painter);
}

void PlotView::drawHover(QPainter& painter) const {
  constexpr double padding = 7;
  constexpr double lineHeight = 15;
  constexpr double offset = 12;
  const Look& look = plot_->look();
  const QRectF room = visibleRegion().boundingRect();
  QStringList lines;
  double widest = 0;
  for (const QString& line : hover_->lines.mid(0, 16)) {
    lines << shortened(line, look.small, std::min(420.0, room.width() - 2 * padding));
    widest = std::max(widest, widthOf(lines.back(), look.small));
  }
  QRectF box(hover_->place + QPointF(offset, offset),
             QSizeF(widest + 2 * padding, static_cast<double>(lines.size()) * lineHeight + padding));
  if (box.right() > room.right())
    box.moveLeft(std::max(room.left(), hover_->place.x() - offset - box.width()));
  if (box.bottom() > room.bottom())
    box.moveTop(std::max(room.top(), hover_->place.y() - offset - box.height()));

  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(look.colours.text, 1.5));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(hover_->place, 4, 4);
  painter.setPen(QPen(look.colours.outline, 1));
  painter.setBrush(look.colours.surface);
  painter.drawRoundedRect(QRectF(box.toRect()).translated(0.5, 0.5), 5, 5);
  painter.setPen(look.colours.text);
  painter.setFont(look.small);
  QPointF at = box.topLeft() + QPointF(padding, lineHeight + 0.5);
  for (const QString& line : lines) {
    painter.drawText(at, line);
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
  // Qt is walking a list of all widgets, the plot among them, so that must outlive this call.
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
    QMetaObject::invokeMethod(this, &PlotView::rebuild, Qt::QueuedConnection);
}

void PlotView::leaveEvent(QEvent* /*event*/) {
  setHover(std::nullopt);
}

void PlotView::mousePressEvent(QMouseEvent* event) {
  const std::optional<std::size_t> figure = figureAt(event->position());
  if (!figure || event->button() != Qt::LeftButton) return;
  current_ = *figure;
  if (std::exchange(showsCurrent_, false)) update();
  const QPointF at = event->position();
  drag_.emplace(Drag{view(current_), at, at, at, event->modifiers().testFlag(Qt::ShiftModifier)});
  plot_->rectOf(current_)->mousePressEvent(event, {});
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
  const bool holdsY = drag_->view.y == home.y && std::abs(way.y()) < std::abs(way.x());
  const bool holdsX = drag_->view.x == home.x && std::abs(way.x()) < std::abs(way.y());
  FigureRect& rect = *plot_->rectOf(current_);
  if (!drag_->grip) rect.mousePressEvent(event, {});
  drag_->grip = drag_->grip.value_or(at);
  rect.mouseMoveEvent(event, *drag_->grip);
  setView(current_, {holdsX ? home.x : rect.view().x, holdsY ? home.y : rect.view().y, home.colours});
}

void PlotView::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  unsetCursor();
  if (!drag) return;
  const Frame frame = frameOf(current_);
  if (!drag->hasMoved) {
    if (const std::optional<Hover> hit = findHover(sheet_->figures[current_], frame, drag->start)) {
      emit pointClicked(static_cast<int>(current_), hit->series ? static_cast<int>(*hit->series) : -1,
                        static_cast<qsizetype>(hit->point));
    }
  } else if (drag->isBox) {
    update();
    zoomTo(QRectF(drag->start, drag->end).normalized() & frame.area, Qt::Horizontal | Qt::Vertical);
  }
}

void PlotView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  resetZoom();
}

void PlotView::zoom(QWheelEvent& event) {
  const Figure& figure = sheet_->figures[current_];
  FigureRect& rect = *plot_->rectOf(current_);
  // Over an axis only that axis zooms, and a long line is mostly read along its length.
  const bool isLong = !figure.series.empty() && figure.series.front().style == Series::Style::Line;
  const bool holdsY = event.position().y() > rect.bottom() || isLong || !figure.y.showsTicks;
  rect.setRangeZoom(holdsY ? Qt::Horizontal : Qt::Horizontal | Qt::Vertical);
  if (event.position().x() < rect.left()) rect.setRangeZoom(Qt::Vertical);
  rect.wheelEvent(&event);
  setView(current_, rect.view());
}

void PlotView::zoomTo(const QRectF& box, Qt::Orientations ways) {
  FigureRect& rect = *plot_->rectOf(current_);
  for (QCPAxis* axis : {rect.x, rect.y}) {
    if (ways.testFlag(axis->orientation()) && !box.isEmpty()) rect.zoom(box, {axis});
  }
  setView(current_, rect.view());
}

void PlotView::wheelEvent(QWheelEvent* event) {
  const std::optional<std::size_t> figure = figureAt(event->position());
  const bool scrolls = parentWidget() != nullptr && height() > parentWidget()->height();
  if (!figure || (scrolls && !event->modifiers().testFlag(Qt::ControlModifier))) {
    event->ignore();
    return;
  }
  current_ = *figure;
  zoom(*event);
}

void PlotView::moveCurrent(std::size_t step) {
  for (std::size_t tried = 0; tried < cells_.size(); ++tried) {
    current_ = (current_ + step) % cells_.size();
    if (!sheet_->figures[current_].isEmpty()) break;
  }
  showsCurrent_ = true;
  const FigureRect* rect = plot_->rectOf(current_);
  const QRect cell = rect != nullptr ? rect->outerRect() : QRect();
  if (auto* area = qobject_cast<QScrollArea*>(parent() != nullptr ? parent()->parent() : nullptr))
    area->ensureVisible(cell.center().x(), cell.center().y(), 0, cell.height() / 2);
  update();
}

void PlotView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const QPointF way((key == Qt::Key_Left ? 1 : 0) - (key == Qt::Key_Right ? 1 : 0),
                    (key == Qt::Key_Up ? 1 : 0) - (key == Qt::Key_Down ? 1 : 0));
  const bool zoomsIn = key == Qt::Key_Plus || key == Qt::Key_Equal;
  const FigureRect* rect = cells_.empty() ? nullptr : plot_->rectOf(current_);
  if (key == Qt::Key_0 || key == Qt::Key_Home) {
    resetZoom();
  } else if (cells_.size() > 1 && (key == Qt::Key_Comma || key == Qt::Key_Period)) {
    moveCurrent(key == Qt::Key_Period ? 1 : cells_.size() - 1);
  } else if (rect != nullptr && (zoomsIn || key == Qt::Key_Minus)) {
    QWheelEvent notch(rect->area().center(), {}, {}, {0, zoomsIn ? 120 : -120}, {}, {}, Qt::NoScrollPhase,
                      false);
    zoom(notch);
  } else if (rect != nullptr && isZoomed() && !way.isNull()) {
    zoomTo(rect->area().translated(-30 * way), way.x() != 0 ? Qt::Horizontal : Qt::Vertical);
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace credence::ui
