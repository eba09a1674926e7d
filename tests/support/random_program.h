#pragma once

#include <cstdint>
#include <string>

namespace credence::testing {

/// A valid Stan program with no data block, whose log density is finite and almost everywhere smooth. It
/// mixes the forms that the passes rewrite: loops, gathers, branches, predictors, recurrences and repeated
/// rows.
std::string randomProgram(std::uint64_t seed);

}  // namespace credence::testing
