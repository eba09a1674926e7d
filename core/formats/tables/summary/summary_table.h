#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/figures/names.h"
#include "core/formats/tables/results/result_table.h"
#include "core/stats/doubts.h"
#include "core/stats/summary.h"

namespace credence::formats {

struct SummaryColumn {
  std::string name;     ///< For scripts: `ess_bulk`.
  std::string heading;  ///< For people: `Bulk ESS`.
  double stats::Estimates::*figure;
  std::string (*round)(double value, const stats::Estimates& row);
  bool stats::Doubts::*doubt = nullptr;

  /// Rounded for people; `-` if it is undefined, and with a `+` if it is capped.
  [[nodiscard]] std::string show(const stats::Estimates& row) const;
};

/// The decimals that resolve a hundredth of a row's spread, so that 1000000.12 +- 0.03 does not print as
/// 1000000. Empty if it has no spread.
std::optional<int> decimalsOfLocations(const stats::Estimates& row);
/// Beyond this, significant digits are shown instead.
inline constexpr int mostPlainDecimals = 6;

/// The place of the Monte Carlo error's first digit, beyond which another seed would give other digits. Empty
/// if it is not known.
std::optional<int> decimalsOfError(const stats::Estimates& row);

/// The ends of the interval stand on both sides of the median.
std::vector<SummaryColumn> summaryColumns(stats::IntervalChoice interval);

/// For print, estimates are rounded to their Monte Carlo error. A screen has a digit or so more.
enum class Rounding : std::uint8_t { Print, Screen };

ResultTable summaryTable(const stats::Summary& summary, const Names& names = {},
                         Rounding rounding = Rounding::Print);

}  // namespace credence::formats
