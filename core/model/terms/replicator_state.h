#pragma once

#include "core/model/terms/mixtures.h"
#include "core/model/terms/replicator.h"
#include "core/model/terms/terms_state.h"
#include "core/stanlib/distributions/distribution.h"

namespace credence::model {

/// An observation is one of a few values with probabilities of their own, or else a draw from one of its
/// components, less those values.
struct Replicator::State {
  /// A density's call, as the arguments of its generator.
  struct Family {
    std::string name;
    const stanlib::Function* generator = nullptr;
    const stanlib::Distribution* univariate = nullptr;
    std::vector<ir::Value> parameters{};
    bool isNormalised = false;  ///< By its own truncation, and not by its weight.
    bool hasPartialMean = false;
  };

  struct Drawn {
    const Family* family;
    const lang::Call* call;
    std::uint32_t row;
    ir::Cell logWeight;
    ir::Cell lower;  ///< The range is (lower, upper].
    ir::Cell upper;
  };

  struct Atom {
    double value;
    std::unique_ptr<TracedTerms> traced;
    std::vector<ir::Cell> logMasses;  ///< By observation.
  };

  State(Terms whole, std::size_t position, std::span<const double> examples);

  [[noreturn]] void refuse(std::string_view why, std::optional<lang::Span> span = {}) const;
  [[nodiscard]] std::unique_ptr<TracedTerms> traceWith(std::optional<double> value, bool evaluatesData) const;
  /// Empty where the trace has none for that observation.
  [[nodiscard]] std::span<const Term> termsIn(const TracedTerms& other, std::size_t observation) const;
  const Family& familyOf(const interpret::DensityCall& call);
  bool readComponents();
  void addAtom(double value);

  Terms terms;
  const Terms::State& source;
  const Observed& observed;
  const lang::Declaration& declaration;
  std::unique_ptr<TracedTerms> traced;
  std::map<const interpret::DensityCall*, Family> families;
  std::vector<Drawn> components;
  std::vector<std::size_t> starts{0};  ///< Of each observation's components.
  std::vector<Atom> atoms;
  std::vector<bool> censored;
  bool hasMean = true;
};

}  // namespace credence::model
