#pragma once

#include "core/analysis/fit.h"

// The probabilities of a categorical or an ordered outcome. They are computed when they are read.
namespace credence::analysis {

/// The log likelihood of each observation of that data variable, if every one were in that category, from 1.
/// Throws Error if the program does not allow it.
trace::Variable logLikelihoodOfCategory(const Fit& fit, const std::string& outcome, std::size_t category,
                                        const std::stop_token& stop);

/// Whether it is the variate of one of Stan's categorical or ordered families.
bool hasCategories(const lang::Program& program, const std::string& outcome);

/// For each observation, along a last axis, and without its weight. They are held against `mean`, which is
/// Fit::predicted's. Throws lang::ProgramError.
trace::Variable categoryProbabilities(const Fit& fit, const model::Observed& observed,
                                      const trace::Variable& mean, const std::stop_token& stop);

}  // namespace credence::analysis
