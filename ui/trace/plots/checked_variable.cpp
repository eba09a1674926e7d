#include "ui/trace/plots/checked_variable.h"

#include <QObject>
#include <cmath>
#include <numeric>

#include "core/stats/histograms.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using Style = Series::Style;

constexpr std::size_t mostVariables = 9;
constexpr std::size_t mostGroups = 100;

QString listOf(const std::vector<std::string>& names) {
  constexpr std::size_t mostListed = 40;
  QStringList list;
  for (const std::string& name : std::span(names).first(std::min(names.size(), mostListed)))
    list << fromUtf8(name);
  return list.join(", ") + (names.size() > mostListed ? ", …" : "");
}

void findGroups(CheckedVariable& variable) {
  const QString& by = variable.request.check.by;
  if (by.isEmpty()) {
    std::vector<std::size_t>& all = variable.groups.emplace_back().positions;
    all.resize(variable.replicated.observations.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    return;
  }
  variable.groups = analysis::groupsOf(variable.column(by));
  if (variable.groups.size() <= mostGroups) return;
  variable.remarks << QObject::tr("The plot shows the first %1 of %2 groups.")
                          .arg(formatCount(mostGroups), formatCount(variable.groups.size()));
  variable.groups.resize(mostGroups);
}

/// Gives one axis of every figure the same ends.
void share(std::span<Figure> figures, Axis Figure::*which, int link) {
  stats::Interval all{stats::undefined, stats::undefined};
  for (const Figure& figure : figures) {
    stats::Interval own{stats::undefined, stats::undefined};
    const auto add = [&own](std::span<const double> values) {
      for (const double value : values) {
        if (std::isfinite(value)) own = {std::fmin(own.lower, value), std::fmax(own.upper, value)};
      }
    };
    for (const Series& series : figure.series) {
      if (which == &Figure::x) add(series.x);
      for (const auto* values : {&series.y, &series.low, &series.high}) {
        if (which == &Figure::y) add(*values);
      }
    }
    all = {std::fmin(all.lower, (figure.*which).lower.value_or(own.lower)),
           std::fmax(all.upper, (figure.*which).upper.value_or(own.upper))};
  }
  for (Figure& figure : figures) {
    Axis& axis = figure.*which;
    axis.link = link;
    if (!(all.lower < all.upper) || !axis.ticks.empty()) continue;
    axis.lower = std::lerp(all.lower, all.upper, axis.lower ? 0 : -0.06);
    axis.upper = std::lerp(all.lower, all.upper, axis.upper ? 1 : 1.06);
  }
}

}  // namespace

void shareAxes(std::span<Figure> figures, SharedAxes shared, int link) {
  if (figures.size() > 1 && shared != SharedAxes::None) share(figures, &Figure::y, link + 1);
  if (figures.size() > 1 && shared == SharedAxes::Both) share(figures, &Figure::x, link + 2);
}

Sheet panelsOf(std::vector<Figure> figures) {
  const std::size_t count = figures.size();
  if (count == 0) return {};
  if (count <= 9) return gridOf(std::move(figures), 200);
  return gridOf(std::move(figures), 140, count > 16 ? 5 : 4);
}

analysis::DataColumn CheckedVariable::column(const QString& wanted) const {
  if (std::optional<analysis::DataColumn> found = columns.find(wanted.toStdString()))
    return std::move(*found);
  const QString problem = wanted.isEmpty()
                              ? QObject::tr("choose a column to plot %1 against").arg(name)
                              : QObject::tr("%1 is no column with a value for each %2").arg(wanted, name);
  throw Error(QObject::tr("%1; the columns are %2").arg(problem, listOf(columns.names())).toStdString());
}

QString CheckedVariable::simulatedName() const {
  return checks.isOfPrior() ? QObject::tr("Simulated from the prior") : QObject::tr("Simulated");
}

QString CheckedVariable::labelAt(std::size_t position) const {
  const std::string label = replicated.simulated.label(replicated.observations[position].element);
  return name + fromUtf8(label.substr(replicated.simulated.name.size()));
}

std::vector<Series> CheckedVariable::observedAt(std::span<const double> x,
                                                std::span<const std::size_t> positions) const {
  const bool isCrowd = positions.size() > 300;
  std::vector<Series> all;
  for (const auto& [title, ink] : {std::pair(QObject::tr("Observed"), Ink{Ink::Role::Strong}),
                                   {QObject::tr("Censored: at least this"), Ink::palette(1)},
                                   {QObject::tr("Censored: at most this"), Ink::palette(3)}}) {
    all.push_back({.style = Style::Points,
                   .name = title,
                   .ink = ink,
                   .weight = isCrowd ? 0.55 : 0.8,
                   .opacity = isCrowd ? 0.45 : 0.85});
  }
  for (const std::size_t i : positions) {
    Series& dots = all[static_cast<std::size_t>(replicated.observations[i].seen)];
    dots.x.push_back(x[i]);
    dots.y.push_back(replicated.observations[i].value);
    dots.notes.push_back(labelAt(i));
  }
  return all;
}

analysis::Checks checksOf(const PlotSource& source, const std::stop_token& stop) {
  std::optional<array::NamedArrays> data;
  if (!source.dataFile.empty()) data = run::loadData(source.dataFile);
  if (!source.fit) return {*source.trace, source.selection, nullptr, std::move(data)};
  return {*source.trace, source.selection, source.fit->get(stop), std::move(data), source.fit->observed()};
}

Axis axisOf(const analysis::DataColumn& column) {
  Axis axis{.label = fromUtf8(column.name), .isWhole = stats::areWhole(column.values)};
  for (const std::string& label : column.labels)
    axis.ticks.push_back({static_cast<double>(axis.ticks.size() + 1), fromUtf8(label)});
  return axis;
}

void dodge(std::span<double> x, std::span<const std::size_t> positions) {
  std::map<double, std::vector<std::size_t>> ties;
  for (const std::size_t i : positions) {
    if (std::isfinite(x[i])) ties[x[i]].push_back(i);
  }
  double gap = ties.size() == 1 ? 1 : INFINITY;
  double before = -INFINITY;
  for (const auto& [value, tied] : ties) gap = std::min(gap, value - std::exchange(before, value));
  for (const auto& [value, tied] : ties) {
    const auto count = static_cast<double>(tied.size());
    for (std::size_t k = 0; k < tied.size(); ++k)
      x[tied[k]] = value + 0.6 * gap * ((static_cast<double>(k) + 0.5) / count - 0.5);
  }
}

std::vector<Series> intervalsAt(std::span<const double> x, std::span<const stats::Predicted> predicted,
                                std::span<const std::size_t> positions, const QString& name,
                                stats::IntervalChoice choice, Ink ink) {
  const bool isCrowd = positions.size() > 80;
  Series outer{.style = Style::Intervals,
               .name = QObject::tr("%1: %2").arg(name, fromUtf8(stats::describe(choice))),
               .ink = ink,
               .weight = isCrowd ? 0.8 : 1.1,
               .opacity = 0.35};
  Series inner{.style = Style::Intervals,
               .name = fromUtf8(stats::describe({choice.kind, 0.5})),
               .ink = ink,
               .weight = isCrowd ? 1.5 : 2.2,
               .opacity = 0.7};
  Series medians{
      .style = Style::Points, .name = QObject::tr("Median"), .ink = ink, .weight = isCrowd ? 0.5 : 1};
  for (const std::size_t i : positions) {
    const stats::Spread& spread = predicted[i].spread;
    for (const auto& [series, interval] : {std::pair(&outer, spread.chosen), {&inner, spread.half}}) {
      series->x.push_back(x[i]);
      series->y.push_back(stats::undefined);
      series->low.push_back(interval.lower);
      series->high.push_back(interval.upper);
    }
    medians.x.push_back(x[i]);
    medians.y.push_back(spread.median);
  }
  return {std::move(outer), std::move(inner), std::move(medians)};
}

Sheet drawChecked(const PlotRequest& request, SharedAxes shared,
                  const std::function<std::vector<Figure>(const CheckedVariable&)>& draw) {
  if (request.sources.front().isPreview)
    return {.caption = QObject::tr("This plot begins when warm-up ends.")};
  const analysis::Checks checks = checksOf(request.sources.front(), request.stop);
  std::vector<std::string> names = checks.names();
  if (names.empty()) {
    return {.caption =
                QObject::tr("A predictive check needs observations and simulations of the same size: the "
                            "groups observed_data and posterior_predictive, or data y with a generated "
                            "quantity y_rep.")};
  }
  if (const std::string wanted = request.check.variable.toStdString(); !wanted.empty()) {
    if (std::ranges::count(names, wanted) == 0)
      return {
          .caption =
              QObject::tr("%1 is not among the observed: %2.").arg(request.check.variable, listOf(names))};
    names = {wanted};
  }
  QStringList remarks;
  if (names.size() > mostVariables) {
    remarks
        << QObject::tr("The plot shows %1 of %2 observed variables.").arg(mostVariables).arg(names.size());
    names.resize(mostVariables);
  }
  std::vector<Figure> figures;
  for (const std::string& name : names) {
    try {
      CheckedVariable variable{request, checks, remarks, checks.replicated(name)};
      findGroups(variable);
      std::vector<Figure> own = draw(variable);
      for (std::size_t i = 0; i < own.size() && !request.check.by.isEmpty(); ++i)
        own[i].title = (names.size() > 1 ? variable.name + ", " : "") + fromUtf8(variable.groups[i].label);
      shareAxes(own, shared, 2 * static_cast<int>(figures.size()));
      std::ranges::move(own, std::back_inserter(figures));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      remarks << reasonOf(error);
    }
  }
  const std::size_t count = figures.size();
  Sheet sheet = panelsOf(std::move(figures));
  remarks.removeDuplicates();
  if (count > 0 && checks.isOfPrior())
    remarks.prepend(QObject::tr("A check of the prior, which has not seen the data."));
  sheet.caption = remarks.join(' ');
  return sheet;
}

}  // namespace credence::ui
