#include <algorithm>

#include "core/sweep/calibration/report.h"
#include "ui/common/text.h"
#include "ui/sweep/plots/plot_parts.h"

namespace credence::ui {

SweepPlot drawCalibration(const TrialView& view, const Picks& /*picks*/, const std::stop_token& /*stop*/) {
  using Row = sweep::CalibrationReport::Row;
  constexpr std::size_t mostPanels = 60;
  sweep::CalibrationReport report = sweep::judgeCalibration(*view.results, view.rows);
  if (report.rows.empty()) return onlyWords(QObject::tr("The plots appear when a simulation is done."));
  std::ranges::stable_sort(report.rows, std::greater(),
                           [](const Row& row) { return row.isCalibrated() ? 0 : row.excess; });
  Sheet sheet{.name = "calibration", .rowHeight = 170};
  sheet.widths.assign(std::min<std::size_t>(report.rows.size(), 3), 1);
  if (report.rows.size() > mostPanels)
    sheet.caption = QObject::tr("The first %1 of %2").arg(mostPanels).arg(formatCount(report.rows.size()));
  for (const Row& row : std::span(report.rows).first(std::min(report.rows.size(), mostPanels))) {
    const stats::UniformityCheck& check = row.check;
    sheet.figures.push_back(
        {.title = fromUtf8(row.label),
         .note = fromUtf8(row.reading),
         .x = {.label = QObject::tr("Rank of the true value"), .lower = 0, .upper = 1},
         .y = {.label = QObject::tr("ECDF − uniform")},
         .series = {
             {.style = Series::Style::Band,
              .name = QObject::tr("If calibrated: 95% band for all panels together"),
              .ink = Ink::palette(4),
              .x = check.x,
              .low = check.lower,
              .high = check.upper,
              .opacity = 0.3},
             {.style = Series::Style::Rules, .ink = {Ink::Role::Muted}, .y = {0}},
             {.style = Series::Style::Curve,
              .name = row.isCalibrated() ? QObject::tr("Within the band") : QObject::tr("Not calibrated"),
              .ink = {row.isCalibrated() ? Ink::Role::Strong : Ink::Role::Alert},
              .x = check.x,
              .y = check.difference}}});
  }
  return {.sheet = std::move(sheet)};
}

}  // namespace credence::ui
