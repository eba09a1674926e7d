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
  bool isExact = false;       ///< No chain drew the parameters.
};

/// Draws from the joint distribution that a program defines. Immutable.
class Simulator {
public:
  /// `model` is that of the inputs. Of `settings`, the seed and the observed names count. Throws
  /// lang::ProgramError at the line that cannot be simulated soundly, or Error.
  Simulator(run::Inputs inputs, const model::Model& model, run::Settings settings,
            const std::stop_token& stop);

  [[nodiscard]] const model::Terms& terms() const { return terms_; }
  /// Throws Error if the program accepts none of many.
  [[nodiscard]] Simulation simulate(simd::Random& random, const run::Control& control) const;

  /// What takes longer to find out, and holds for any seed: that the prior is proper, can be drawn from and
  /// does not depend on the observations.
  void requireSoundness(const run::Control& control) const;

private:
  /// How each observed variable is drawn, given some data.
  struct Sources {
    std::vector<std::optional<model::Replicator>> replicators;  ///< Empty where the program writes NAME_rep.
    std::optional<model::Model> writer;                         ///< The prior, if it writes any.
  };

  [[nodiscard]] Sources sourcesOf(const model::Terms& terms, const array::NamedArrays& data,
                                  const std::stop_token& stop) const;
  void replicate(const Sources& sources, std::vector<double> parameters, std::uint64_t seed,
                 array::NamedArrays& data) const;
  /// Empty if there is no ancestral prior, or too few of its draws meet the constraints.
  [[nodiscard]] std::optional<std::vector<double>> drawExactly(simd::Random& random, std::size_t attempts,
                                                               const std::stop_token& stop) const;
  [[nodiscard]] std::vector<double> drawByChain(simd::Random& random, const run::Control& control) const;
  [[nodiscard]] run::Settings priorSettings(std::size_t draws) const;
  [[nodiscard]] Simulation observe(const std::vector<double>& parameters, simd::Random& random,
                                   const std::stop_token& stop) const;

  run::Inputs inputs_;
  run::Settings settings_;
  model::Terms terms_;
  Sources sources_;
  std::optional<model::AncestralPrior> ancestral_;
};

}  // namespace credence::sweep
