#pragma once

#include "core/lang/ast.h"
#include "core/lang/reporter.h"

namespace credence::lang {

/// Fills the tree's checked fields, and reports what breaks Stan's rules of type and scope.
/// May throw AnalysisAbandoned.
void check(Program& program, Reporter& reporter);

}  // namespace credence::lang
