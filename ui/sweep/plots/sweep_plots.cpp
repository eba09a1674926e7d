#include "ui/sweep/plots/sweep_plots.h"

#include <algorithm>

#include "ui/sweep/plots/plot_parts.h"

namespace credence::ui {
namespace {

using sweep::Column;
using sweep::Results;

bool hasAxes(const sweep::Spec& spec) {
  return !spec.isCalibration();
}

bool runs(const sweep::Spec& spec, bool aCommand) {
  return hasAxes(spec) && std::ranges::any_of(spec.parts(), [aCommand](const sweep::Part& part) {
           return part.run && part.run->command.empty() != aCommand;
         });
}

constexpr std::array kinds{
    SweepPlotKind{"Scatter",
                  {Offer::Metric, Offer::Parameter, Offer::Grouping},
                  {"", "against", "by"},
                  drawScatter,
                  hasAxes},
    SweepPlotKind{"Parallel",
                  {Offer::Metric, Offer::Metric, Offer::Grouping},
                  {"with", "and", "by"},
                  drawParallel,
                  hasAxes},
    SweepPlotKind{"Heat map",
                  {Offer::Metric, Offer::Parameter, Offer::OtherParameter},
                  {"", "over", "and"},
                  drawHeatMap,
                  hasAxes},
    SweepPlotKind{"Curves",
                  {Offer::Metric, Offer::Nothing, Offer::Grouping},
                  {"", "", "by"},
                  drawCurves,
                  [](const sweep::Spec& spec) { return runs(spec, true); }},
    SweepPlotKind{"Forest",
                  {Offer::Quantity, Offer::Nothing, Offer::Grouping},
                  {"", "", "by"},
                  drawForest,
                  [](const sweep::Spec& spec) { return runs(spec, false); }},
    SweepPlotKind{"History",
                  {},
                  {"", "", ""},
                  drawHistory,
                  [](const sweep::Spec& spec) { return spec.search().objectives.size() == 1; }},
    SweepPlotKind{"Pareto front",
                  {},
                  {"", "", ""},
                  drawPareto,
                  [](const sweep::Spec& spec) { return spec.search().objectives.size() == 2; }},
    SweepPlotKind{"Importance", {Offer::Metric}, {"for", "", ""}, drawImportance, hasAxes},
    SweepPlotKind{"Slices", {Offer::Metric}, {"", "", ""}, drawSlices, hasAxes},
    SweepPlotKind{"Calibration", {}, {"", "", ""}, drawCalibration, [](const sweep::Spec& spec) {
                    return spec.isCalibration();
                  }}};

/// Lower comes first. Where only the sampler varies, its health is the question; otherwise the answer is.
int rankOf(const Results& results, std::size_t position, bool onlySamplerVaries) {
  const std::string& name = results.columns[position].name;
  if (std::ranges::count(results.spec->search().objectives, name, &sweep::Objective::metric) > 0) return -1;
  if (name == "step" || name == "epoch" || name == "iteration" || !results.columns[position].varies) return 4;
  if (name == "divergences") return onlySamplerVaries ? 0 : 2;
  return intervalOf(results, position) ? 1 : 3;
}

}  // namespace

std::span<const SweepPlotKind> sweepPlotKinds() {
  return kinds;
}

int firstPlotFor(const sweep::Spec& spec) {
  const std::vector<std::string>& varied = spec.parts().front().samples.back().shownPaths;
  const bool variesModel =
      std::ranges::any_of(varied, [](const std::string& path) { return !path.starts_with("sampler"); });
  for (const auto make : {drawCalibration, drawHistory, drawPareto, variesModel ? drawForest : drawScatter}) {
    const auto* kind = std::ranges::find(kinds, make, &SweepPlotKind::make);
    if (kind->suits(spec)) return static_cast<int>(kind - kinds.begin());
  }
  return 0;
}

std::vector<std::size_t> columnsFor(Offer offer, const Results& results) {
  std::vector<std::size_t> parameters;
  std::vector<std::size_t> metrics;
  for (std::size_t i = 0; i < results.columns.size(); ++i) {
    const Column& column = results.columns[i];
    if (column.role == Column::Role::Parameter && column.varies) parameters.push_back(i);
    if (column.role == Column::Role::Metric && column.isNumeric) metrics.push_back(i);
  }
  if (offer == Offer::Nothing || results.columns.empty()) return {};
  if (offer == Offer::Quantity) {
    std::erase_if(metrics, [&results](std::size_t i) { return !intervalOf(results, i); });
    return metrics;
  }
  if (offer == Offer::Metric) {
    const bool onlySampler = std::ranges::all_of(
        parameters, [&results](std::size_t i) { return results.columns[i].name.starts_with("sampler/"); });
    std::ranges::stable_sort(metrics, {}, [&](std::size_t i) { return rankOf(results, i, onlySampler); });
    if (!results.find("seconds", Column::Role::Metric)) metrics.push_back(sweep::column::seconds);
    return metrics;
  }
  if (offer != Offer::Parameter && parameters.size() > 1) std::swap(parameters[0], parameters[1]);
  if (offer == Offer::Parameter) parameters.push_back(sweep::column::trial);
  return parameters;
}

}  // namespace credence::ui
