#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/run/chains/chain.h"

namespace credence::run {

/// Initial values that name nothing in the program, and so are probably misspelt, those that were
/// rounded, and what the method met.
std::vector<std::string> startingWarnings(const Job& job, std::span<const std::unique_ptr<Chain>> chains);

/// What went wrong in the draws so far, each with what to do about it.
std::vector<std::string> samplingWarnings(const Settings& settings, const Progress& progress,
                                          std::span<const Rejections> rejections);

}  // namespace credence::run
