// Plots of where the draws lie.

#include <QObject>
#include <algorithm>

#include "core/analysis/unconstrained.h"
#include "core/base/error.h"
#include "core/stats/spread.h"
#include "core/stats/thinning.h"
#include "ui/common/text.h"
#include "ui/trace/plots/marginals.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {
namespace {

using Style = Series::Style;

std::vector<Sample> byChain(const TraceDraws& draws, bool isPreview) {
  std::vector<Sample> samples;
  for (const TraceDraws::Chain& chain : draws.chains) {
    // The way in from the starting point would flatten the rest.
    const auto first = chain.values.begin() + (isPreview ? std::ssize(chain.values) / 2 : 0);
    samples.push_back({seriesOf(chain, Style::Curve), {first, chain.values.end()}});
  }
  return samples;
}

void addScatter(Figure& figure, const PlotRequest& request, const TraceDraws& across, const TraceDraws& up,
                Series& divergences) {
  constexpr std::size_t mostPoints = 6000;
  const std::vector<double> x = across.pooled();
  const std::vector<double> y = up.pooled();
  Series points = seriesOf(request, across, Style::Points);
  for (const std::size_t i : stats::thinForDisplay(x, y, mostPoints)) {
    points.x.push_back(x[i]);
    points.y.push_back(y[i]);
  }
  points.weight = points.x.size() > 1000 ? 0.5 : 0.65;
  points.opacity = points.x.size() > 1000 ? 0.3 : 0.5;
  figure.series.push_back(std::move(points));
  for (std::size_t chain = 0; chain < across.chains.size(); ++chain) {
    for (const std::size_t i : across.chains[chain].divergent) {
      divergences.x.push_back(across.chains[chain].values[i]);
      divergences.y.push_back(up.chains[chain].values[i]);
    }
  }
}

Figure scatterOf(const PlotRequest& request, const QuantityDraws& across, const QuantityDraws& up) {
  Figure figure{.x = {.isWhole = across.isWhole}, .y = {.isWhole = up.isWhole}};
  Series divergences{
      .style = Style::Points, .name = QObject::tr("Divergence"), .ink = {Ink::Role::Alert}, .weight = 0.8};
  for (const TraceDraws& one : across.traces) {
    const auto other = std::ranges::find(up.traces, one.source, &TraceDraws::source);
    if (other != up.traces.end()) addScatter(figure, request, one, *other, divergences);
  }
  figure.series.push_back(std::move(divergences));
  return figure;
}

/// Adds the figures of one row of the lower triangle.
void addPairRow(const PlotRequest& request, const std::vector<QuantityDraws>& all, std::size_t row,
                Sheet& sheet) {
  for (std::size_t column = 0; column <= row; ++column) {
    if (request.stop.stop_requested()) throw Cancelled();
    const QuantityDraws& across = all[column];
    Figure& figure = sheet.figures[row * all.size() + column];
    if (column < row) {
      figure = scatterOf(request, across, all[row]);
      figure.y.link = static_cast<int>(row) + 1;
    } else {
      figure = across.isWhole ? integerBarsOf({}, byTrace(request, across), 40)
                              : curvesOf({}, byTrace(request, across), false);
      // The scatter plots show every stray.
      figure.note.clear();
    }
    figure.x.link = static_cast<int>(column) + 1;
    figure.x.label = across.label;
    figure.y.label = column < row || row == 0 ? all[row].label : QString();
    figure.x.showsTicks = figure.x.showsLabel = row + 1 == all.size();
    figure.y.showsTicks = column == 0 && row > 0;
    figure.y.showsLabel = column == 0;
  }
}

Sheet pairsOf(const PlotRequest& request, const std::vector<QuantityDraws>& all) {
  if (all.size() < 2) return {.caption = QObject::tr("A pairs plot needs at least two quantities.")};
  if (all.size() == 2) {
    Figure figure = scatterOf(request, all[0], all[1]);
    figure.x.label = all[0].label;
    figure.y.label = all[1].label;
    return {.figures = {std::move(figure)}};
  }
  Sheet sheet{.figures = std::vector<Figure>(all.size() * all.size()),
              .widths = std::vector<double>(all.size(), 1),
              .rowHeight = 75};
  for (std::size_t row = 0; row < all.size(); ++row) addPairRow(request, all, row, sheet);
  return sheet;
}

}  // namespace

Figure densityOf(const PlotRequest& request, const QuantityDraws& draws) {
  const std::vector<Sample> samples = request.sources.size() > 1
                                          ? byTrace(request, draws)
                                          : byChain(draws.traces.front(), request.sources.front().isPreview);
  Figure figure = draws.isWhole ? integerBarsOf(draws.label, samples, 40)
                                : curvesOf(draws.label, samples, request.sources.size() == 1);
  if (std::ranges::all_of(figure.series, [](const Series& series) { return series.y.empty(); }))
    figure.note = QObject::tr("no draw is finite");
  figure.y.label = draws.isWhole ? QObject::tr("Probability") : QObject::tr("Density");
  figure.x.label = draws.label;
  figure.y.showsTicks = figure.y.showsLabel = figure.x.showsLabel = false;
  return figure;
}

Sheet drawDensities(const PlotRequest& request) {
  std::vector<Figure> figures;
  for (const QuantityDraws& draws : readDraws(request)) {
    Figure& figure = figures.emplace_back(densityOf(request, draws));
    figure.y.showsTicks = figure.y.showsLabel = true;
  }
  return gridOf(std::move(figures));
}

Sheet drawHistograms(const PlotRequest& request) {
  std::vector<Figure> figures;
  for (const QuantityDraws& draws : readDraws(request)) {
    const std::vector<Sample> samples = byTrace(request, draws);
    Figure& figure = figures.emplace_back(draws.isWhole ? integerBarsOf(draws.label, samples, 50)
                                                        : histogramOf(draws.label, samples));
    const Series& bars = figure.series.front();
    if (samples.size() > 1 || bars.y.empty() || bars.style != Style::Bars) continue;
    const double below = -0.05 * std::ranges::max(bars.y);
    const stats::Spread spread = stats::spreadOf(samples.front().values, request.interval);
    Series interval{.style = Style::Intervals,
                    .name = QObject::tr("Median and %1").arg(fromUtf8(stats::describe(request.interval))),
                    .ink = {Ink::Role::Strong},
                    .weight = 1.3};
    addInterval(interval, below, spread.median, spread.chosen);
    figure.series.push_back(std::move(interval));
    figure.y.lower = 2 * below;
  }
  return gridOf(std::move(figures));
}

Sheet drawPairs(const PlotRequest& request) {
  return pairsOf(request, readDraws(request));
}

Sheet drawUnconstrainedPairs(const PlotRequest& request) {
  const PlotSource& source = request.sources.front();
  if (!source.fit) {
    Sheet sheet = drawPairs(request);
    sheet.caption = QObject::tr("These are on their own scale: only the posterior of a run has another.");
    return sheet;
  }
  std::vector<QuantityDraws> all = readDraws(request);
  const trace::Group& posterior = source.trace->posterior();
  std::vector<analysis::Unconstrained> elements;
  for (const auto& [variable, element] : request.quantities)
    elements.push_back({posterior.variables[variable].name, element});
  analysis::unconstrainDraws(*source.fit->get(request.stop), elements,
                             trace::selectDraws(posterior, source.selection), request.stop);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (elements[i].values.empty()) continue;
    all[i].label = QObject::tr("%1, unconstrained").arg(all[i].label);
    for (auto next = elements[i].values.begin(); TraceDraws::Chain & chain : all[i].traces.front().chains) {
      for (double& value : chain.values) value = *next++;
    }
  }
  return pairsOf(request, all);
}

}  // namespace credence::ui
