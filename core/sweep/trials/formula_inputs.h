#pragma once

#include "core/run/inputs.h"
#include "core/sweep/spec/spec.h"

namespace credence::sweep {

/// The program and the data that a trial's formulas make of a table. `picked` is the space's `formula`, and
/// may be absent. Throws Error.
run::Inputs formulaInputs(const FormulaModel& model, const Field& picked, const std::filesystem::path& table,
                          const WorkOptions& work);

}  // namespace credence::sweep
