#pragma once

#include <QString>
#include <optional>

#include "core/run/settings.h"
#include "core/stats/verdict.h"

namespace credence::ui {

/// A next step that the window can take for a run of its own.
struct RunRemedy {
  QString text{};
  run::Settings settings{};
  bool continues = false;  ///< The run goes on to the settings' goal. Otherwise a new one starts.
};

/// Empty if the settings have no further to go.
std::optional<RunRemedy> remedyFor(stats::Remedy remedy, const run::Settings& settings,
                                   const stats::Summary& summary);

/// The id of the kind of plot that shows a finding best.
std::string_view plotFor(const stats::Finding& finding, bool isRun);

}  // namespace credence::ui
