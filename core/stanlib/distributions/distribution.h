#pragma once

// Distributions of one number. Each is declared once, and Stan's functions for it follow from that.

#include <optional>
#include <vector>

#include "core/ir/domain.h"
#include "core/simd/random.h"
#include "core/simd/samplers.h"
#include "core/stanlib/distributions/formulas.h"
#include "core/stanlib/distributions/terms.h"

namespace credence::stanlib {

struct Argument {
  std::string_view name;  ///< For messages: "the scale".
  Domain domain;          ///< Stan rejects anything else.
  bool isInteger = false;
};

/// The least and the greatest value that a variate can take.
struct Support {
  Value lower = -simd::infinity;
  Value upper = simd::infinity;
};

/// In the functions below, x[0] is the variate and the parameters follow in Stan's order. They are checked
/// and promoted to real, and are scalars or containers of one length.
struct Distribution {
  std::string_view name;
  std::vector<Argument> arguments;
  std::vector<double> example;             ///< Ordinary values for the parameters.
  Support (*support)(Values x) = nullptr;  ///< Null for the whole line.
  void (*logDensity)(Terms&, Values x) = nullptr;
  /// Need be right only inside the support. A discrete variate is whole.
  Value (*logTail)(Values x, Side) = nullptr;
  Domain tailDomain = anyNumber;  ///< The variates that Stan's cdfs accept.
  simd::BatchSampler simd::BatchSamplers::*drawBatch = nullptr;
  double (*draw)(simd::Random&, const double* parameters) = nullptr;
  /// These two check what the domains cannot: how the arguments relate.
  void (*checkParameters)(Values parameters) = nullptr;
  void (*checkVariate)(Values x, bool forDensity) = nullptr;
  void (*checkDraw)(Values parameters) = nullptr;  ///< What only Stan's generator refuses.
  std::vector<std::string_view> notInStan{};       ///< Any of density, cdf, lcdf, lccdf and rng.

  /// Null if it is only drawn one value at a time.
  [[nodiscard]] simd::BatchSampler batchSampler() const {
    return drawBatch != nullptr ? simd::batchSamplers().*drawBatch : nullptr;
  }
  [[nodiscard]] bool isDiscrete() const { return arguments[0].isInteger; }
};

/// Ordered by name.
std::span<const Distribution> univariateDistributions();
/// By its name in Stan, or half_normal or half_cauchy. Null if there is none.
const Distribution* findDistribution(std::string_view name);

/// Throws Rejection unless the parameters are valid.
void checkParameters(const Distribution& distribution, Values parameters);
/// The same, and that Stan's generator takes them.
void checkForDrawing(const Distribution& distribution, Values parameters);

// These give a value for each observation, with every constant, and check nothing.

/// The variate must be one that Stan accepts.
Value pointwiseLogDensity(const Distribution& distribution, Values x);
/// The variate may be any number: outside the support, or between a count's values, this is minus infinity.
Value logDensityAnywhere(const Distribution& distribution, Values x);
/// The arguments that those take.
std::vector<Value> withVariate(const Value& variate, Values parameters);
/// The variate may be any number. The distribution must have tails.
Value pointwiseLogTail(const Distribution& distribution, Values x, Side side);

/// The log probability of being above x[0] and at most `upper`, after the checks of Stan's cdfs.
Value logMassBetween(const Distribution& distribution, Values x, const Value& upper);

}  // namespace credence::stanlib
