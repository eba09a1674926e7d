#pragma once

// Block ops whose last operand is a constant table of positions in the others. Passes make them.

#include "core/ops/op.h"

namespace credence::ops {

/// Of two matrices, stored row by row with `length` columns, and a table with two offsets for each result:
/// the dot product of the rows that start there, added up in order.
OpDefinition rowProducts();

/// Of some logarithms and a table that gives `rows` more, each from those before it. A row of the table is a
/// count of entries, and `width` positions for each: the result is the log-sum-exp of the entries' sums. A
/// count of zero, with one position, negates. `entries` is their total, for the estimate of the time.
OpDefinition logSumScan();

}  // namespace credence::ops
