#include "core/sweep/calibration/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/simd/special.h"
#include "core/sweep/calibration/ranks.h"
#include "core/sweep/results/dimension.h"

namespace credence::sweep {
namespace {

namespace names = calibration_metrics;

constexpr std::size_t mostNamed = 5;
constexpr std::size_t fewSimulations = 100;

/// As normal scores, the ranks are the errors of the fits in their own sds. Their mean and their spread each
/// add a part to the divergence from a standard normal, and the larger part is named.
std::string_view readingOf(std::span<const double> ranks, bool isLikelihood) {
  double mean = 0;
  double squares = 0;
  for (const double rank : ranks) {
    const double score = simd::normalQuantile(std::clamp(rank, 1e-6, 1 - 1e-6));
    mean += score / static_cast<double>(ranks.size());
    squares += score * score / static_cast<double>(ranks.size());
  }
  const double variance = squares - mean * mean;
  if (mean * mean < variance - 1 - std::log(variance)) return variance > 1 ? "too narrow" : "too wide";
  if (isLikelihood) return mean > 0 ? "underfits" : "overfits";
  return mean > 0 ? "too low" : "too high";
}

/// Takes the band, which is slow to find and depends on the number of ranks alone.
CalibrationReport::Row rowOf(std::string label, std::vector<double> ranks, stats::UniformityCheck band) {
  CalibrationReport::Row row{std::move(label), std::move(band)};
  stats::UniformityCheck& check = row.check;
  std::ranges::sort(ranks);
  for (std::size_t i = 0; i < check.x.size(); ++i) {
    const auto below = static_cast<double>(std::ranges::upper_bound(ranks, check.x[i]) - ranks.begin());
    const double difference = check.difference[i] = below / static_cast<double>(ranks.size()) - check.x[i];
    const double edge = difference > 0 ? check.upper[i] : check.lower[i];
    // Near its ends the band may allow all that is possible.
    const bool binds = edge + check.x[i] > 1e-9 && edge + check.x[i] < 1 - 1e-9;
    if (binds && edge != 0) row.excess = std::max(row.excess, difference / edge);
  }
  if (!check.staysInside()) row.reading = readingOf(ranks, row.label == names::likelihood);
  return row;
}

std::string headlineOf(const CalibrationReport& report) {
  if (report.rows.empty()) return "No simulation is done.";
  std::vector<const CalibrationReport::Row*> off;
  for (const CalibrationReport::Row& row : report.rows) {
    if (!row.isCalibrated()) off.push_back(&row);
  }
  if (off.empty()) {
    return fmt::format("No sign of miscalibration in {} simulations: every quantity stays within its band.",
                       report.simulations);
  }
  std::ranges::stable_sort(off, std::greater(), &CalibrationReport::Row::excess);
  const std::string worst =
      join(std::span(off).first(std::min(off.size(), mostNamed)), ", ",
           [](const auto* row) { return fmt::format("{} ({})", printable(row->label), row->reading); });
  return fmt::format("Not calibrated in {} simulations: {}{}.", report.simulations, worst,
                     off.size() > mostNamed ? fmt::format(" and {} more", off.size() - mostNamed) : "");
}

void addWarnings(const Results& results, const Rows& done, CalibrationReport& report) {
  const auto warnOf = [&](std::string_view metric, const auto& isBad, std::string_view what) {
    const auto column = results.find(metric, Column::Role::Metric);
    const auto count =
        std::ranges::count_if(done, [&](const auto& row) { return column && isBad((*row)[*column].number); });
    if (count > 0)
      report.warnings.push_back(fmt::format("In {} of {} simulations {}.", count, done.size(), what));
    return static_cast<std::size_t>(count);
  };
  const auto isPositive = [](double count) { return count > 0; };
  const std::size_t slow = warnOf(
      names::ess, [](double ess) { return ess < leastCalibrationEss; },
      "the chains mixed too slowly for independent draws, which pushes ranks to both ends");
  warnOf(names::divergences, isPositive, "the fit had divergences");
  warnOf(names::discarded, isPositive,
         "data that overflowed or that the program rejects were drawn again, so such data are not tested");
  if (results.sweep.failed > 0) {
    report.warnings.push_back(
        fmt::format("{} simulations failed, so data like theirs are not tested.", results.sweep.failed));
  }
  if (results.sweep.status != Status::Finished) {
    report.warnings.emplace_back("It has not finished. Quick fits come first, so judge it at the end.");
  } else if (done.size() < fewSimulations) {
    report.warnings.push_back(
        fmt::format("Fewer than {} simulations show only gross errors.", fewSimulations));
  }
  if (20 * (slow + results.sweep.failed) > done.size()) report.severity = stats::Severity::Warning;
}

}  // namespace

CalibrationReport judgeCalibration(const Results& results, const Rows& rows) {
  Rows done = rows;
  std::erase_if(done, [](const auto& row) { return row->status != TrialStatus::Done; });
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < results.columns.size() && !done.empty(); ++i) {
    const Column& column = results.columns[i];
    if (column.role == Column::Role::Metric && column.name.starts_with(names::rank)) columns.push_back(i);
  }
  CalibrationReport report{done.size()};
  std::map<std::size_t, stats::UniformityCheck> bands;
  for (const std::size_t column : columns) {
    std::vector<double> ranks;
    for (const auto& row : having(done, column)) ranks.push_back((*row)[column].number);
    stats::UniformityCheck& band = bands[ranks.size()];
    // Bonferroni's share holds however the quantities depend on each other.
    if (band.x.empty())
      band = stats::checkUniformity(ranks,
                                    1 - CalibrationReport::falseAlarms / static_cast<double>(columns.size()));
    report.rows.push_back(
        rowOf(results.columns[column].name.substr(names::rank.size()), std::move(ranks), band));
  }
  report.headline = headlineOf(report);
  addWarnings(results, done, report);
  if (!std::ranges::all_of(report.rows, &CalibrationReport::Row::isCalibrated))
    report.severity = stats::Severity::Failure;
  return report;
}

}  // namespace credence::sweep
