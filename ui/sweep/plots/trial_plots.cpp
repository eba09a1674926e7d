// Plots with a curve or a row for each trial.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/sweep/trials/command_trial.h"
#include "ui/common/text.h"
#include "ui/sweep/plots/plot_parts.h"

namespace credence::ui {
namespace {

// Beyond these a plot shows no more, and only gets slower.
constexpr std::size_t mostCurves = 48;
constexpr std::size_t mostCurvePoints = 500;
constexpr std::size_t mostForestRows = 100;
constexpr std::size_t mostPanelRows = 16;

/// Against what the reports count, if they count something, and otherwise against their own number.
Series& addReports(Series& curve, const std::vector<sweep::Json>& reports, const std::string& name, Axis& x) {
  const std::size_t stride = reports.size() / mostCurvePoints + 1;
  for (std::size_t i = (reports.size() + stride - 1) % stride; i < reports.size(); i += stride) {
    const sweep::Json* value = sweep::findPath(reports[i], name);
    if (value == nullptr) continue;
    curve.y.push_back(sweep::numberOf(*value).value_or(NAN));
    curve.x.push_back(static_cast<double>(i + 1));
    for (const char* counter : {"iteration", "epoch", "step"}) {
      const sweep::Json* count = name != counter ? sweep::findKey(reports[i], counter) : nullptr;
      if (count == nullptr || !count->is_number()) continue;
      curve.x.back() = count->get<double>();
      x.label = counter;
    }
  }
  return curve;
}

/// `3: scale = 2, seed = 1`.
QString forestLabel(const sweep::Results& results, const sweep::Row& row) {
  QStringList texts;
  for (const std::size_t column : columnsFor(Offer::Parameter, results)) {
    if (column != sweep::column::trial && !row[column].isEmpty() && std::cmp_less(texts.size(), mostAxes))
      texts << settingOf(fromUtf8(results.columns[column].name), describe(row[column]));
  }
  return QString::number(row.index) + (texts.empty() ? "" : ": " + texts.join(", "));
}

}  // namespace

SweepPlot drawCurves(const TrialView& view, const Picks& picks, const std::stop_token& stop) {
  const sweep::Results& results = *view.results;
  const QString none =
      QObject::tr("Curves show what a command reports: each line of its output that is a JSON object.");
  if (!picks[0]) return onlyWords(none);
  const std::string& name = results.columns[*picks[0]].name;
  const Grouping groups(view, picks[2]);
  const sweep::Rows rows = someOf(view.rows, mostCurves);
  Figure figure{.x = {.label = QObject::tr("report"), .isWhole = true}, .y = {.label = fromUtf8(name)}};
  SweepPlot plot;
  double low = INFINITY;
  double high = 0;
  for (const auto& row : rows) {
    if (stop.stop_requested()) throw Cancelled();
    Series curve = groups.series(groups.of(*row), Series::Style::Curve);
    const auto folder = sweep::trialFolder(results.sweep.folder, results.spec->id(row->index));
    if (addReports(curve, sweep::readReports(folder), name, figure.x).y.empty()) continue;
    for (const double value : curve.y) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
    if (curve.y.size() == 1) curve.style = Series::Style::Points;
    curve.weight = 0.6;
    curve.notes.assign(curve.y.size(), tagOf(results, *row));
    figure.series.push_back(std::move(curve));
    plot.trials.push_back({row->index});
  }
  if (figure.series.empty()) return onlyWords(none);
  figure.y.isLog = low > 0 && high > 100 * low;
  figure.note = countOf(rows.size(), view.rows.size());
  plot.sheet = {.name = "curves", .figures = {std::move(figure)}};
  return plot;
}

/// A long one is cut into panels with one scale, so that an axis is in sight wherever it is scrolled to.
SweepPlot drawForest(const TrialView& view, const Picks& picks, const std::stop_token& /*stop*/) {
  const sweep::Results& results = *view.results;
  const auto interval = picks[0] ? intervalOf(results, *picks[0]) : std::nullopt;
  const sweep::Rows all = interval ? having(view.rows, *picks[0]) : sweep::Rows();
  if (all.empty())
    return onlyWords(QObject::tr("A forest plot shows one quantity of a model across its trials."));
  const std::size_t count = std::min(all.size(), mostForestRows);
  const std::size_t panels = (count + mostPanelRows - 1) / mostPanelRows;
  const std::size_t panelRows = (count + panels - 1) / panels;
  const Grouping groups(view, picks[2]);
  const QString quantity = quantityOf(results, *picks[0]);
  Figure blank{.x = {.label = QObject::tr("%1: mean and 90% interval").arg(quantity), .link = 1},
               .y = {.lower = -0.5, .upper = static_cast<double>(panelRows) - 0.5, .isReversed = true}};
  for (std::size_t group = 0; group < groups.count(); ++group) {
    blank.series.push_back(groups.series(group, Series::Style::Intervals));
    blank.series.back().isSideways = true;
  }
  SweepPlot plot{.sheet = {.name = "forest",
                           .caption = QObject::tr("In the table's order"),
                           .figures = std::vector(panels, blank),
                           .rowHeight = std::max(200, 70 + 17 * static_cast<int>(panelRows))},
                 .trials = std::vector<std::vector<std::uint64_t>>(panels * groups.count())};
  for (std::size_t i = 0; i < count; ++i) {
    const sweep::Row& row = *all[i];
    Figure& figure = plot.sheet.figures[i / panelRows];
    Series& series = figure.series[groups.of(row)];
    series.x.push_back(row[*picks[0]].number);
    series.y.push_back(static_cast<double>(figure.y.ticks.size()));
    series.low.push_back(row[interval->first].number);
    series.high.push_back(row[interval->second].number);
    series.notes.push_back(tagOf(results, row));
    figure.y.ticks.push_back({series.y.back(), forestLabel(results, row)});
    plot.trials[i / panelRows * groups.count() + groups.of(row)].push_back(row.index);
  }
  // A mean may lie outside its interval.
  std::vector<double> ends;
  for (const auto& row : std::span(all).first(count)) {
    for (const std::size_t column : {*picks[0], interval->first, interval->second}) {
      if (std::isfinite((*row)[column].number)) ends.push_back((*row)[column].number);
    }
  }
  const auto [low, high] = std::ranges::minmax(ends);
  const double room = high > low ? 0.04 * (high - low) : std::max(1.0, std::abs(low));
  for (Figure& figure : plot.sheet.figures) {
    figure.x.lower = low - room;
    figure.x.upper = high + room;
  }
  Figure& top = plot.sheet.figures.front();
  top.title = QObject::tr("%1 by trial").arg(quantity);
  if (count < all.size())
    top.note = QObject::tr("The first %1 of %2").arg(formatCount(count), formatCount(all.size()));
  return plot;
}

}  // namespace credence::ui
