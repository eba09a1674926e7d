#pragma once

#include <functional>

#include "core/sweep/spec/spec.h"

namespace credence::sweep {

/// The first of Sobol's points, from a trial's own on, that is no repeat. Empty if none is found.
std::optional<Json> freshConfig(const Spec& spec, std::uint64_t index,
                                const std::function<bool(const Json&)>& isRepeat);

}  // namespace credence::sweep
