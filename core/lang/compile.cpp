#include "core/lang/compile.h"

#include <algorithm>

#include "core/lang/checker.h"
#include "core/lang/parser.h"
#include "core/lang/unsupported.h"

namespace credence::lang {

Analysis analyse(Source source) {
  auto program = std::make_shared<Program>();
  program->source = std::move(source);
  Reporter reporter;
  try {
    parse(*program, reporter);
    if (!reporter.hasErrors()) refuseUnsupported(*program, reporter);
    if (!reporter.hasErrors()) check(*program, reporter);
  } catch (const AnalysisAbandoned&) {
    CREDENCE_ASSERT(reporter.hasErrors());
  }
  if (reporter.hasErrors()) program.reset();
  return {std::move(program), reporter.diagnostics()};
}

std::shared_ptr<const Program> compile(const Source& source) {
  Analysis analysis = analyse(source);
  if (analysis.program) return std::move(analysis.program);
  throw ProgramError(source,
                     *std::ranges::find(analysis.diagnostics, Severity::Error, &Diagnostic::severity));
}

}  // namespace credence::lang
