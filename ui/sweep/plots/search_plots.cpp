// Plots of a search for the best trial.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/sweep/results/findings.h"
#include "ui/common/text.h"
#include "ui/sweep/plots/plot_parts.h"

namespace credence::ui {
namespace {

using Style = Series::Style;
using sweep::TrialStatus;

constexpr std::size_t mostPoints = 2000;

SweepPlot awaitingResults() {
  return onlyWords(QObject::tr("The plot appears when a trial has results."));
}

/// Adds a figure of three series: the pruned trials, those that are done, and `marked` in its own style.
void addTrials(SweepPlot& plot, const TrialView& view, std::size_t x, std::size_t y,
               const sweep::Rows& marked, const QString& markedName) {
  const sweep::Results& results = *view.results;
  sweep::Rows all = having(view.rows, y);
  std::erase_if(all, [](const auto& row) {
    return row->status != TrialStatus::Done && row->status != TrialStatus::Pruned;
  });
  const Dimension across(results, x, all);
  const sweep::Rows rows = someOf(all, mostPoints);
  Figure figure{.note = countOf(rows.size(), all.size()),
                .x = across.axis(),
                .y = Dimension(results, y, all).axis(),
                .series = {{.style = Style::Points, .ink = {Ink::Role::Muted}, .opacity = 0.5},
                           {.style = Style::Points, .ink = Ink::palette(0), .weight = 1.2, .opacity = 0.8},
                           {.style = Style::Points, .ink = Ink::palette(1), .weight = 1.8}}};
  const std::size_t first = plot.trials.size();
  plot.trials.resize(first + figure.series.size());
  const auto add = [&](std::size_t position, const QString& name, const sweep::Row& row) {
    Series& series = figure.series[position];
    series.name = name;
    series.x.push_back(across.place(row));
    series.y.push_back(row[y].number);
    series.notes.push_back(tagOf(results, row));
    plot.trials[first + position].push_back(row.index);
  };
  for (const auto& row : rows) {
    const bool isDone = row->status == TrialStatus::Done;
    add(isDone ? 1 : 0, isDone ? QObject::tr("Done") : QObject::tr("Pruned"), *row);
  }
  for (const auto& row : marked) add(2, markedName, *row);
  plot.sheet.figures.push_back(std::move(figure));
}

Series stepsThrough(const Series& points) {
  Series line{.style = Style::Curve, .ink = points.ink, .weight = 0.8};
  for (std::size_t i = 0; i < points.x.size(); ++i) {
    line.x.insert(line.x.end(), 2, points.x[i]);
    line.y.insert(line.y.end(), {points.y[i == 0 ? 0 : i - 1], points.y[i]});
  }
  return line;
}

std::vector<std::size_t> variedColumns(const sweep::Results& results) {
  std::vector<std::size_t> columns = columnsFor(Offer::Parameter, results);
  std::erase(columns, sweep::column::trial);
  return columns;
}

}  // namespace

SweepPlot drawHistory(const TrialView& view, const Picks& /*picks*/, const std::stop_token& /*stop*/) {
  const sweep::Results& results = *view.results;
  const sweep::Leaders leaders = results.spec ? sweep::leadersOf(results, view.rows) : sweep::Leaders();
  if (leaders.front.empty()) return awaitingResults();
  const sweep::Objective& objective = results.spec->search().objectives.front();
  const std::size_t column = leaders.columns.front();
  sweep::Rows inOrder = having(view.rows, column);
  sweep::sortRows(inOrder, sweep::column::trial, false);
  sweep::Rows records;
  const auto lossOf = [&](const auto& row) { return objective.lossOf((*row)[column].number); };
  for (const auto& row : inOrder) {
    if (row->status == TrialStatus::Done && (records.empty() || lossOf(row) < lossOf(records.back())))
      records.push_back(row);
  }
  SweepPlot plot{.sheet = {.name = "history"}};
  addTrials(plot, view, sweep::column::trial, column, records, QObject::tr("Best so far"));
  std::vector<Series>& series = plot.sheet.figures[0].series;
  Series line = stepsThrough(series.back());
  line.x.push_back(static_cast<double>(inOrder.back()->index));
  line.y.push_back(line.y.back());
  series.push_back(std::move(line));
  if (!leaders.error) return plot;
  const double best = series.back().y.back();
  series.push_back({.style = Style::Band,
                    .name = QObject::tr("Twice the error of the best"),
                    .ink = Ink::palette(1),
                    .x = {static_cast<double>(inOrder.front()->index), series.back().x.back()},
                    .low = std::vector(2, best - 2 * *leaders.error),
                    .high = std::vector(2, best + 2 * *leaders.error),
                    .opacity = 0.15});
  return plot;
}

SweepPlot drawPareto(const TrialView& view, const Picks& /*picks*/, const std::stop_token& /*stop*/) {
  const sweep::Leaders leaders =
      view.results->spec ? sweep::leadersOf(*view.results, view.rows) : sweep::Leaders();
  if (leaders.front.empty()) return awaitingResults();
  SweepPlot plot{.sheet = {.name = "pareto"}};
  addTrials(plot, view, leaders.columns.front(), leaders.columns.back(), leaders.front,
            QObject::tr("Pareto front"));
  std::vector<Series>& series = plot.sheet.figures[0].series;
  series.push_back(stepsThrough(series.back()));
  return plot;
}

SweepPlot drawSlices(const TrialView& view, const Picks& picks, const std::stop_token& /*stop*/) {
  const std::vector<std::size_t> columns = variedColumns(*view.results);
  if (!picks[0] || columns.empty()) return awaitingResults();
  const sweep::Rows best = sweep::leadersOf(*view.results, view.rows).front;
  SweepPlot plot{.sheet = {.name = "slices",
                           .widths = std::vector<double>(std::min<std::size_t>(columns.size(), 3), 1)}};
  for (const std::size_t column : std::span(columns).first(std::min(columns.size(), 3 * mostAxes))) {
    addTrials(plot, view, column, *picks[0], best, QObject::tr("Best"));
    plot.sheet.figures.back().y.link = 1;
  }
  return plot;
}

SweepPlot drawImportance(const TrialView& view, const Picks& picks, const std::stop_token& /*stop*/) {
  const std::vector<std::size_t> columns = variedColumns(*view.results);
  if (!picks[0] || columns.empty()) return awaitingResults();
  const std::vector<double> shares = sweep::importanceOf(*view.results, view.rows, columns, *picks[0]);
  std::vector<std::size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&shares](std::size_t i) { return shares[i]; });
  order.resize(std::min(order.size(), 2 * mostAxes));
  Series bars{.style = Style::Bars, .ink = Ink::palette(0), .isSideways = true, .barWidth = 0.6};
  std::vector<QString> names;
  for (const std::size_t i : order) {
    bars.x.push_back(100 * shares[i]);
    bars.y.push_back(static_cast<double>(names.size()));
    names.push_back(fromUtf8(view.results->columns[columns[i]].name));
  }
  Figure figure{.note = QObject::tr("Among the trials that ran, without interactions"),
                .x = {.label = QObject::tr("Share of the variance in the ranks of %1 (%)")
                                   .arg(fromUtf8(view.results->columns[*picks[0]].name)),
                      .lower = 0},
                .y = {.ticks = ticksNamed(names),
                      .lower = -0.5,
                      .upper = static_cast<double>(names.size()) - 0.5,
                      .isReversed = true},
                .series = {std::move(bars)}};
  return {.sheet = {.name = "importance", .figures = {std::move(figure)}}};
}

}  // namespace credence::ui
