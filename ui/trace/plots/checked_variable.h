#pragma once

// What the predictive checks and the plot of the fit share: their variables, groups and panels.

#include <QStringList>

#include "core/analysis/checks.h"
#include "ui/trace/plots/plot_request.h"

namespace credence::ui {

/// One observed variable, to be drawn in a panel for each group.
struct CheckedVariable {
  const PlotRequest& request;
  const analysis::Checks& checks;
  QStringList& remarks;
  stats::Replicated replicated;
  analysis::DataColumns columns = checks.columns(replicated);
  QString name = QString::fromStdString(replicated.name);
  std::vector<analysis::DataGroup> groups{};  ///< Without `by`, one that has no label.

  /// Throws an Error that lists the columns.
  [[nodiscard]] analysis::DataColumn column(const QString& wanted) const;
  /// "Simulated", and for a run of the prior, from what.
  [[nodiscard]] QString simulatedName() const;
  /// Dots for the values among these observations, and for each kind of bound.
  [[nodiscard]] std::vector<Series> observedAt(std::span<const double> x,
                                               std::span<const std::size_t> positions) const;
  [[nodiscard]] QString labelAt(std::size_t position) const;
};

/// Slow. Throws Cancelled or Error.
analysis::Checks checksOf(const PlotSource& source, const std::stop_token& stop);

/// With its labels as ticks, if it has any.
Axis axisOf(const analysis::DataColumn& column);

/// Sets the observations at these positions that share an `x` side by side, in the order given.
void dodge(std::span<double> x, std::span<const std::size_t> positions);

/// Medians with their 50% intervals and the chosen ones, for some observations at their `x`.
std::vector<Series> intervalsAt(std::span<const double> x, std::span<const stats::Predicted> predicted,
                                std::span<const std::size_t> positions, const QString& name,
                                stats::IntervalChoice choice, Ink ink = {});

enum class SharedAxes : std::uint8_t { None, Y, Both };

/// Gives the figures the same ends, and the links above `link`.
void shareAxes(std::span<Figure> figures, SharedAxes shared, int link);
/// With more columns and lower rows for many.
Sheet panelsOf(std::vector<Figure> figures);

/// `draw` gives a variable's figures, as a rule one for each group, which then get the groups' titles. An
/// Error from it leaves that variable out, and the caption tells why.
Sheet drawChecked(const PlotRequest& request, SharedAxes shared,
                  const std::function<std::vector<Figure>(const CheckedVariable&)>& draw);

}  // namespace credence::ui
