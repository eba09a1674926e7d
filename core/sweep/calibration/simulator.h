#pragma once

#include "core/model/terms/ancestral_prior.h"
#include "core/model/terms/replicator.h"
#include "core/run/inputs.h"
#include "core/run/sample.h"

namespace credence::sweep {

/// Parameters from a prior, and observations from their likelihood.
struct Simulation {
  run::Inputs inputs;
  model::Model model;         ///< With the simulated data.
  std::vector<double> truth;  ///< A draw of that model.
  std::size_t discarded = 0;  ///< Earlier attempts, whose data the program does not accept.
};

/// Draws from the joint distribution that a program defines.
class Simulator {
public:
  /// Of `settings`, the seed and the observed names count. Throws lang::ProgramError at the line that cannot
  /// be simulated soundly, or Error.
  Simulator(run::Inputs inputs, run::Settings settings, run::Control control);

  [[nodiscard]] const model::Terms& terms() const { return terms_; }
  /// Throws Error if the program accepts none of many.
  [[nodiscard]] Simulation simulate(simd::Random& random) const;

  /// What takes longer to find out, and holds for any seed: that the prior is proper, can be drawn from and
  /// does not depend on the observations.
  void requireSoundness() const;

private:
  /// Empty if there is no ancestral prior, or too few of its draws meet the constraints.
  [[nodiscard]] std::optional<std::vector<double>> drawExactly(simd::Random& random,
                                                               std::size_t attempts) const;
  [[nodiscard]] std::vector<double> drawByChain(simd::Random& random) const;
  [[nodiscard]] run::Settings priorSettings(std::size_t draws) const;
  [[nodiscard]] Simulation observe(std::span<const double> parameters, simd::Random& random) const;
  [[nodiscard]] model::Model modelOf(const array::NamedArrays& data) const;

  run::Inputs inputs_;
  run::Settings settings_;
  run::Control control_;
  model::Terms terms_;
  std::vector<model::Replicator> replicators_;
  std::optional<model::AncestralPrior> ancestral_;
};

}  // namespace credence::sweep
