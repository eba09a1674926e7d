#pragma once

#include "core/stats/loo.h"

namespace credence::stats {

/// The Monte Carlo error of the elpd of a trace that estimateLoo accepts, by the delta method. All
/// observations share the draws, so it allows for their errors going together.
double monteCarloErrorOfElpd(const trace::Trace& trace, const std::stop_token& stop = {});

}  // namespace credence::stats
