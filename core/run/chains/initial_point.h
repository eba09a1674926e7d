#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/infer/sampler.h"
#include "core/run/chains/job.h"

namespace credence::run {

/// Chains take these in turn. Each leads to other modes, so that a second one shows as disagreement.
enum class Approach : std::uint8_t {
  Plain,
  Mirrored,  ///< Negates the random coordinates of the chain before it.
  Highest,   ///< Starts at the best of the points tried, which favours narrow modes.
  Hot,       ///< Follows the heat, which favours wide ones.
};

inline Approach approachOf(std::size_t chain) {
  return static_cast<Approach>(chain % 4);
}

/// No start was valid.
struct NoStart : Error {
  NoStart(const std::string& message, std::optional<lang::ProgramError> why)
      : Error(message), cause(std::move(why)) {}
  std::optional<lang::ProgramError> cause;  ///< The statement that rejected the last one.
};

/// Where a chain may start.
struct InitialValues {
  const array::NamedArrays* given = nullptr;  ///< Constrained values of some or all parameters; may be null.
  double radius = 2;                          ///< For the other parameters.
  Approach approach{};
};

/// Starts `sampler` at a random point where the log density and its gradient are finite, and the density is
/// not hopelessly low. If there is none, throws an Error that says which statement rejected the last one
/// tried, and with which value. Returns a note on each given value that was taken to be rounded.
std::vector<std::string> findInitialPoint(const lang::Program& program, const model::Model& model,
                                          model::Evaluator& evaluator, const InitialValues& values,
                                          simd::Random& random, infer::Sampler& sampler);

/// The same with what the job says of one of its chains.
std::vector<std::string> startChain(const Job& job, std::size_t chain, model::Evaluator& evaluator,
                                    infer::Sampler& sampler);

/// Why the log density at `point` is not finite: a rendered diagnostic where a statement is to blame.
std::string describeRejection(const lang::Program& program, model::Evaluator& evaluator,
                              std::span<const double> point);

}  // namespace credence::run
