#pragma once

// A traced function and its derivatives as scalar programs, for solvers that call it hundreds of times per
// gradient.

#include "core/exec/scalar/machine.h"
#include "core/ir/recorder.h"
#include "core/stanlib/vocabulary.h"

namespace credence::stanlib {

/// Each input and output is a row of `width` doubles: its value, then its derivative in each direction.
/// Memory starts with the inputs, and the outputs go where the tape would.
struct Subprogram {
  struct Options {
    std::size_t variableCount = 0;  ///< The first so many inputs change within a solve.
    std::size_t width = 0;
    bool hasDirections = false;
    bool isNative = true;
  };

  struct Part {
    /// Rejects if a check fails. A fault is a NaN, which may be no more than a zero derivative times an
    /// infinite slope, as that of a root of time at zero.
    exec::scalar::Routine quick;
    /// Checks nothing, and lets a zero mask the other factor.
    exec::scalar::Routine careful;
  };

  Part prelude;  ///< What the variables do not reach, which runs once per solve.
  Part body;
};

/// The recorder's parameters are the inputs.
std::unique_ptr<Subprogram> compileSubprogram(Recorder& recorder, Cells outputs,
                                              const Subprogram::Options& options);

}  // namespace credence::stanlib
