#pragma once

#include <cstdint>
#include <string>

namespace credence::testing {

/// A valid Stan program with no data block, whose log density is finite and almost everywhere smooth. It
/// mixes the forms that the passes rewrite: loops, gathers, branches, predictors, recurrences and repeated
/// rows.
std::string randomProgram(std::uint64_t seed);

/// A program that does the same arithmetic on its 54 parameters and on the data `point`, and whose log
/// density jumps if the two differ in any bit.
std::string randomTies(std::uint64_t seed);

/// A program whose transformed data, model and generated quantities run one function of loops with carried
/// state, branches, jumps, computed indices, small matrices and a solver. Its data are `repeats`: how often
/// transformed data do the same again.
std::string randomLoops(std::uint64_t seed);

/// A program whose model and generated quantities run such loops for each of some series, of unequal lengths
/// and with scratch variables, totals and results outside them. In a few, one series leans on the one before.
std::string randomSeries(std::uint64_t seed);

}  // namespace credence::testing
