#include "core/sweep/trials/formula_inputs.h"

#include "core/formula/formula.h"
#include "core/lang/compile.h"

namespace credence::sweep {

run::Inputs formulaInputs(const FormulaModel& model, const Field& picked, const std::filesystem::path& table,
                          const WorkOptions& work) {
  const formula::Request request{
      .formulas = picked || model.formulas.empty() ? picked.texts() : model.formulas,
      .family = model.family,
      .table = {table}};
  const run::DataFilePtr file = run::openDataFile(request.table, work);
  if (!file->table) throw Error(file->origin + " is no table, which a formula needs");
  const formula::Model written = formula::writeModel(request, *file, work.stop);
  for (const formula::Message& message : written.messages) {
    if (message.severity == lang::Severity::Error) throw Error(message.text);
  }
  auto program = lang::compile({"the formula's program", written.program});
  run::BoundData bound = run::bindData(*program, written.bindings, {&file, 1}, {.stop = work.stop});
  return {std::move(program), std::move(bound.data), std::move(bound.warnings), std::move(bound.labels),
          std::move(bound.variables)};
}

}  // namespace credence::sweep
