#pragma once

// What the files of distributions share.

#include "core/simd/variates.h"
#include "core/stanlib/distributions/chances.h"
#include "core/stanlib/distributions/distribution.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {

// Each is defined in the file of its name.
std::vector<Distribution> unboundedDistributions();
std::vector<Distribution> positiveDistributions();
std::vector<Distribution> boundedDistributions();
std::vector<Distribution> binomialDistributions();
std::vector<Distribution> countDistributions();
void addCategoricalDistributions(Library& library);
void addOrdinalDistributions(Library& library);
void addMultivariateDistributions(Library& library);
void addCovarianceDistributions(Library& library);
void addRegressionDistributions(Library& library);
void addStateSpaceDistributions(Library& library);
void addWienerDistributions(Library& library);

/// Adds NAME_lpdf and NAME_lupdf, or NAME_lpmf and NAME_lupmf if the first argument is made of ints.
void addDensity(Library& library, std::string_view name, Library::Signatures signatures,
                const Function::Body& body);

/// Adds NAME_rng. The body gets constants in one lane.
void addGenerator(Library& library, std::string_view name, Library::Signatures signatures,
                  const std::function<Value(simd::Random&, Values)>& body);

/// Calls another function of the library.
Value callFunction(std::string_view name, const CallContext& context, Values arguments);

/// For arguments that are each a vector or an array of vectors: the arrays' common length, or 1.
std::size_t vectorCount(Values arguments);
/// Vector number `i` of an array, or the vector itself.
Value vectorAt(const Value& vectors, std::size_t i);

/// Throws Misuse unless the sizes are equal: "the location has size 2, but must have size 3".
void requireSize(std::size_t actual, std::size_t wanted, std::string_view subject);
/// Throws Rejection unless each outcome is from 1 to `categories`.
void requireCategory(const Value& outcome, std::size_t categories);
/// The matrix itself, once it is known to be a square Cholesky factor.
Value checkedFactor(const Value& factor, std::string_view subject);

/// Counts from 0. The weights are constants with a positive sum.
std::size_t drawCategory(simd::Random& random, Cells weights);

/// The arguments and supports that many distributions have.
namespace common {

inline constexpr Argument anyVariate{"the variate", anyNumber};
inline constexpr Argument finiteVariate{"the variate", finite};
inline constexpr Argument positiveVariate{"the variate", positive};
inline constexpr Argument nonNegativeVariate{"the variate", nonNegative};
inline constexpr Argument location{"the location", finite};
inline constexpr Argument scale{"the scale", positiveFinite};
inline constexpr Argument positiveScale{"the scale", positive};
inline constexpr Argument shape{"the shape", positiveFinite};
inline constexpr Argument firstShape{"the first shape", positiveFinite};
inline constexpr Argument secondShape{"the second shape", positiveFinite};
inline constexpr Argument rate{"the rate", positiveFinite};
inline constexpr Argument freedom{"the degrees of freedom", positiveFinite};
inline constexpr Argument precision{"the precision", positiveFinite};
inline constexpr Argument count{"the count", nonNegative, true};
inline constexpr Domain openUnit{smallestPositive, belowOne, "strictly between 0 and 1"};

inline Support fromZero(Values /*x*/) {
  return {0.0, simd::infinity};
}

inline Support zeroToOne(Values /*x*/) {
  return {0.0, 1.0};
}

inline Support betweenParameters(Values x) {
  return {x[1], x[2]};
}

}  // namespace common

/// Whether `y` is several observed numbers within the bounds that share the other arguments. Their mean and
/// their spread then stand for them.
bool arePooled(const Terms& terms, const Value& y, double upper, const Value& first, const Value& second);
Value meanOf(const Value& y);
/// The sum of log(y / mean), without the first-order terms that cancel.
Value logSpread(const Value& y, const Value& mean);

/// Adds the log beta density, for shapes of any size, at the number with these logs of itself and its
/// complement.
void addBetaInLogs(Terms& terms, const Value& logX, const Value& logRest, const Value& a, const Value& b);

/// -z^2 / 2 and -power log(1 + z^2), where z = (y - location) / scale.
Value normalKernel(const Value& y, const Value& location, const Value& scale);
Value studentKernel(const Value& y, const Value& location, const Value& scale, const Value& power);

}  // namespace credence::stanlib
