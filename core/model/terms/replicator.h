#pragma once

#include "core/model/terms/terms.h"

namespace credence::model {

/// Draws an observed variable again from its likelihood. Immutable and cheap to copy; threads share one.
class Replicator {
public:
  /// `variable` is a position in `terms.observed()`. Where the program writes its own mass function, the
  /// possible values are those within the declared bounds, or else within the range of `examples`, which are
  /// by default the observations. Throws lang::ProgramError at the line that cannot be drawn from soundly.
  Replicator(const Terms& terms, std::size_t variable, std::span<const double> examples = {});

  /// False for angles, and for the truncations of some families.
  [[nodiscard]] bool hasMean() const;
  /// By observation: whether only a bound of it was seen. Its replicates are those of the value itself.
  [[nodiscard]] const std::vector<bool>& censored() const;
  /// Of a censored observation: whether its value lies above it, and not at or below.
  [[nodiscard]] bool isLowerBound(std::size_t observation) const;

  /// Some of the variable's observations, ready to be drawn.
  class Part {
  public:
    /// Each has a row for each stream: the parameters as for a Formula, and the elements of the observations.
    /// Either output may be empty. An observation is NaN where its parameters allow no draw. Throws
    /// lang::ProgramError if its probabilities do not add up to 1.
    void draw(std::span<simd::Random> streams, std::span<const double> parameters,
              std::span<double> replicates, std::span<double> means) const;

  private:
    friend class Replicator;
    struct State;
    std::shared_ptr<const State> state_;
  };

  /// `observations` are positions in the variable's `rows`.
  [[nodiscard]] Part part(array::Range observations) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace credence::model
