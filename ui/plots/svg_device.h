#pragma once

#include <QByteArray>
#include <QFont>
#include <QSizeF>
#include <functional>

class QPaintDevice;
class QPainter;

namespace credence::ui {

/// An SVG file of what `paint` draws, in pixels of 1/96 inch. Its ids start with `idPrefix`.
QByteArray paintSvg(QSizeF size, double zoom, const QFont& font, const QString& idPrefix,
                    const std::function<void(QPaintDevice&)>& paint);

/// Says which part of the level text that follows stays in place if an SVG's reader has another font.
void anchorText(QPainter& painter, Qt::AlignmentFlag anchor);

}  // namespace credence::ui
