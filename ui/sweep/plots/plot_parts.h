#pragma once

// What the plots of a sweep share.

#include "ui/sweep/plots/sweep_plots.h"

namespace credence::ui {

/// Lists and labels name no more columns than this.
inline constexpr std::size_t mostAxes = 10;

inline SweepPlot onlyWords(const QString& words) {
  return {.sheet = {.caption = words}};
}

/// For a figure's note, which unlike a caption is never crowded out, and goes with an exported plot.
QString countOf(std::size_t shown, std::size_t all);
QString tagOf(const sweep::Results& results, const sweep::Row& row);
/// `theta[1]` for the column `theta[1]/mean`.
QString quantityOf(const sweep::Results& results, std::size_t column);
/// `scale = 2`, or `tau ~ cauchy(0, 5)`, from a parameter's path.
QString settingOf(const QString& path, const QString& value);
/// The 5 % and 95 % points that go with a mean.
std::optional<std::pair<std::size_t, std::size_t>> intervalOf(const sweep::Results& results,
                                                              std::size_t column);

/// A colour and a name for each level of a column, or one colour for all.
class Grouping {
public:
  Grouping(const TrialView& view, std::optional<std::size_t> column);

  [[nodiscard]] std::size_t count() const { return (names_.size() + merge_ - 1) / merge_ + 1; }
  [[nodiscard]] std::size_t of(const sweep::Row& row) const;
  [[nodiscard]] Series series(std::size_t group, Series::Style style) const;

private:
  std::optional<Dimension> dimension_;
  std::vector<QString> names_;
  std::size_t merge_ = 1;
};

SweepPlot drawCalibration(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawHistory(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawImportance(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawSlices(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawPareto(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawScatter(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawHeatMap(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawParallel(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawCurves(const TrialView& view, const Picks& picks, const std::stop_token& stop);
SweepPlot drawForest(const TrialView& view, const Picks& picks, const std::stop_token& stop);

}  // namespace credence::ui
