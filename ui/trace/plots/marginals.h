#pragma once

// Figures of the distribution of one quantity, which several kinds of plot share.

#include <span>

#include "core/stats/histograms.h"
#include "core/stats/intervals.h"
#include "ui/trace/plots/plot_request.h"

namespace credence::ui {

/// Draws that get one colour.
struct Sample {
  Series series;
  std::vector<double> values;
};

std::vector<Sample> byTrace(const PlotRequest& request, const QuantityDraws& draws);
std::vector<double> pool(std::span<const Sample> samples);

/// Integers stand side by side while there is room. Otherwise two samples show through each other, and more
/// are outlines.
Figure barsOf(const QString& title, const std::vector<Sample>& samples, bool whole, const stats::Bins& bins);
Figure integerBarsOf(const QString& title, const std::vector<Sample>& samples, std::size_t mostBins);
Figure histogramOf(const QString& title, const std::vector<Sample>& samples);

/// Chains of one model have the same bounds, so each one's curve may run as far as any one's draws. Traces of
/// different models need not. A constant is a spike.
Figure curvesOf(const QString& title, const std::vector<Sample>& samples, bool areChains);

/// One that lies along the x axis.
void addInterval(Series& series, double position, double centre, stats::Interval interval);

/// Says what share of the values a figure leaves out; empty if none.
QString noteOnStrays(double share);

}  // namespace credence::ui
