#pragma once

#include "core/formula/formula.h"
#include "core/run/settings.h"
#include "core/stats/verdict.h"
#include "ui/trace/plots/plot_request.h"

namespace credence::ui {

/// The same for a trial and for a run, so that the run has the numbers that were shown.
run::Settings builderSettings();

/// A fit in a temporary folder, which lasts as long as its source's trace.
struct TrialFit {
  struct Plot {
    QString title{};
    std::string_view kind{};
    CheckChoice check{};
  };

  PlotSource source{};  ///< With no trace if the model is too large to fit at each change.
  stats::Verdict verdict{};
  std::vector<Plot> plots{};  ///< The most telling first.
};

/// Slow. Throws Cancelled or Error.
TrialFit fitIfSmall(const formula::Model& model, const std::stop_token& stop);

}  // namespace credence::ui
