#pragma once

// A density's arguments, one observation at a time.

#include <optional>

#include "core/ir/value.h"
#include "core/stanlib/function.h"

namespace credence::stanlib {

struct Distribution;

/// Bit k is set if the first dimension of argument k runs over the observations that the density sums. The
/// signatures tell: they are the most arguments that can lose a dimension together.
std::uint32_t observationAxes(const Function& density, Values arguments, bool needsVariate);

/// The `count` observations from `first` as lanes, each followed by the `lanes` of the loop around the call.
Value observationsInLanes(const Value& argument, bool hasAxis, std::size_t first, std::size_t count,
                          std::size_t lanes);

/// For one observation of a `_glm` density: the family and the arguments that its linear predictor gives.
/// Any other family is left as it is.
void expandRegression(std::string& family, std::vector<Value>& arguments);

/// The mean, from the parameters in Stan's order. It is NaN or infinite where the distribution has none.
/// Categories count as their numbers. Nothing for a family of angles or matrices.
std::optional<Value> meanOfFamily(std::string_view family, Values parameters);

/// The probability of (lower, upper]. The distribution must have tails.
Value massWithin(const Distribution& distribution, Values parameters, const Value& lower, const Value& upper);
/// What the values in (lower, upper] add to the mean. Nothing where no closed form is known.
std::optional<Value> partialMean(const Distribution& distribution, Values parameters, const Value& lower,
                                 const Value& upper);

}  // namespace credence::stanlib
