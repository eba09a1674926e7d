#pragma once

#include <functional>

#include "core/sweep/spec/outline.h"
#include "core/sweep/trials/priors.h"

class QPlainTextEdit;

namespace credence::ui {

class CodeEditor;
class Page;

/// Half of it, itself and twice it, as typed.
std::string valuesAround(double value);
/// Rows to start from: for the whole prior, and then for each of its numbers.
std::vector<sweep::SpaceRow> rowsFor(const sweep::PriorStatement& prior);

/// Adds Sweep to the menu of a prior in the page's editor. It calls `save`, and then opens a new spec.
void offerPriorSweeps(Page& page, CodeEditor& editor, std::function<bool()> save);
/// The same for a builder, whose file must hold `formulas()` once `save` has returned true.
void offerFormulaSweep(Page& page, QPlainTextEdit& editor, std::function<std::vector<std::string>()> formulas,
                       std::function<bool()> save);

}  // namespace credence::ui
