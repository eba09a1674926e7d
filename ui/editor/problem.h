#pragma once

#include <QString>

#include "core/lang/diagnostic.h"
#include "ui/theme/theme.h"

namespace credence::ui {

/// A diagnostic in the editor's terms.
struct Problem {
  Tone tone = Tone::Error;
  int begin = 0;  ///< Positions in the document.
  int end = 0;
  int line = 1;
  QString message{};
};

Problem problemOf(const lang::Source& source, const lang::Diagnostic& diagnostic);

}  // namespace credence::ui
