#pragma once

#include "app/cli/command.h"
#include "core/device/devices.h"
#include "core/model/model.h"
#include "core/model/terms/terms.h"
#include "core/run/inputs.h"

// What the commands that take a model share.
namespace credence::cli {

/// MODEL, --include-path, --data, --set and the choices of a bindings file.
void declareInputs(Options& options, run::InputFiles& files);
/// All of those but the program's.
void declareData(Options& options, run::InputFiles& files);

/// The options that look into the engine, and the model that they give.
struct EngineOptions {
  passes::Passes passes{};
  std::uint64_t seed = 0;
  std::string device = device::automatic;
  bool showGraph = false;
  bool showTerms = false;
  std::vector<std::string> observed;

  void declare(Options& options);
  [[nodiscard]] model::Model prepare(const run::Inputs& inputs, const Context& context) const;
  [[nodiscard]] std::optional<model::Terms> termsOf(const model::Model& model) const;
};

/// Shows a line that the program printed.
void printProgramOutput(std::string_view line);

}  // namespace credence::cli
