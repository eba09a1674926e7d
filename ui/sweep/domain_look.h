#pragma once

// The kinds of a space's rows, in words and pictures.

#include <QStringList>

#include "core/sweep/spec/outline.h"

class QColor;
class QPainter;
class QRect;

namespace credence::ui {

/// As a spec spells them, in the order of a list.
QStringList rowKinds();
QString wordsFor(const QString& kind);
/// What the values of a kind are.
QString hintFor(const QString& kind);

/// Where the row's values lie and how often they come. Nothing for a constant, or a row with a mistake.
void paintDomain(QPainter& painter, const QRect& area, const sweep::SpaceRow& row, const QColor& colour);

}  // namespace credence::ui
