#include "ui/editor/problem.h"

#include "ui/common/text.h"

namespace credence::ui {

Problem problemOf(const lang::Source& source, const lang::Diagnostic& diagnostic) {
  const std::string_view text = source.text;
  return {.tone = diagnostic.severity == lang::Severity::Error ? Tone::Error : Tone::Warning,
          .begin = utf16Length(text.substr(0, diagnostic.span.begin)),
          .end = utf16Length(text.substr(0, diagnostic.span.end)),
          .line = lang::positionOf(source, diagnostic.span.begin).line,
          .message = fromUtf8(diagnostic.message)};
}

}  // namespace credence::ui
