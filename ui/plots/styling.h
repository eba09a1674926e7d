#pragma once

#include <QStringList>
#include <memory>

#include "core/formats/figures/figure_file.h"
#include "ui/plots/figure.h"

namespace credence::ui {

using formats::FigureStyle;
using formats::Names;

/// With the style's axes and layout, and the names in place of the labels. The rest of a style is a Look's.
std::shared_ptr<const Sheet> styled(std::shared_ptr<const Sheet> sheet, const FigureStyle& style,
                                    const Names& names);

/// The texts that can be renamed: the quantities, then their variables, titles, ticks and legend entries.
QStringList namesIn(const Sheet& sheet);

/// Turns `\beta` into a Greek letter, and `\_1`, `\_{ij}` and `\^2` into Unicode's subscripts and
/// superscripts. What Unicode lacks stays as it was typed.
QString typeset(const QString& text);

}  // namespace credence::ui
