#pragma once

// The names in Stan 2.39's function library and what their suffixes mean, whether or not the registry has
// them.

#include <span>
#include <string>
#include <string_view>

namespace credence::lang {

/// In order, without the _lupdf and _lupmf forms.
std::span<const std::string_view> stanFunctionNames();

bool isStanFunction(std::string_view name);

/// NAME_lpdf for NAME_lupdf and NAME_lpmf for NAME_lupmf; any other name as it is.
std::string normalisedName(std::string_view name);

bool isUnnormalised(std::string_view name);

/// A log density or mass function, normalised or not.
bool isDensity(std::string_view name);

/// A density or a cdf of any kind: a function whose first argument is followed by a bar.
bool isProbabilityFunction(std::string_view name);

}  // namespace credence::lang
