// Plots of the probabilities of integers' values.

#include <QObject>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/trace/plots/marginals.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {
namespace {

/// The first name, if the names are whole numbers that count up by one.
std::optional<double> startOfCount(const std::vector<QString>& names) {
  const qint64 first = names.empty() ? 0 : names.front().toInt();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != QString::number(first + static_cast<qint64>(i))) return std::nullopt;
  }
  return static_cast<double>(first);
}

/// The elements of one variable, on the same axes if it has few values.
void addCategories(const PlotRequest& request, std::span<const QuantityDraws> elements,
                   std::vector<Figure>& figures) {
  constexpr std::size_t mostShared = 12;
  std::vector<double> all;
  for (const QuantityDraws& draws : elements) {
    const std::vector<double> own = pool(byTrace(request, draws));
    all.insert(all.end(), own.begin(), own.end());
  }
  const stats::Bins shared = stats::chooseBins(all, true, mostShared);
  const bool isShared = elements.size() > 1 && shared.width == 1;
  for (const QuantityDraws& draws : elements) {
    const std::vector<Sample> samples = byTrace(request, draws);
    figures.push_back(isShared ? barsOf(draws.label, samples, true, shared)
                               : integerBarsOf(draws.label, samples, 200));
    figures.back().x.label = QObject::tr("Value");
    if (isShared) figures.back().y.upper = 1.05;
  }
}

Figure categoryMapOf(const trace::Variable& variable, std::span<const QuantityDraws> elements) {
  std::vector<Sample> samples;
  for (const QuantityDraws& draws : elements) samples.push_back({{}, draws.traces.front().pooled()});
  const stats::Bins bins = stats::chooseBins(pool(samples), true, 100);
  HeatMap map{.columns = elements.size(),
              .values = std::vector<double>(elements.size() * bins.count),
              .label = QObject::tr("Probability"),
              .firstY = bins.firstCentre,
              .stepY = bins.width,
              .lower = 0,
              .upper = 1};
  std::vector<QString> names;
  for (std::size_t column = 0; column < elements.size(); ++column) {
    const std::vector<double> shares = stats::sharesIn(bins, samples[column].values);
    for (std::size_t row = 0; row < bins.count; ++row) map.values[row * map.columns + column] = shares[row];
    const QString index = elements[column].label.mid(fromUtf8(variable.name).size() + 1);
    names.push_back(index.isEmpty() ? elements[column].label : index.chopped(1));
  }
  // Among many values no probability comes near 1.
  if (bins.count > 10) map.upper.reset();
  const std::optional<double> start = startOfCount(names);
  map.firstX = start.value_or(0);
  const bool isNamed = variable.dimensions.size() == 1 && !variable.dimensions.front().name.empty() &&
                       variable.dimensions.front().name.find("_dim_") == std::string::npos;
  return {.title = fromUtf8(variable.name),
          .x = {.label = isNamed ? fromUtf8(variable.dimensions.front().name) : QObject::tr("Element"),
                .ticks = start ? std::vector<Tick>() : ticksNamed(names),
                .isWhole = true},
          .y = {.label = QObject::tr("Value"), .isWhole = true},
          .heatMap = std::move(map)};
}

}  // namespace

Sheet drawCategories(const PlotRequest& request) {
  std::vector<Figure> figures;
  const std::vector<QuantityDraws> all = readDraws(request);
  const auto variableOf = [](const QuantityDraws& draws) { return draws.label.section('[', 0, 0); };
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(), [&](const QuantityDraws& draws) {
      return variableOf(draws) != variableOf(*first);
    });
    addCategories(request, {first, end}, figures);
    first = end;
  }
  return gridOf(std::move(figures));
}

Sheet drawCategoryMap(const PlotRequest& request) {
  constexpr std::size_t mostMaps = 12;
  const trace::Group& posterior = request.sources.front().trace->posterior();
  std::vector<Quantity> rest = request.quantities;
  std::ranges::sort(rest);
  Sheet sheet{.rowHeight = 190};
  for (auto first = rest.begin(); first != rest.end();) {
    if (sheet.figures.size() == mostMaps) {
      sheet.caption = QObject::tr("Only %1 of the variables are shown.").arg(mostMaps);
      break;
    }
    const auto end = std::ranges::upper_bound(rest, first->variable, {}, &Quantity::variable);
    PlotRequest part = request;
    part.quantities.assign(first, end);
    const trace::Variable& variable = posterior.variables[first->variable];
    if (!variable.dimensions.empty()) sheet.figures.push_back(categoryMapOf(variable, readDraws(part)));
    first = end;
  }
  if (sheet.figures.empty()) sheet.caption = QObject::tr("No array of integers matches.");
  return sheet;
}

}  // namespace credence::ui
