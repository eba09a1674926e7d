#pragma once

#include "core/exec/scalar/program.h"

namespace credence::exec::scalar {

/// Interleaves chains of instructions that do not wait for each other, such as several exponentials. One
/// after the other, they fill the processor's queues and leave its units idle. No result changes, but a block
/// that fails a check may have made other stores.
void interleave(Program& program);

/// Where a loop is a short test and one more block, that block gets a copy of the test and repeats itself.
void rotateLoops(Program& program);

}  // namespace credence::exec::scalar
