#pragma once

// From what is kept of a figure to its picture, with no window. All of it is slow, works on any thread, and
// throws Cancelled or Error.

#include "ui/plots/export.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {

using formats::FigureSpec;

/// Throws Error for an option that the kind does not take, or a value that it cannot.
CheckChoice checkOf(const FigureSpec& figure);
std::map<std::string, std::string> optionsOf(const CheckChoice& check);
/// Throws an Error that lists the kinds.
const PlotKind& kindOf(const FigureSpec& figure);

/// Its traces, with the derived quantities that the first one keeps and the figure's own.
std::vector<PlotSource> openSources(const FigureSpec& figure, std::vector<std::string>& warnings);

/// In the order of the patterns.
std::vector<Element> elementsMatching(const trace::Group& posterior, std::span<const std::string> patterns,
                                      std::string_view origin, std::vector<std::string>& warnings);

/// The names of the model of its first trace, and the figure's own for what that does not name.
Names namesOf(const FigureSpec& figure);

/// Its sheet has no figures if the plot cannot be made, and then its caption says why.
Picture drawFigure(const FigureSpec& figure, const Names& names, std::vector<std::string>& warnings,
                   const std::stop_token& stop = {});

}  // namespace credence::ui
