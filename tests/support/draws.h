#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/trace.h"

namespace credence::testing {

/// The trace in one folder of tests/data/traces.
std::filesystem::path traceFixture(std::string_view name);

/// All values of a variable, indexed [element][chain][draw].
std::vector<double> drawsOf(const trace::Trace& trace, std::string_view variable,
                            std::string_view group = trace::posteriorGroup);

/// The label of every element.
std::vector<std::string> labelsOf(const trace::Group& group);

/// Equal, with NaN equal to NaN.
bool sameValues(const std::vector<double>& a, const std::vector<double>& b);

bool hasWarning(const trace::Trace& trace, std::string_view part);

}  // namespace credence::testing
