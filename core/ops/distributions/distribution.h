#pragma once

#include "core/ops/domain.h"
#include "core/ops/library/library.h"
#include "core/ops/reduce.h"
#include "core/simd/variates.h"

namespace credence::ops {

/// Sums a log density over its observations. Under `~`, it leaves out the terms that Stan leaves out.
class Terms {
public:
  Terms(const CallContext& context, std::size_t observations)
      : varying_(context.varyingArguments), observations_(observations) {}

  /// Whether a term is wanted that depends on just the arguments at these positions.
  [[nodiscard]] bool needs(std::initializer_list<unsigned> positions) const;
  [[nodiscard]] bool needsConstants() const { return needs({}); }

  /// A container has a term for each observation; a scalar is the term of every one.
  void add(const Value& term);
  /// A scalar that is already summed over the observations.
  void addOnce(const Value& term);
  /// Minus infinity wherever `inSupport` is 0.
  void restrict(const Value& inSupport) { add(select(inSupport, 0.0, -simd::infinity)); }

  [[nodiscard]] Value total() const { return byLane_ + shared_; }

private:
  std::optional<std::uint32_t> varying_;
  std::size_t observations_;
  // Terms that every lane shares are kept apart, so that they reach the lanes in one addition.
  Value shared_;
  Value byLane_;
};

struct Argument {
  std::string_view name;  ///< For messages: "the scale".
  Domain domain;
  bool isInteger = false;
};

/// A distribution of one number. Its functions take scalars or containers of one length.
struct Distribution {
  std::string_view name;
  std::vector<Argument> arguments;  ///< The variate, then the parameters.
  /// Called with checked arguments, promoted to real.
  void (*logDensity)(Terms&, Values);
  double (*draw)(simd::Random&, const double* parameters) = nullptr;
  Value (*logCdf)(Values) = nullptr;
  Value (*logCcdf)(Values) = nullptr;
  /// Checks what the domains cannot: how the parameters relate.
  void (*checkParameters)(Values parameters) = nullptr;
};

void addDistribution(Library& library, const Distribution& distribution);

/// Adds NAME_lpdf and NAME_lupdf, or NAME_lpmf and NAME_lupmf if the first argument is made of ints.
void addDensity(Library& library, std::string_view name, Library::Signatures signatures,
                const Function::Body& body);

/// Adds NAME_rng. The body gets constants in one lane.
void addGenerator(Library& library, std::string_view name, Library::Signatures signatures,
                  const std::function<Value(simd::Random&, Values)>& body);

/// The common length of the containers, or 1 if there are none. Throws Misuse if they differ.
std::size_t observationCount(Values arguments);

/// For arguments that are each a vector or an array of vectors: the arrays' common length, or 1.
std::size_t vectorCount(Values arguments);
/// Vector number `i` of an array, or the vector itself.
Value vectorAt(const Value& vectors, std::size_t i);

}  // namespace credence::ops
