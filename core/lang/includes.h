#pragma once

#include "core/lang/reporter.h"

namespace credence::lang {

/// Puts the text of each `#include`d file in the place of its directive. Files are looked for beside the one
/// that names them, and then beside the program, whose name is its path. May throw AnalysisAbandoned.
void expandIncludes(Source& source, Reporter& reporter);

}  // namespace credence::lang
