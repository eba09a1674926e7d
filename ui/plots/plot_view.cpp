#include "ui/plots/plot_view.h"

#include <qcustomplot.h>

#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

/// Ticks at round numbers, as many as there is room to label.
class Ticker : public QCPAxisTicker {
public:
  Ticker(const QCPAxis& axis, bool whole) : axis_(axis), whole_(whole) {}

protected:
  double getTickStep(const QCPRange& range) override {
    const bool across = axis_.orientation() == Qt::Horizontal;
    const double room = across ? axis_.parentPlot()->width() / 75.0 : axis_.parentPlot()->height() / 40.0;
    const double exact = range.size() / std::max(2.0, room);
    double magnitude = 1;
    const double step = pickClosest(getMantissa(exact, &magnitude), {1, 2, 5, 10}) * magnitude;
    return whole_ ? std::max(1.0, step) : step;
  }

private:
  const QCPAxis& axis_;
  bool whole_;
};

QColor withOpacity(QColor colour, float opacity) {
  colour.setAlphaF(opacity);
  return colour;
}

QVector<double> toVector(const std::vector<double>& values) {
  return {values.begin(), values.end()};
}

void addLine(QCustomPlot& plot, const Series& series) {
  QCPGraph* graph = plot.addGraph();
  graph->setData(toVector(series.x), toVector(series.y), true);
  graph->setAdaptiveSampling(false);
  // Qt strokes a jagged line hundreds of times slower once its pen is wider than one device pixel, which a
  // width of 1 is under display scaling. A width of 0 is one device pixel at any scale.
  graph->setPen(
      QPen(withOpacity(theme().chain(series.chain), plot.devicePixelRatioF() > 1 ? 1.0F : 0.85F), 0));
  if (series.x.size() == 1) graph->setScatterStyle({QCPScatterStyle::ssDisc, theme().chain(series.chain), 4});
}

void addCurve(QCustomPlot& plot, const Series& series) {
  QCPGraph* graph = plot.addGraph();
  graph->setData(toVector(series.x), toVector(series.y), true);
  graph->setPen(QPen(theme().chain(series.chain), 1.4));
}

/// Chains stand side by side within the width of one bar.
void addBars(QCustomPlot& plot, const Series& series, std::size_t chains) {
  const double width = 0.8 * series.barWidth / static_cast<double>(chains);
  QVector<double> x = toVector(series.x);
  for (double& centre : x)
    centre += width * (static_cast<double>(series.chain) - static_cast<double>(chains - 1) / 2);
  auto* bars = new QCPBars(plot.xAxis, plot.yAxis);
  bars->setData(x, toVector(series.y), true);
  bars->setWidth(width);
  bars->setPen(Qt::NoPen);
  bars->setBrush(withOpacity(theme().chain(series.chain), 0.85F));
}

void addAlerts(QCustomPlot& plot, const Series& series) {
  QPainterPath tick;
  tick.lineTo(0, -8);
  QCPGraph* graph = plot.addGraph(plot.xAxis, plot.yAxis2);
  graph->setData(toVector(series.x), QVector<double>(std::ssize(series.x), 0.0), true);
  graph->setLineStyle(QCPGraph::lsNone);
  graph->setScatterStyle({tick, QPen(theme().error, 1.4)});
}

void styleAxis(QCPAxis& axis, const QFont& font, bool whole) {
  const bool across = axis.orientation() == Qt::Horizontal;
  axis.setTicker(QSharedPointer<Ticker>::create(axis, whole));
  axis.setBasePen(across ? QPen(theme().outline, 0) : QPen(Qt::NoPen));
  axis.setTickPen(axis.basePen());
  axis.setTickLength(0, across ? 3 : 0);
  axis.setSubTicks(false);
  axis.setTickLabelColor(theme().muted);
  axis.setTickLabelFont(font);
  axis.setTickLabelPadding(across ? 2 : 5);
  axis.setNumberFormat("g");
  // Enough digits to tell neighbouring ticks apart, however far from zero they lie.
  const QCPRange range = axis.range();
  const double offset = std::max(std::abs(range.lower), std::abs(range.upper)) / range.size();
  axis.setNumberPrecision(std::clamp(static_cast<int>(std::log10(offset)) + 3, whole ? 9 : 6, 16));
  axis.grid()->setPen(across ? QPen(Qt::NoPen) : QPen(theme().border, 0));
  axis.grid()->setZeroLinePen(Qt::NoPen);
}

void fitAxes(QCustomPlot& plot, const Figure& figure) {
  // An axis keeps its width when the values have none.
  for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
    axis->setRange(0, 2);
    axis->rescale();
  }
  if (figure.showsYAxis) {
    plot.yAxis->scaleRange(1.1);
    if (figure.hasAlerts())
      plot.yAxis->setRangeLower(plot.yAxis->range().lower - 0.08 * plot.yAxis->range().size());
  } else {
    plot.yAxis->setRange(0, 1.05 * plot.yAxis->range().upper);
    plot.xAxis->scaleRange(1.04);
  }
  plot.yAxis2->setRange(0, 1);
  plot.yAxis->setVisible(figure.showsYAxis);
}

}  // namespace

PlotView::PlotView()
    : plot_(new QCustomPlot), title_(new QCPTextElement(plot_)), note_(new QCPTextElement(plot_)) {
  makeColumn(this)->addWidget(plot_);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  // QCustomPlot would swallow the wheel, which scrolls the page.
  plot_->setAttribute(Qt::WA_TransparentForMouseEvents);
  plot_->setPlottingHint(QCP::phCacheLabels, false);
  plot_->installEventFilter(this);

  auto* heading = new QCPLayoutGrid;
  plot_->plotLayout()->insertRow(0);
  plot_->plotLayout()->addElement(0, 0, heading);
  plot_->plotLayout()->setRowSpacing(0);
  heading->addElement(0, 0, title_);
  heading->addElement(0, 1, note_);
  heading->setColumnStretchFactor(1, 0.01);
  title_->setTextFlags(Qt::AlignLeft | Qt::AlignVCenter | Qt::TextSingleLine);
  note_->setTextFlags(Qt::AlignRight | Qt::AlignVCenter);
}

void PlotView::setFigure(Figure figure) {
  figure_ = std::move(figure);
  setAccessibleName(figure_.title + ", " + figure_.note);
  isDrawn_ = false;
  plot_->update();
}

bool PlotView::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Paint && !isDrawn_) redraw();
  return QWidget::eventFilter(watched, event);
}

void PlotView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) isDrawn_ = false;
}

void PlotView::redraw() {
  isDrawn_ = true;
  plot_->clearPlottables();
  for (const Series& series : figure_.series) {
    if (series.x.empty()) continue;
    switch (series.style) {
      case Series::Style::Line:
        addLine(*plot_, series);
        break;
      case Series::Style::Curve:
        addCurve(*plot_, series);
        break;
      case Series::Style::Bars:
        addBars(*plot_, series, figure_.series.size());
        break;
      case Series::Style::Alerts:
        addAlerts(*plot_, series);
        break;
    }
  }
  fitAxes(*plot_, figure_);

  QFont small = font();
  small.setPointSizeF(0.88 * small.pointSizeF());
  QFont strong = font();
  strong.setWeight(QFont::DemiBold);
  styleAxis(*plot_->xAxis, small, figure_.hasWholeX);
  styleAxis(*plot_->yAxis, small, false);
  // A fixed margin lines up the plots of a column.
  const int left = figure_.showsYAxis ? QFontMetrics(small).horizontalAdvance("-0.000") + gap : gap;
  const QString last = figure_.hasWholeX ? QString::number(plot_->xAxis->range().upper, 'f', 0) : QString();
  const int right = std::max(margin, QFontMetrics(small).horizontalAdvance(last) / 2 + 4);
  plot_->axisRect()->setMinimumMargins({left, 2, right, 0});
  note_->setMargins({0, gap / 2, right, 2});
  title_->setMargins({left, gap / 2, 0, 2});
  title_->setText(figure_.title);
  title_->setFont(strong);
  title_->setTextColor(theme().text);
  note_->setText(figure_.note);
  note_->setFont(small);
  note_->setTextColor(theme().muted);
  plot_->setBackground(theme().surface);
  plot_->replot(QCustomPlot::rpQueuedRefresh);
}

}  // namespace credence::ui
