#pragma once

#include <cstdint>

#include "core/array/dataset.h"
#include "core/base/parallel.h"
#include "ui/plots/figure.h"

namespace credence::ui {

enum class ArrayPlot : std::uint8_t { Line, Histogram, HeatMap };

/// Reads the whole dataset, so call it off the window's thread. What cannot be plotted gives a sheet whose
/// caption says why.
Sheet plotArray(const array::Dataset& dataset, ArrayPlot kind, const QString& name, const WorkOptions& work);

}  // namespace credence::ui
