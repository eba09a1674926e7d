#include "ui/plots/sheet_plot.h"

#include <algorithm>
#include <numeric>

#include "ui/plots/export.h"
#include "ui/plots/legend.h"
#include "ui/plots/marks.h"
#include "ui/plots/svg_device.h"

namespace credence::ui {
namespace {

constexpr int scaleWidth = 10;

/// The lengths of cells in which the plots share what the margins leave, so that equal shares give equal
/// plots.
QList<double> stretchesOf(const std::vector<double>& shares, const std::vector<int>& margins, int length) {
  const double inside = std::max(1, length - std::reduce(margins.begin(), margins.end()));
  const double total = std::reduce(shares.begin(), shares.end());
  QList<double> stretches;
  for (std::size_t i = 0; i < shares.size(); ++i) stretches << inside * shares[i] / total + margins[i];
  return stretches;
}

/// Hides and returns the label that all of several panels have on one axis. Empty if they differ.
QString takeCommonLabel(Sheet& sheet, Axis Figure::*which) {
  const auto isAlike = [&](const Figure& one) {
    return (one.*which).label == (sheet.figures.front().*which).label;
  };
  const auto isShown = [&](const Figure& one) { return (one.*which).showsLabel; };
  if (sheet.figures.size() < 2 || !std::ranges::all_of(sheet.figures, isAlike) ||
      std::ranges::none_of(sheet.figures, isShown))
    return {};
  for (Figure& figure : sheet.figures) (figure.*which).showsLabel = false;
  return (sheet.figures.front().*which).label.trimmed();
}

/// Centred on `at`, which is on its baseline.
void drawLabel(QPainter& painter, const Look& look, const QString& label, QPointF at, double angle,
               double room) {
  if (label.isEmpty()) return;
  const QString text = shortened(label, look.label, room);
  painter.save();
  painter.translate(at);
  painter.rotate(angle);
  painter.setFont(look.label);
  painter.setPen(look.colours.text);
  anchorText(painter, Qt::AlignHCenter);
  painter.drawText(QPointF(-widthOf(text, look.label) / 2, 0), text);
  anchorText(painter, Qt::AlignLeft);
  painter.restore();
}

/// A to Z, and then AA.
QString letterOf(int index) {
  return (index >= 26 ? letterOf(index / 26 - 1) : QString()) + QChar('A' + index % 26);
}

}  // namespace

FigureRect::FigureRect(QCustomPlot* plot, const Figure& figure, const View& view, const Look& look)
    : QCPAxisRect(plot, false),
      x(new FigureAxis(this, QCPAxis::atBottom, figure.x, look)),
      y(new FigureAxis(this, QCPAxis::atLeft, figure.y, look)),
      figure_(figure),
      look_(look),
      colours_(view.colours) {
  setLayer("background");
  setVisible(false);
  setMinimumMargins({figure.y.showsTicks || look.style.hasLetters ? 29 : 0, 0, 0, 7});
  setSizeConstraintRect(scrOuterRect);
  setMinimumSize(1, 1);
  setRangeDragAxes(x, y);
  setRangeZoomAxes(x, y);
  setRangeZoomFactor(0.8);
  setView(view);
  // Under rows with names, the values run across.
  y->grid()->setVisible(look.style.hasGrid && figure.y.ticks.empty());
  x->grid()->setVisible(look.style.hasGrid && !figure.y.ticks.empty() && figure.x.ticks.empty());
  if (!look.style.hasGrid && figure.y.ticks.empty() && figure.y.showsTicks) {
    y->setBasePen(x->basePen());
    y->setTickPen(x->basePen());
    y->setTickLengthOut(4);
    y->setTickLabelPadding(3);
  }
  if (!figure.heatMap) return;
  scale_ = new QCPColorScale(plot);
  insetLayout()->addElement(scale_, Qt::AlignRight);
  for (QCPAxis* side : scale_->axis()->axisRect()->axes()) dress(*side, look);
  scale_->axis()->setTicker(QSharedPointer<Ticker>::create(Axis()));
  scale_->setMinimumMargins({});
  scale_->setBarWidth(scaleWidth);
  scale_->setGradient(gradientOf(*figure.heatMap, look));
  scale_->setDataRange({colours_.lower, colours_.upper});
}

void FigureRect::setView(const View& view) {
  x->setExtent(view.x);
  y->setExtent(view.y);
}

void FigureRect::update(UpdatePhase phase) {
  if (phase != upPreparation) {
    QCPAxisRect::update(phase);
    return;
  }
  x->fitTicks();
  y->fitTicks();
  if (scale_ == nullptr) return;
  scale_->axis()->ticker().staticCast<Ticker>()->room = height() / 26.0;
  scale_->setLabel(shortened(figure_.heatMap->label, look_.label, height() + 20));
  scale_->update(upPreparation);
  scale_->update(upMargins);
}

int FigureRect::calculateAutoMargin(QCP::MarginSide side) {
  if (side == QCP::msTop) return (letter_ + figure_.title + figure_.note).isEmpty() ? 9 : 25;
  if (side != QCP::msRight) return QCPAxisRect::calculateAutoMargin(side);
  if (scale_ != nullptr) return scaleWidth + scale_->minimumSize().width() + 8;
  return std::max(12, figure_.x.ticks.empty() ? qCeil(x->widestLabel() / 2) + 2 : 0);
}

void FigureRect::shareTicks(const Sheet& sheet, std::size_t position) {
  const std::size_t columns = sheet.widths.size();
  const auto isAs = [&](std::size_t other, Axis Figure::*which) {
    if (other >= sheet.figures.size()) return false;
    const Axis& own = figure_.*which;
    const Axis& beside = sheet.figures[other].*which;
    return own.link > 0 && own.link == beside.link && own.lower && own.lower == beside.lower && own.upper &&
           own.upper == beside.upper && beside.showsTicks;
  };
  if (isAs(position + columns, &Figure::x)) x->setTickLabels(false);
  if (position % columns == 0 || !isAs(position - 1, &Figure::y)) return;
  y->setTickLabels(false);
  if (letter_.isEmpty()) setMinimumMargins({0, 0, 0, minimumMargins().bottom()});
}

void FigureRect::refit() {
  update(upPreparation);
  setMargins(laidOut_ | QMargins(calculateAutoMargin(QCP::msLeft), 0, 0, calculateAutoMargin(QCP::msBottom)));
  update(upPreparation);
  if (scale_ == nullptr) return;
  scale_->setOuterRect({right() + 1 + scaleWidth, top(), scale_->minimumSize().width(), height()});
  scale_->update(upLayout);
}

void FigureRect::draw(QCPPainter* painter) {
  const QString title = shortened(figure_.title, look_.title, width());
  const double baseline = top() - 8;
  painter->setFont(look_.title);
  painter->setPen(look_.colours.text);
  painter->drawText(QPointF(left(), baseline), title);
  if (!letter_.isEmpty()) {
    QFont bold = look_.title;
    bold.setBold(true);
    bold.setPixelSize(14);
    painter->setFont(bold);
    painter->drawText(QPointF(outerRect().left() + 4, baseline), letter_);
  }
  if (figure_.note.isEmpty()) return;
  const double room = width() - widthOf(title, look_.title) - 12;
  // Half a number would mislead.
  if (room <= std::min(120.0, widthOf(figure_.note, look_.small))) return;
  const QString note = shortened(figure_.note, look_.small, room);
  painter->setFont(look_.small);
  painter->setPen(look_.colours.muted);
  anchorText(*painter, Qt::AlignRight);
  painter->drawText(QPointF(area().right() - widthOf(note, look_.small), baseline), note);
  anchorText(*painter, Qt::AlignLeft);
}

SheetPlot::SheetPlot(std::shared_ptr<const Sheet> sheet, const std::vector<View>& views, Look look,
                     QWidget* parent)
    : QCustomPlot(parent), sheet_(std::move(sheet)), look_(std::move(look)) {
  hide();
  // Turns away the replots that dragging and zooming ask for.
  mReplotting = true;
  setBackground(Qt::NoBrush);
  setPlottingHints(QCP::phNone);
  setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
  setAutoAddPlottableToLegend(false);
  const auto columns = static_cast<int>(sheet_->widths.size());
  QCPLayoutGrid& grid = *plotLayout();
  grid.clear();
  grid.expandTo(static_cast<int>(sheet_->rows()), columns);
  grid.setRowSpacing(0);
  grid.setColumnSpacing(0);
  grid.setAutoMargins(QCP::msNone);
  // One for each column, and then one for each row.
  QList<QCPMarginGroup*> groups;
  while (groups.size() < columns + grid.rowCount()) groups << new QCPMarginGroup(this);
  int lettered = 0;
  for (const Figure& figure : sheet_->figures) {
    const auto [row, column] = std::div(static_cast<int>(rects_.size()), columns);
    FigureRect*& rect = rects_.emplace_back();
    if (figure.isEmpty()) continue;
    rect = new FigureRect(this, figure, views.empty() ? fit(figure) : views.at(rects_.size() - 1), look_);
    if (look_.style.hasLetters) rect->letter_ = letterOf(lettered++);
    if (look_.medium != Look::Medium::Screen) rect->shareTicks(*sheet_, rects_.size() - 1);
    rect->setMarginGroup(QCP::msLeft | QCP::msRight, groups[column]);
    rect->setMarginGroup(QCP::msTop | QCP::msBottom, groups[columns + row]);
    grid.addElement(row, column, rect);
  }
}

void SheetPlot::layOut(QSize size, const QMargins& margins) {
  if (rects_.empty()) return;
  setViewport({{}, size.expandedTo({1, 1})});
  QCPLayoutGrid& grid = *plotLayout();
  grid.setMargins(margins);
  const std::size_t columns = sheet_->widths.size();
  std::vector<int> across(columns);
  std::vector<int> down(sheet_->rows());
  // The ticks decide the margins, and the margins decide the room for ticks.
  for (int pass = 0; pass < 3; ++pass) {
    if (pass > 0) {
      grid.update(QCPLayoutElement::upPreparation);
      grid.update(QCPLayoutElement::upMargins);
    }
    for (std::size_t i = 0; i < rects_.size(); ++i) {
      if (rects_[i] == nullptr) continue;
      const QMargins own = rects_[i]->laidOut_ = rects_[i]->margins();
      across[i % columns] = own.left() + own.right();
      down[i / columns] = own.top() + own.bottom();
    }
    // Where even the margins do not fit, figures run over the edge and not into each other.
    const QSize least(std::reduce(across.begin(), across.end(), 2 * grid.columnCount()),
                      std::reduce(down.begin(), down.end(), 2 * grid.rowCount()));
    grid.setOuterRect({{}, size.expandedTo(least.grownBy(margins))});
    grid.setColumnStretchFactors(stretchesOf(sheet_->widths, across, grid.rect().width()));
    grid.setRowStretchFactors(stretchesOf(std::vector(down.size(), 1.0), down, grid.rect().height()));
    grid.update(QCPLayoutElement::upLayout);
  }
}

void SheetPlot::drawFigure(QCPPainter& painter, std::size_t figure) {
  FigureRect* rect = rects_.at(figure);
  if (rect == nullptr) return;
  // Otherwise lines are moved to whole pixels, which on a fine screen or in print are several dots.
  painter.setMode(QCPPainter::pmVectorized);
  rect->refit();
  rect->setVisible(true);
  addMarks(sheet_->figures[figure], rect->view(), look_, *rect->x, *rect->y);
  toPainter(&painter, viewport().width(), viewport().height());
  clearPlottables();
  clearItems();
  rect->setVisible(false);
}

void drawPicture(QPaintDevice& device, double scale, const Picture& picture, const Look& look) {
  QCPPainter painter(&device);
  painter.scale(scale, scale);
  drawPicture(painter, picture, look);
}

void drawPicture(QCPPainter& painter, const Picture& picture, const Look& look) {
  const QSizeF canvas = picture.size() / picture.zoom();
  const QSize size = canvas.toSize();
  painter.setRenderHint(QPainter::LosslessImageRendering);
  painter.fillRect(QRectF({}, canvas), look.colours.surface);
  const QRect title = titleRect(look, size.width());
  if (!title.isEmpty()) {
    painter.setFont(look.heading);
    painter.setPen(look.colours.text);
    painter.drawText(title, Qt::TextWordWrap, QString::fromStdString(look.style.title));
  }
  const Legend legend(look, *picture.sheet, size.width());
  const bool isBelow = look.style.legend == FigureStyle::Legend::Bottom;
  const int top = title.top() + title.height();
  painter.save();
  painter.translate(0, isBelow ? size.height() - legend.height() - 4 : top);
  legend.draw(painter);
  painter.restore();
  constexpr int labelRoom = 18;
  const auto sheet = std::make_shared<Sheet>(*picture.sheet);
  const QString across = takeCommonLabel(*sheet, &Figure::x);
  const QString up = takeCommonLabel(*sheet, &Figure::y);
  const QMargins margins(up.isEmpty() ? 0 : labelRoom, top + (isBelow ? 0 : legend.height()), 0,
                         (isBelow ? legend.height() + 2 : 0) + (across.isEmpty() ? 0 : labelRoom));
  const QRect plots = QRect({}, size).marginsRemoved(margins);
  drawLabel(painter, look, across, QPointF(plots.center().x(), plots.bottom() + 12), 0, plots.width());
  drawLabel(painter, look, up, QPointF(labelRoom - 2, plots.center().y()), -90, plots.height());
  SheetPlot plot(sheet, picture.views, look);
  plot.layOut(size, margins);
  for (std::size_t i = 0; i < picture.sheet->figures.size(); ++i) plot.drawFigure(painter, i);
}

}  // namespace credence::ui
