#pragma once

// From a trial's values to a program, its data and its sampler settings.

#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/run/inputs.h"
#include "core/run/settings.h"
#include "core/sweep/spec/spec.h"

namespace credence::sweep {

/// Finds a file that a spec names.
using Locate = std::function<std::filesystem::path(const std::string& name)>;

/// What may follow `sampler/` in a space.
std::span<const std::string_view> samplerKeys();

/// Throws KeyError.
run::Settings settingsOf(const Variant& variant);
/// A sweep's own copies of its programs need no include paths. `program` is in place of the trial's.
run::InputFiles inputFilesOf(const Variant& variant, const Locate& locate,
                             std::vector<std::filesystem::path> includePaths = {},
                             const std::string& program = {});
/// Reads those files, and gives the program the trial's priors. Throws Error.
run::Inputs inputsOf(const Variant& variant, const run::InputFiles& files, const WorkOptions& work);
std::vector<std::filesystem::path> includePathsOf(const Part& part, const Locate& locate);

/// The variables that a draw holds.
std::vector<std::string> outputNames(const lang::Program& program);

/// Whether an objective is one of LOO's figures.
bool needsLoo(const Spec& spec);

/// Every program that the part's trials may run.
std::vector<std::string> programsOf(const Part& part);

/// Throws Error for whatever would spoil the trials, short of running them: a bad program, missing data, a
/// name that no program declares, a setting out of range. A data value that breaks a constraint fails only
/// its trial.
void checkModels(const Spec& spec, const Part& part, const Locate& locate, const std::stop_token& stop,
                 std::vector<std::string>& warnings);

}  // namespace credence::sweep
