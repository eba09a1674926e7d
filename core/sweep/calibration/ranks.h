#pragma once

// One simulation of a calibration: where the true values fall among the draws of a fit.

#include "core/run/sample.h"
#include "core/sweep/trials/preparations.h"

namespace credence::sweep {

/// The metrics that a simulation reports.
namespace calibration_metrics {
/// Before a quantity's label. The value is uniform from 0 to 1 if the fit is right.
inline constexpr std::string_view rank = "rank/";
inline constexpr std::string_view likelihood = "log likelihood";  ///< A label that no variable can have.
inline constexpr std::string_view ess = "min_ess";
inline constexpr std::string_view divergences = "divergences";
inline constexpr std::string_view discarded = "discarded";
}  // namespace calibration_metrics

/// With fewer effective draws than this, those that are ranked are not nearly independent.
inline constexpr double leastCalibrationEss = 100;

/// Throws lang::ProgramError or Error for whatever would make the part's simulations unsound.
void checkCalibration(const Variant& variant, const Locate& locate, const std::stop_token& stop,
                      std::vector<std::string>& warnings);

/// Simulates, fits and returns the metrics. Throws Error, and Cancelled.
Json rankSimulation(const Variant& variant, const Locate& locate, const Prepared& prepared,
                    const run::Control& control);

}  // namespace credence::sweep
