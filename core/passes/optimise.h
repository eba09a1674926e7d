#pragma once

// The passes that rewrite a computation as a whole.

#include "core/ir/computation.h"
#include "core/passes/passes.h"

namespace credence::passes {

/// Runs the passes below that are switched on, in their order.
void optimise(ir::Computation& computation, const Passes& passes);

/// Where only a NaN can fail a check, as that of inv_logit(x) for a probability, checks x instead.
void moveChecksBack(ir::Computation& computation);
/// Cancels inverses, multiplies by reciprocals and regroups sums, where nothing can see their rounding.
void takeShortcuts(ir::Computation& computation, const Passes& passes);
/// Moves weights back through sums and constant multiples, which then need not run. The sums in `mustSplit`,
/// by node, go whatever their weights.
void flatten(ir::Computation& computation, const std::vector<bool>& mustSplit = {});
/// Replaces the squared residuals of many rows by those of the few rows of their triangular factor.
void reduceToSufficientStatistics(ir::Computation& computation);
/// Makes one op of a Cholesky factor and the normal density or the product with a vector that it serves.
void fuseFactors(ir::Computation& computation, const Passes& passes);
/// Replaces the gamma, beta and Dirichlet terms of data that share their parameters by those of their mean.
void poolObservations(ir::Computation& computation);
/// Makes each tree of sums and constant multiples over rows one product of a matrix and a vector.
void combineLinearPredictors(ir::Computation& computation, const Passes& passes);
/// Computes once the rows of a node that are known to be equal, and adds up their weights.
void mergeRows(ir::Computation& computation, const Passes& passes);
/// Reads the rows of two matrices where they lie, if each observation takes the dot product of a pair.
void multiplyRowsInPlace(ir::Computation& computation, const Passes& passes);
/// Computes a costly node apart for each reader, if they gather no more rows between them than it has.
void splitRows(ir::Computation& computation, const Passes& passes);
/// Runs a chain of scalars x[t] = a[t] x[t - 1] + b[t] as one op, with a and b computed beforehand.
void scanRecurrences(ir::Computation& computation, const Passes& passes);
/// Runs the log-sum-exps of a forward algorithm as one op.
void scanLogSums(ir::Computation& computation, const Passes& passes);
/// Merges small nodes of one op that can run at the same time.
void batch(ir::Computation& computation, const Passes& passes);

}  // namespace credence::passes
