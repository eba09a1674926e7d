#pragma once

#include "core/formula/formula.h"
#include "core/run/inputs.h"
#include "core/sweep/spec/spec.h"

namespace credence::sweep {

/// What the trials of a sweep of formulas have in common: the table, and all that `run` says of the model.
/// If it names a program, that is all that the program's header says.
class FormulaBase {
public:
  /// Throws Error.
  FormulaBase(const Part& part, const run::InputFiles& files, const WorkOptions& work);

  /// `picked` is the space's `formula`, and may be absent. Throws Error.
  [[nodiscard]] formula::Model write(const Field& picked) const;
  [[nodiscard]] run::Inputs inputsOf(const formula::Model& model) const;
  /// The positions in the table of those that the model leaves out.
  [[nodiscard]] std::vector<std::size_t> droppedRows(const formula::Model& model) const;

private:
  void readProgram(const std::filesystem::path& program, const std::string& place);
  /// Takes the table that they name, and refuses them if they say anything that would then be lost.
  void followBindings(const WorkOptions& work, const std::string& place);

  formula::Request request_;
  run::DataFilePtr file_;
  std::stop_token stop_;
};

}  // namespace credence::sweep
