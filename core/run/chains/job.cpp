#include "core/run/chains/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/run/binding/data_block.h"
#include "core/run/goal.h"
#include "core/trace/prior.h"

namespace credence::run {

Job::Job(std::shared_ptr<const lang::Program> checked, model::Model prepared, Settings chosen,
         std::vector<array::NamedArrays> initial, const WorkOptions& work)
    : program(std::move(checked)),
      model(std::move(prepared)),
      settings(asUsed(std::move(chosen))),
      initialValues(std::move(initial)),
      outputs(OutputSelection::without(model, settings.exclude)) {
  validate(settings);
  requireGoalVariables(settings.goal, outputs.columns());
  const std::size_t starts = settings.isNuts() ? settings.chains : settings.starts;
  if (initialValues.size() > 1 && initialValues.size() != starts) {
    throw Error(
        fmt::format("there are {} sets of initial values for {} {}; give one for all, or one for each",
                    initialValues.size(), starts, settings.isNuts() ? "chains" : "starts"));
  }
  method = makeMethod(*this, work);
}

std::size_t Job::warmupDrawsIn(std::size_t iterations) const {
  if (!settings.keepWarmup) return 0;
  return (std::min(iterations, warmupIterations()) + settings.thin - 1) / settings.thin;
}

formats::TraceLayout Job::traceLayout() const {
  formats::TraceLayout layout{.chains = settings.chains,
                              .draws = settings.draws,
                              .warmupDraws = warmupDrawsIn(warmupIterations()),
                              .variables = labelledColumns(outputs)};
  method->describe(layout);
  layout.attributes["seed"] = std::to_string(settings.seed);
  if (settings.priorOnly) layout.attributes.emplace(trace::priorAttribute, "true");
  return layout;
}

std::vector<formats::TraceColumn> Job::labelledColumns(const OutputSelection& selection) const {
  std::vector<formats::TraceColumn> columns = selection.columns();
  if (labels.empty()) return columns;
  for (formats::TraceColumn& column : columns)
    column.labels = labelsOfVariable(*program, labels, column.name, column.shape);
  return columns;
}

}  // namespace credence::run
