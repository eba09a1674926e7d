#pragma once

#include "ui/plots/look.h"
#include "ui/plots/view.h"

class QCPAxis;
class QCPColorGradient;

namespace credence::ui {

/// Gives the axes' plot the plottables and items that show the figure's data, thinned for this view.
void addMarks(const Figure& figure, const View& view, const Look& look, QCPAxis& x, QCPAxis& y);

QCPColorGradient gradientOf(const HeatMap& map, const Look& look);

/// NaN for a value that the axis cannot show.
double placeable(const QCPAxis& axis, double value);

}  // namespace credence::ui
