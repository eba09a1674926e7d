#pragma once

#include "core/stats/verdict.h"

// What can be said of draws that no Markov chain made, where R-hat and ESS prove nothing.
namespace credence::stats {

/// `draws` counts those of all chains.
Verdict judge(const trace::Approximation& approximation, std::size_t draws);

/// For an analysis that takes the draws for the posterior's. Throws Error if they are a mode or a poor
/// approximation, and adds a warning if they are any other.
void requirePosterior(const trace::Trace& trace, std::string_view analysis,
                      std::vector<std::string>& warnings);

}  // namespace credence::stats
