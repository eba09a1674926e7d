#include "core/model/terms/formula.h"

#include "core/base/error.h"
#include "core/exec/workspace.h"
#include "core/passes/slice.h"

namespace credence::model {

Formula::Formula(const ir::Graph& graph, ir::Cells cells, const passes::Passes& passes) {
  ir::Computation computation = passes::slice(graph, cells, passes);
  passes::optimise(computation, passes);
  computation.checks.clear();
  plan_ = std::make_shared<exec::Plan>(exec::makePlan(computation, {.isNative = passes.native}));
}

std::size_t Formula::size() const {
  return plan_->outputs.size();
}

void Formula::evaluate(std::size_t draws, std::span<const double> parameters,
                       std::span<double> results) const {
  const std::size_t inputs = plan_->dimension;
  CREDENCE_ASSERT(parameters.size() == draws * inputs && results.size() == draws * size());
  exec::Workspace workspace(plan_);
  for (std::size_t draw = 0; draw < draws; ++draw)
    workspace.outputs(parameters.subspan(draw * inputs, inputs), results.subspan(draw * size(), size()));
}

}  // namespace credence::model
