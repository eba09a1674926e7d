#pragma once

// Groups that a run has not seen: their place in its data, and their effects in its draws.

#include "core/analysis/fit.h"
#include "core/run/binding/data_block.h"

namespace credence::analysis {

/// How a message about new groups begins.
inline constexpr std::string_view unseenGroups = "the run has not seen";

/// Makes room in `inputs` for the groups along the axis `key` that only `seen` has. That is new data whose
/// indices were read as labels; unless `areLabels`, they are positions. Returns false if no group is new.
bool addGroups(run::Inputs& inputs, const std::string& key, const run::BoundData& seen, bool areLabels);

/// Extends a variable that has a value for each group to those that addGroups has added. Throws Error.
void addValuesOfGroups(run::Inputs& inputs, const run::DataVariable& variable, const run::BoundData& seen);

/// The fit's parameters for `wider`, which is its own data with more groups. At each draw their effects are
/// drawn from their prior, and a warning says so. Throws lang::ProgramError unless the rest of the model is
/// the same with them as without.
trace::Trace withNewGroups(const Fit& fit, const run::Inputs& wider, const WorkOptions& work);

}  // namespace credence::analysis
