#pragma once

#include "core/stats/ecdf.h"
#include "core/stats/verdict.h"
#include "core/sweep/results/query.h"

namespace credence::sweep {

/// What the ranks of a calibration's simulations say.
struct CalibrationReport {
  /// The chance that a right program has any row that is not calibrated is at most this.
  static constexpr double falseAlarms = 0.05;

  struct Row {
    std::string label;
    stats::UniformityCheck check;
    double excess = 0;           ///< The ECDF's largest deviation, as a multiple of the band's there.
    std::string_view reading{};  ///< How the fits are off. Empty if it is calibrated.

    [[nodiscard]] bool isCalibrated() const { return reading.empty(); }
  };

  std::size_t simulations = 0;
  std::vector<Row> rows{};
  stats::Severity severity = stats::Severity::None;
  std::string headline{};
  std::vector<std::string> warnings{};
};

/// Of those of `rows` that are done.
CalibrationReport judgeCalibration(const Results& results, const Rows& rows);

}  // namespace credence::sweep
