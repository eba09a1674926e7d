#pragma once

#include "core/lang/ast.h"
#include "core/lang/reporter.h"

namespace credence::lang {

/// Rewrites calls of the functions that Stan has removed or renamed, with a warning, unless the program
/// defines a function of that name. The parser has dealt with old punctuation.
void moderniseCalls(Program& program, Reporter& reporter);

}  // namespace credence::lang
