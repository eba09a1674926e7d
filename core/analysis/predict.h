#pragma once

#include "core/analysis/fit.h"

namespace credence::analysis {

struct PredictionRequest {
  std::filesystem::path run{};
  run::InputFiles data{};  ///< Its program is not used. With no data, the run's own is predicted.
  std::vector<std::string> observed{};
};

/// A trace whose posterior has, for each of the run's draws, the generated quantities, and NAME_rep and
/// NAME_mean for each observed variable, and with new groups the parameters that have a value for each group.
/// They are computed when they are read. What has to be left out is in its warnings. Throws Error if that is
/// everything.
trace::Trace predict(const PredictionRequest& request, const WorkOptions& work = {});

/// Every output of the fit's model, side by side, computed from its parameters when they are read.
trace::Variable regenerated(const Fit& fit);

}  // namespace credence::analysis
