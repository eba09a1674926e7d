#include "core/passes/optimise.h"

namespace credence::passes {

void optimise(ir::Computation& computation, const Passes& passes) {
  if (passes.simplify) moveChecksBack(computation);
  if (passes.simplify && computation.outputs.empty()) takeShortcuts(computation, passes);
  if (passes.flatten) flatten(computation);
  mergeChecks(computation.checks);
  if (passes.sufficient) reduceToSufficientStatistics(computation);
  if (passes.sufficient) poolObservations(computation);
  if (passes.sufficient) fuseFactors(computation, passes);
  if (passes.linear) combineLinearPredictors(computation, passes);
  if (passes.merge) mergeRows(computation, passes);
  if (passes.linear) multiplyRowsInPlace(computation, passes);
  if (passes.tile) splitRows(computation, passes);
  if (passes.scan) scanLogSums(computation, passes);
  if (passes.scan) scanRecurrences(computation, passes);
  if (passes.batch) batch(computation, passes);
}

}  // namespace credence::passes
