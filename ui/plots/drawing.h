#pragma once

#include <QMarginsF>

#include "ui/plots/marks.h"

namespace credence::ui {

/// The room that a figure's title, ticks, labels and colour scale need in a cell of this size.
QMarginsF marginsOf(const Look& look, const Figure& figure, const View& view, QSizeF cell);

/// Draws the data inside the frame, and the rest around it inside `cell`.
void drawFigure(Canvas& canvas, const Look& look, const Figure& figure, const Frame& frame,
                const QRectF& cell);

}  // namespace credence::ui
