#include "ui/trace/plots/plot_request.h"

#include <QLocale>
#include <QObject>
#include <algorithm>
#include <cmath>

#include "core/analysis/fit.h"
#include "core/base/error.h"
#include "core/formats/tables/results/result_table.h"
#include "core/stats/histograms.h"
#include "core/stats/series.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using trace::DrawSlice;

/// The part of a chain that every quantity shares.
TraceDraws::Chain readFrame(const PlotSource& source, const DrawSlice& slice) {
  TraceDraws::Chain chain{slice.chain, stats::chainId(*source.trace, slice.chain), slice.first, slice.step};
  if (source.isPreview) {
    // Divergences are normal while the step size is being tuned.
    chain.iterations = stats::readStatistic(*source.trace, "iteration", {&slice, 1});
    return chain;
  }
  const std::vector<double> diverging =
      stats::readStatistic(*source.trace, trace::divergingStatistic, {&slice, 1});
  for (std::size_t i = 0; i < diverging.size(); ++i) {
    if (diverging[i] > 0) chain.divergent.push_back(i);
  }
  return chain;
}

bool hasLabels(const trace::Variable& variable) {
  return std::ranges::any_of(variable.dimensions,
                             [](const trace::Dimension& axis) { return !axis.labels.empty(); });
}

/// Where each of the first source's quantities is in another group.
std::vector<std::optional<Quantity>> locate(const PlotRequest& request, const trace::Group& group) {
  const trace::Group& own = request.sources.front().trace->posterior();
  std::vector<std::optional<Quantity>> places(request.quantities.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto [index, element] = request.quantities[i];
    const trace::Variable& variable = own.variables.at(index);
    const trace::Variable* other = &group == &own ? &variable : group.find(variable.name);
    if (other == nullptr) continue;
    const auto position = static_cast<std::size_t>(other - group.variables.data());
    // Stan counts from 1 and Python from 0, so equal shapes go by position unless both have labels.
    if (other->shape() == variable.shape() &&
        (!hasLabels(variable) || !hasLabels(*other) || other->label(element) == variable.label(element))) {
      places[i] = {position, element};
      continue;
    }
    const std::string label = variable.label(element);
    for (std::size_t candidate = 0; candidate < other->size() && !places[i]; ++candidate) {
      if (other->label(candidate) == label) places[i] = {position, candidate};
    }
  }
  return places;
}

void addSource(const PlotRequest& request, std::size_t index, std::vector<QuantityDraws>& result) {
  const PlotSource& source = request.sources[index];
  const trace::Group& group = source.trace->posterior();
  const std::vector<std::optional<Quantity>> places = locate(request, group);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!places[i]) continue;
    result[i].traces.push_back({.source = index});
    // Nothing shows that a position is the element of that label, so the figure says which was taken.
    const auto [variable, element] = *places[i];
    const trace::Variable& own =
        request.sources.front().trace->posterior().variables[request.quantities[i].variable];
    if (hasLabels(own) != hasLabels(group.variables[variable]))
      result[i].label += " / " + fromUtf8(group.variables[variable].label(element));
  }
  for (const DrawSlice& slice : trace::selectDraws(group, source.selection)) {
    if (slice.count == 0) continue;
    const TraceDraws::Chain frame = readFrame(source, slice);
    // Neighbours are stored together, so they are read together.
    for (std::size_t first = 0, end = 1; first < places.size(); first = end++) {
      if (!places[first]) continue;
      if (request.stop.stop_requested()) throw Cancelled();
      const auto [variable, element] = *places[first];
      while (end < places.size() && places[end] == Quantity{variable, element + end - first}) ++end;
      const std::vector<double> values =
          trace::readSeries(group.variables[variable], {element, end - first}, {&slice, 1});
      for (std::size_t i = first; i < end; ++i) {
        const auto part = std::span(values).subspan((i - first) * slice.count, slice.count);
        result[i].traces.back().chains.emplace_back(frame).values.assign(part.begin(), part.end());
      }
    }
  }
}

}  // namespace

std::vector<double> TraceDraws::pooled() const {
  std::size_t shortest = chains.empty() ? 0 : chains.front().values.size();
  for (const Chain& chain : chains) shortest = std::min(shortest, chain.values.size());
  std::vector<double> values;
  values.reserve(shortest * chains.size());
  for (const Chain& chain : chains)
    values.insert(values.end(), chain.values.data(), chain.values.data() + shortest);
  return values;
}

std::vector<QuantityDraws> readDraws(const PlotRequest& request) {
  const trace::Group& posterior = request.sources.front().trace->posterior();
  std::vector<QuantityDraws> result;
  for (const auto& [variable, element] : request.quantities)
    result.push_back({.label = fromUtf8(posterior.variables.at(variable).label(element))});
  for (std::size_t source = 0; source < request.sources.size(); ++source) addSource(request, source, result);
  for (QuantityDraws& draws : result) {
    std::erase_if(draws.traces, [](const TraceDraws& one) { return one.chains.empty(); });
    // Text formats do not say which variables are integers.
    draws.isWhole = std::ranges::all_of(draws.traces, [](const TraceDraws& one) {
      return std::ranges::all_of(one.chains, stats::areWhole, &TraceDraws::Chain::values);
    });
  }
  std::erase_if(result, [](const QuantityDraws& draws) { return draws.traces.empty(); });
  return result;
}

Series seriesOf(const TraceDraws::Chain& chain, Series::Style style) {
  return {.style = style, .name = QObject::tr("Chain %1").arg(chain.id), .ink = Ink::palette(chain.position)};
}

Series seriesOf(const PlotRequest& request, const TraceDraws& draws, Series::Style style) {
  return {.style = style,
          .name = request.sources.size() > 1 ? request.sources[draws.source].name : QString(),
          .ink = Ink::palette(draws.source)};
}

QString formatFixed(double value, int decimals) {
  return std::isfinite(value) ? QLocale()
                                    .toString(formats::withoutSignedZero(value, decimals), 'f', decimals)
                                    .replace('-', u'−')
                              : formatNumber(value);
}

QString reasonOf(const Error& error) {
  const auto* inProgram = dynamic_cast<const lang::ProgramError*>(&error);
  if (inProgram == nullptr) return QObject::tr("This cannot be drawn: %1.").arg(error.what());
  return QObject::tr("On line %1, %2.")
      .arg(inProgram->position().line)
      .arg(fromUtf8(inProgram->diagnostic().message));
}

Sheet gridOf(std::vector<Figure> figures, int rowHeight, std::size_t mostColumns) {
  const std::size_t count = figures.size();
  const std::size_t columns = count == 4 ? 2 : std::clamp<std::size_t>(count, 1, mostColumns);
  const bool sharesY =
      std::ranges::all_of(figures, [&](const Figure& one) { return one.y.label == figures.front().y.label; });
  for (std::size_t i = 0; i < count; ++i) {
    if (sharesY && i % columns > 0) figures[i].y.showsLabel = false;
    if (i / columns < (count - 1) / columns &&
        figures[std::min(i + columns, count - 1)].x.label == figures[i].x.label)
      figures[i].x.showsLabel = false;
  }
  return {.figures = std::move(figures), .widths = std::vector<double>(columns, 1), .rowHeight = rowHeight};
}

}  // namespace credence::ui
