#pragma once

#include "core/lang/ast.h"

namespace credence::lang {

/// Whether every path through a function's body ends in return, reject or fatal_error. Like stanc, this takes
/// a loop to run at least once, so a function can still reach its end when a loop's range is empty.
bool alwaysReturns(const Statement& body);

}  // namespace credence::lang
