#pragma once

#include "core/lang/ast.h"
#include "core/lang/reporter.h"

namespace credence::lang {

/// Fills `program` from its source. The tree is whole only if no error is reported.
/// May throw AnalysisAbandoned.
void parse(Program& program, Reporter& reporter);

/// As a program spells it: `transformed data`.
std::string_view nameOf(Block block);

}  // namespace credence::lang
