#pragma once

#include <set>

#include "core/analysis/fit.h"
#include "core/formula/outline.h"
#include "core/run/binding/recipe.h"

namespace credence::analysis {

struct NewData {
  run::Inputs inputs;
  std::set<std::string> renewedAxes{};  ///< The keys of those along which new values were given.
  std::set<std::string> standIns{};     ///< Outcomes that were not given, and hold a value of no meaning.
  std::set<std::string> grownAxes{};    ///< The keys of those that have new groups.
  run::Inputs wider{};                  ///< If there are any, the fit's own rows with room for them.
};

/// The data variables that the fit's observed variables are, or are made of. Empty if its terms are refused.
std::set<std::string> outcomesOf(const Fit& fit);

/// Binds `given` as the fit's data was bound, with its labels and its standardisation. What is not given is
/// the fit's own, unless it lies along an axis that is renewed. A formula's new rows need no weights or
/// censoring. Throws Error.
NewData bindNewData(const Fit& fit, const std::optional<run::Recipe>& recipe,
                    const std::optional<formula::Outline>& outline, const run::InputFiles& given,
                    const WorkOptions& work);

}  // namespace credence::analysis
