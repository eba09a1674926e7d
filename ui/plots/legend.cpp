#include "ui/plots/legend.h"

#include <qcustomplot.h>

#include <algorithm>
#include <numeric>

namespace credence::ui {
namespace {

using Style = Series::Style;

constexpr int lineHeight = 18;
constexpr int swatchWidth = 14;
constexpr int swatchGap = 5;
constexpr int entryGap = 14;
constexpr std::size_t mostEntries = 24;

/// A plottable with no data, whose icon stands for the series.
QCPAbstractPlottable* addSwatch(QCustomPlot& plot, const Look& look, const Series& series) {
  if (series.style == Style::Bars || series.style == Style::Band) {
    auto* bars = new QCPBars(plot.xAxis, plot.yAxis);
    bars->setPen(Qt::NoPen);
    bars->setBrush(look.colourOf(series.ink, series.opacity));
    bars->setAntialiased(false);
    return bars;
  }
  const QColor solid = look.colourOf(series.ink);
  QCPGraph* graph = plot.addGraph();
  graph->setAntialiased(false);
  QPen pen = look.rulePen(look.colourOf(series.ink, std::max(0.5, series.opacity)), 2);
  if (look.dashOf(series) != Qt::SolidLine) pen = QPen(solid, 1.4, look.dashOf(series), Qt::FlatCap);
  graph->setPen(pen);
  if (series.style == Style::Rules) graph->setPen(look.rulePen(solid, 1, true));
  if (series.style == Style::Intervals) graph->setPen(look.rulePen(solid, 1.3 * series.weight));
  if (series.style != Style::Points && series.style != Style::Rug) return graph;
  QPainterPath shape;
  if (series.style == Style::Points) shape.addEllipse(QPointF(), 3, 3);
  if (series.style == Style::Rug) shape.addRect(2, -4.5, 1.6, 9);
  graph->setPen(Qt::NoPen);
  graph->setScatterStyle({shape, QPen(Qt::NoPen), solid});
  graph->setAntialiasedScatters(series.style == Style::Points);
  return graph;
}

}  // namespace

Legend::Legend(Look look, const Sheet& sheet, int width) : look_(std::move(look)), width_(width) {
  if (look_.style.legend == FigureStyle::Legend::None) return;
  for (const Figure& figure : sheet.figures) {
    for (const Series& series : figure.series) {
      if (series.isInLegend && !series.name.isEmpty() && series.size() > 0 && series_.size() <= mostEntries &&
          std::ranges::find(series_, series.name, &Series::name) == series_.end())
        series_.push_back(&series);
    }
  }
  std::vector<int> widths;
  for (const Series* series : series_) {
    names_ << (widths.size() == mostEntries
                   ? "…"
                   : shortened(series->name, look_.small, std::min(320, width - 50)));
    widths.push_back(swatchWidth + swatchGap + qCeil(widthOf(names_.back(), look_.small)) + entryGap);
  }
  for (std::size_t count = 2; count <= widths.size(); ++count) {
    std::vector<int> columns(count);
    for (std::size_t i = 0; i < widths.size(); ++i)
      columns[i % count] = std::max(columns[i % count], widths[i]);
    if (std::reduce(columns.begin(), columns.end()) <= width - entryGap) columns_ = static_cast<int>(count);
  }
}

int Legend::height() const {
  return names_.empty() ? 0 : 4 + (static_cast<int>(names_.size()) + columns_ - 1) / columns_ * lineHeight;
}

void Legend::draw(QCPPainter& painter) const {
  if (names_.empty()) return;
  QCustomPlot plot;
  plot.setBackground(Qt::NoBrush);
  for (QCPAxis* axis : plot.axisRect()->axes()) axis->setVisible(false);
  plot.axisRect()->setMinimumMargins({});
  plot.axisRect()->setMinimumSize(1, 1);
  plot.axisRect()->insetLayout()->setMargins({});
  const int textHeight = QFontMetrics(look_.small).height();
  QCPLegend& legend = *plot.legend;
  legend.setVisible(true);
  legend.setFillOrder(QCPLegend::foColumnsFirst);
  legend.setWrap(columns_);
  legend.setBorderPen(Qt::NoPen);
  legend.setBrush(Qt::NoBrush);
  legend.setFont(look_.small);
  legend.setTextColor(look_.colours.text);
  legend.setIconSize(swatchWidth, textHeight);
  legend.setIconTextPadding(swatchGap);
  legend.setColumnSpacing(0);
  legend.setRowSpacing(0);
  legend.setMargins({0, 4 + (lineHeight - textHeight) / 2, 0, 0});
  for (std::size_t i = 0; i < series_.size(); ++i) {
    QCPAbstractPlottable* swatch = addSwatch(plot, look_, i < mostEntries ? *series_[i] : Series());
    swatch->setName(names_[static_cast<qsizetype>(i)]);
    // An entry is clipped to its margins.
    legend.itemWithPlottable(swatch)->setMargins({0, 0, entryGap, lineHeight - textHeight});
    if (i == mostEntries) swatch->setPen(Qt::NoPen);
  }
  painter.setMode(QCPPainter::pmVectorized);
  plot.toPainter(&painter, width_, height() + lineHeight);
}

void Legend::draw(QWidget& widget) const {
  QCPPainter painter(&widget);
  draw(painter);
}

}  // namespace credence::ui
