#pragma once

#include <span>
#include <string_view>

#include "ui/trace/plots/plot_request.h"
#include "ui/trace/quantity_filter.h"

namespace credence::ui {

/// A way to plot a trace. To add one, write its function and list it in plot_kinds.cpp.
struct PlotKind {
  /// The parts of a CheckChoice. With groups goes the variable. Terms are all shown unless `x` names one.
  enum Option : std::uint8_t { Groups = 1, X = 2, Colours = 4, Statistic = 8, Terms = 16 };

  std::string_view id;  ///< As `credence plot --kind` takes it.
  const char* title;
  const char* help;  ///< How to read it.
  /// A sheet with no figures says in its caption why the plot cannot be made.
  Sheet (*draw)(const PlotRequest& request);
  std::size_t usualQuantities = 0;  ///< How many it shows unasked; 0 if it shows none.
  std::size_t mostQuantities = 0;
  bool overlays = false;  ///< It shows the other traces too.
  bool needsIntegers = false;
  unsigned options = 0;
  bool isList = false;  ///< It has a row for each quantity, as a table does.

  [[nodiscard]] bool takes(Option option) const { return (options & option) != 0; }
};

std::span<const PlotKind> plotKinds();
/// Null if there is none.
const PlotKind* findPlotKind(std::string_view id);

/// Which quantities to plot: those picked, or else a sample of what the filter accepts.
struct PlotChoice {
  QuantityFilter filter{};
  std::vector<Element> picked{};
  QString advice{};                   ///< How to see the quantities that are left out.
  std::vector<std::string> labels{};  ///< If there are any, just these and in this order.
  bool isImplied = false;             ///< The picked are only the first of a sorted table.
};

QString sheetName(const PlotSource& source, const PlotKind& kind);

/// Chooses the request's quantities, as many as the kind and memory allow, and draws them. The caption says
/// what is left out. Slow; throws Cancelled, or Error if a trace is damaged.
Sheet drawPlot(const PlotKind& kind, PlotRequest request, const PlotChoice& choice);

Figure densityOf(const PlotRequest& request, const QuantityDraws& draws);

Sheet drawOverview(const PlotRequest& request);
Sheet drawTraces(const PlotRequest& request);
Sheet drawRanks(const PlotRequest& request);
Sheet drawAutocorrelations(const PlotRequest& request);
Sheet drawEssGrowth(const PlotRequest& request);
Sheet drawEnergy(const PlotRequest& request);

Sheet drawDensities(const PlotRequest& request);
Sheet drawHistograms(const PlotRequest& request);
Sheet drawPriorAndPosterior(const PlotRequest& request);
Sheet drawForest(const PlotRequest& request);
Sheet drawRidges(const PlotRequest& request);
Sheet drawHalfEyes(const PlotRequest& request);
Sheet drawPairs(const PlotRequest& request);
Sheet drawUnconstrainedPairs(const PlotRequest& request);
Sheet drawCategories(const PlotRequest& request);
Sheet drawCategoryMap(const PlotRequest& request);

Sheet drawFit(const PlotRequest& request);
Sheet drawPredictiveCheck(const PlotRequest& request);
Sheet drawEcdfCheck(const PlotRequest& request);
Sheet drawStatisticCheck(const PlotRequest& request);
Sheet drawIntervalCheck(const PlotRequest& request);
Sheet drawRootogram(const PlotRequest& request);
Sheet drawCalibrationCheck(const PlotRequest& request);
Sheet drawResiduals(const PlotRequest& request);
Sheet drawLooPit(const PlotRequest& request);

Sheet drawConditionalEffects(const PlotRequest& request);
Sheet drawContrasts(const PlotRequest& request);
Sheet drawMarginalEffects(const PlotRequest& request);

Sheet drawParetoK(const PlotRequest& request);
Sheet drawComparison(const PlotRequest& request);

}  // namespace credence::ui
