#include "ui/plots/plot_kinds.h"

#include <QObject>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/stats/density.h"
#include "core/stats/thinning.h"
#include "core/trace/selection.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// About as many as the widest trace plot has pixels.
constexpr std::size_t displayColumns = 1000;

/// Empty if the trace does not record it for every draw of the slice.
std::vector<double> readStatistic(const trace::Trace& trace, std::string_view name,
                                  const trace::DrawSlice& slice) {
  const trace::Group* group = trace.find(trace::sampleStatsGroup);
  const trace::Variable* statistic = group != nullptr ? group->find(name) : nullptr;
  if (statistic == nullptr || group->lengths.at(slice.chain) < slice.count) return {};
  return trace::readSeries(*statistic, 0, slice);
}

/// The part of a chain that every quantity shares.
QuantityDraws::Chain readFrame(const trace::Trace& trace, const trace::DrawSlice& slice, bool isPreview) {
  QuantityDraws::Chain chain;
  if (isPreview) chain.positions = readStatistic(trace, "iteration", slice);
  if (chain.positions.empty()) {
    chain.positions.resize(slice.count);
    std::iota(chain.positions.begin(), chain.positions.end(), 1.0);
  }
  // Divergences are normal while the step size is being tuned.
  if (isPreview) return chain;
  const std::vector<double> diverging = readStatistic(trace, trace::divergingStatistic, slice);
  for (std::size_t i = 0; i < diverging.size(); ++i) {
    if (diverging[i] > 0) chain.divergent.push_back(i);
  }
  return chain;
}

Figure drawDensity(const QuantityDraws& draws) {
  Figure figure{
      .title = draws.label, .x = {.isWhole = draws.isDiscrete}, .y = {.lower = 0, .showsTicks = false}};
  for (std::size_t chain = 0; chain < draws.chains.size(); ++chain) {
    std::span<const double> values = draws.chains[chain].values;
    // The way in from the starting point would flatten the rest.
    if (draws.isPreview) values = values.subspan(values.size() / 2);
    stats::Density density = stats::estimateDensity(values, {.discrete = draws.isDiscrete});
    figure.series.push_back({.style = density.isBars() ? Series::Style::Bars : Series::Style::Curve,
                             .ink = Ink::palette(chain),
                             .x = std::move(density.x),
                             .y = std::move(density.y),
                             .barWidth = density.barWidth});
  }
  return figure;
}

Figure drawTrace(const QuantityDraws& draws) {
  Figure figure{.title = draws.label,
                .note = draws.isPreview ? QObject::tr("by warm-up iteration") : QObject::tr("by draw"),
                .x = {.isWhole = true}};
  Series alerts{.style = Series::Style::Rug, .ink = {Ink::Role::Alert}};
  for (std::size_t index = 0; index < draws.chains.size(); ++index) {
    const QuantityDraws::Chain& chain = draws.chains[index];
    Series& line = figure.series.emplace_back(Series{.ink = Ink::palette(index)});
    for (const std::size_t i : stats::thinForDisplay(chain.values, displayColumns, chain.divergent)) {
      line.x.push_back(chain.positions[i]);
      line.y.push_back(std::isfinite(chain.values[i]) ? chain.values[i] : std::nan(""));
    }
    for (const std::size_t i : chain.divergent) alerts.x.push_back(chain.positions[i]);
  }
  std::ranges::sort(alerts.x);
  figure.series.push_back(std::move(alerts));
  return figure;
}

}  // namespace

std::vector<QuantityDraws> readDraws(const trace::Trace& trace, std::span<const Quantity> quantities,
                                     bool isPreview) {
  const trace::Group& posterior = trace.posterior();
  const std::vector<trace::DrawSlice> slices = trace::selectDraws(posterior, {});
  std::vector<QuantityDraws::Chain> frames;
  frames.reserve(slices.size());
  for (const trace::DrawSlice& slice : slices) frames.push_back(readFrame(trace, slice, isPreview));

  std::vector<QuantityDraws> result;
  for (const Quantity& quantity : quantities) {
    const trace::Variable& variable = posterior.variables.at(quantity.variable);
    QuantityDraws& draws =
        result.emplace_back(QuantityDraws{.label = fromUtf8(variable.label(quantity.element)),
                                          .isDiscrete = variable.isDiscrete(),
                                          .isPreview = isPreview,
                                          .chains = frames});
    for (std::size_t i = 0; i < slices.size(); ++i)
      draws.chains[i].values = trace::readSeries(variable, quantity.element, slices[i]);
  }
  return result;
}

std::span<const PlotKind> plotKinds() {
  static constexpr std::array kinds{PlotKind{"density", 2, drawDensity}, PlotKind{"trace", 3, drawTrace}};
  return kinds;
}

}  // namespace credence::ui
