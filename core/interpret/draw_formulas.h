#pragma once

// The commonest draws as formulas of a uniform or a normal one. They then run in lanes, or within a compiled
// loop's own code, and take the same numbers from the stream as their generators do.

#include <functional>
#include <optional>

#include "core/ir/value.h"
#include "core/stanlib/function.h"

namespace credence::interpret {

/// Gives a draw that is uniform on (0, 1), or standard normal.
using StandardDraw = std::function<ir::Value(bool isNormal)>;

/// Null if the function has no formula, or if its own generator is as quick outside a procedure.
std::optional<ir::Value> drawByFormula(const stanlib::Function& function, ir::Values arguments, bool isStaged,
                                       const StandardDraw& standard);

}  // namespace credence::interpret
