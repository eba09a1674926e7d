#include "core/analysis/effects/answers.h"

#include <fmt/core.h>

#include <cmath>

#include "core/analysis/effects/draw_values.h"
#include "core/analysis/new_groups.h"
#include "core/analysis/parameter_draws.h"
#include "core/base/numbers.h"
#include "core/formula/family.h"

namespace credence::analysis {

Answer coefficients(const Regression& regression) {
  const formula::Request& request = regression.outline().header.request;
  const std::string_view scale =
      request.family == "lognormal" ? "log" : formula::linkOf(request.family, request.link);
  Answer answer = blankAnswer(
      regression.fit(), scale == "identity" ? "" : fmt::format("Coefficients are on the {} scale.", scale));
  for (const std::string& name : regression.outline().results) {
    const trace::Variable* variable = regression.fit().trace().posterior().find(name);
    if (variable == nullptr) continue;
    answer.trace.groups[0].variables.push_back(*variable);
    if (name == "b" || name.starts_with("b_") || name.starts_with("cor_") || name.starts_with("Intercept"))
      answer.differences.insert(name);
  }
  return answer;
}

Answer predictions(const Regression& regression, const PredictionRequest& request, const WorkOptions& work) {
  const trace::Trace predicted = predict(request, work);
  Answer answer = blankAnswer(regression.fit(), regression.categories().empty()
                                                    ? "A new observation varies around what is expected."
                                                    : "The mean of each is its probability.");
  for (const std::string& warning : predicted.warnings) {
    // The new group of oneRow was asked for, and has only a number.
    if (request.data.assignments.empty() || !warning.starts_with(unseenGroups))
      answer.note += fmt::format(" Note: {}.", warning);
  }
  answer.trace.groups[0].lengths = predicted.posterior().lengths;
  const auto add = [&answer](trace::Variable variable, std::string name) {
    variable.name = std::move(name);
    if (variable.size() == 1) variable.dimensions.clear();
    answer.trace.groups[0].variables.push_back(std::move(variable));
  };
  const std::vector<trace::Variable>& variables = predicted.posterior().variables;
  const auto endingIn = [&variables](std::string_view ending) {
    return std::find_if(variables.rbegin(), variables.rend(), [ending](const trace::Variable& variable) {
      return variable.name.ends_with(ending);
    });
  };
  const auto mean = endingIn("_mean");
  const auto replicate = endingIn("_rep");
  if (replicate == variables.rend()) throw Error(answer.note);
  for (double code = 0; const std::string& category : regression.categories())
    add(mapped(*replicate, [own = ++code](double value) { return value == own ? 1.0 : 0.0; }),
        "Is " + category);
  if (!regression.categories().empty()) return answer;
  if (mean != variables.rend()) add(*mean, "Expected " + regression.outcome());
  add(*replicate, "New " + regression.outcome());
  return answer;
}

run::InputFiles oneRow(const Regression& regression, std::span<const double> values) {
  run::InputFiles files{.assignments = {regression.outline().rows + "=1"}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Predictor& predictor = regression.predictors()[i];
    files.assignments.push_back(fmt::format("{}=[{}]", predictor.variable->name, formatExact(values[i])));
    if (predictor.kind == Predictor::Kind::Group && values[i] > predictor.codes.back())
      files.assignments.push_back(fmt::format("{}={}", predictor.variable->size, formatExact(values[i])));
  }
  return files;
}

formats::ResultTable Estimates::table(formats::Rounding rounding) const {
  formats::ResultTable table = formats::summaryTable(summary, {}, rounding);
  if (std::ranges::all_of(positive, [](double share) { return std::isnan(share); })) return table;
  table.columns.push_back({"p_positive", "P(> 0)"});
  for (std::size_t row = 0; row < positive.size(); ++row) {
    formats::ResultCell& cell = table.rows[row].emplace_back(formats::fixedCell(positive[row], 3));
    // A finite number of draws shows no certainty.
    if (positive[row] > 0.999) cell.shown = "> 0.999";
    if (positive[row] < 0.001) cell.shown = "< 0.001";
  }
  return table;
}

Estimates estimate(const Answer& answer, trace::Selection selection, stats::IntervalChoice interval,
                   const WorkOptions& work) {
  selection.patterns.clear();
  Estimates result{stats::summarize(answer.trace, selection, work, {interval}), {}, answer.note};
  const trace::Group& group = answer.trace.posterior();
  std::vector<trace::DrawSlice> slices = trace::selectDraws(group, selection);
  for (trace::DrawSlice& slice : slices) slice.count = std::min(slice.count, result.summary.draws);
  for (const stats::SummaryRow& row : result.summary.rows) {
    double& share = result.positive.emplace_back(stats::undefined);
    if (!answer.differences.contains(row.variable) || row.isConstant) continue;
    const std::vector<double> values = trace::readSeries(*group.find(row.variable), {row.element, 1}, slices);
    share = static_cast<double>(std::ranges::count_if(values, [](double value) { return value > 0; })) /
            static_cast<double>(values.size());
  }
  return result;
}

}  // namespace credence::analysis
