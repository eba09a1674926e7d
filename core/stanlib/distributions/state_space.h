#pragma once

#include "core/stanlib/function.h"

namespace credence::stanlib {

/// How many steps a call takes through a series, if the function makes a loop of them in a procedure; else 0.
std::size_t stepsInLoop(const Function& function, std::span<const Value> arguments);

}  // namespace credence::stanlib
