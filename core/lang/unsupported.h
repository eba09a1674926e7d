#pragma once

#include "core/lang/ast.h"
#include "core/lang/reporter.h"

namespace credence::lang {

/// Reports, by name, each use of valid Stan that the engine cannot run. Needs no types, so it goes before the
/// checker, which would take a function that the registry lacks for a mistake.
void refuseUnsupported(const Program& program, Reporter& reporter);

}  // namespace credence::lang
