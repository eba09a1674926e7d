// The special functions beneath densities and cdfs.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/probability.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/quick_or-inl.h"
#include "core/simd/special/functions.h"
#include "core/simd/special/gamma-inl.h"
#include "core/simd/special/normal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

struct LogGamma : CostlyFunction<1> {
  static constexpr auto name = "lgamma";
  static constexpr std::array ranges{TestRange{0.1, 12}};
  template <class V>
  static V value(V x) {
    return logGamma(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {digamma(x)};
  }
};

struct Digamma : CostlyFunction<1> {
  static constexpr auto name = "digamma";
  static constexpr std::array ranges{TestRange{0.2, 12}};
  template <class V>
  static V value(V x) {
    return digamma(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {eachLane(simd::trigamma, x)};
  }
};

struct LogBeta : CostlyPrimitive<2> {
  static constexpr auto name = "lbeta";
  static constexpr std::array ranges{TestRange{0.2, 15}};
  template <class V>
  static V value(V a, V b) {
    return logBetaParts(a, b).value;
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const LogBetaParts<V> parts = logBetaParts(a, b);
    return {parts.firstSlope, parts.secondSlope};
  }
};

struct Erfc : CostlyFunction<1> {
  static constexpr auto name = "erfc";
  template <class V>
  static V value(V x) {
    return erfc(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {-2 * std::numbers::inv_sqrtpi * bell(x, -1.0)};
  }
};

struct NormalCdf : CostlyPrimitive<1> {
  static constexpr auto name = "normal_cdf";
  template <class V>
  static V value(V x) {
    return normalCdf(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {normalPeak * bell(x, -0.5)};
  }
};

struct LogNormalCdf : CostlyPrimitive<1> {
  static constexpr auto name = "log_normal_cdf";
  static constexpr std::array ranges{TestRange{-25, 5}};
  template <class V>
  static V value(V x) {
    return logNormalCdfParts(x).value;
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {logNormalCdfParts(x).slope};
  }
};

/// The log normal probability of an interval. One above zero is reflected, so that both cdfs are small.
struct LogNormalBetween : CostlyPrimitive<2> {
  static constexpr auto name = "log_normal_between";
  static constexpr std::array ranges{TestRange{-3, -0.1}, TestRange{0.1, 3}};
  template <class V>
  static V value(V lower, V upper) {
    const auto reflects = lower > -upper;
    const V nearer = logNormalCdfParts(select(reflects, -lower, upper)).value;
    const V farther = logNormalCdfParts(select(reflects, -upper, lower)).value;
    return nearer + log1mExp(select(farther == -infinity, farther, farther - nearer));
  }
  template <class V>
  static Partials<V, 2> partials(V lower, V upper, V /*result*/) {
    const auto reflects = lower > -upper;
    const auto nearer = logNormalCdfParts(select(reflects, -lower, upper));
    const auto farther = logNormalCdfParts(select(reflects, -upper, lower));
    const V odds = -exp(farther.value - nearer.value) / expm1(farther.value - nearer.value);
    const V rise = nearer.slope * (1.0 + odds);
    const V fall = zeroWhere(odds == 0.0, farther.slope * odds);
    return {-select(reflects, rise, fall), select(reflects, fall, rise)};
  }
};

/// r^2 / 2 - r z + log Phi(z - r). For w = r - z far above 0 the terms cancel, but there Phi(-w) is phi(w)
/// over its hazard, w + 1 / w - 2 / w^3 + 10 / w^5 - 74 / w^7.
struct LogDelayedNormal : CostlyPrimitive<2> {
  static constexpr auto name = "log_delayed_normal";
  static constexpr std::array ranges{TestRange{-5, 5}, TestRange{0.1, 90}};
  static constexpr double farOut = 50;
  template <class V>
  static V value(V z, V r) {
    const auto parts = logNormalCdfParts(z - r);
    return select(r - z > farOut, -0.5 * z * z - simd::logSqrtTwoPi - log(parts.slope),
                  r * (0.5 * r - z) + parts.value);
  }
  template <class V>
  static Partials<V, 2> partials(V z, V r, V /*result*/) {
    const V w = r - z;
    const V u = 1.0 / (w * w);
    const V hazard = logNormalCdfParts(-w).slope;
    const V excess = select(w > farOut, (1.0 + u * (u * (10.0 - 74.0 * u) - 2.0)) / w, hazard - w);
    return {select(w > farOut, excess - z, hazard - r), -excess};
  }
};

struct NormalQuantile : CostlyPrimitive<1> {
  static constexpr auto name = "normal_quantile";
  static constexpr std::array ranges{fractionRange};
  template <class V>
  static V value(V x) {
    return eachLane(simd::normalQuantile, x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {exp(0.5 * result * result + simd::logSqrtTwoPi)};
  }
};

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

struct ReducedLogGamma
    : QuickOr<ReducedLogGamma,
              LaneByLane<"reduced_lgamma", simd::reducedLogGamma, positiveRange, positiveRange>, 0, 1> {
  template <class V>
  static auto isOrdinary(V /*x*/, V size) {
    return !(size > simd::hugeShape);
  }
  template <class V>
  static Partials<V, 3> quick(V x, V /*size*/) {
    return {logGamma(x), digamma(x), 0.0};
  }
};

struct ReducedLogBeta : QuickOr<ReducedLogBeta,
                                LaneByLane<"reduced_lbeta", simd::reducedLogBeta, positiveRange,
                                           positiveRange, positiveRange, positiveRange>,
                                0, 1, 2, 3> {
  template <class V>
  static auto isOrdinary(V a, V b, V /*n*/, V /*m*/) {
    return !(a + b > simd::hugeShape);
  }
  template <class V>
  static Partials<V, 5> quick(V a, V b, V n, V m) {
    const LogBetaParts<V> parts = logBetaParts(a + n, b + m);
    return {parts.value, parts.firstSlope, parts.secondSlope, parts.firstSlope, parts.secondSlope};
  }
};

struct LogRisingFactorial
    : QuickOr<LogRisingFactorial,
              LaneByLane<"log_rising_factorial", simd::logRisingFactorial, shapeRange, TestRange{-0.2, 3}>, 0,
              1> {
  /// The difference then loses at most three digits.
  template <class V>
  static auto isOrdinary(V x, V n) {
    return x > 0.0 && x + n > 0.0 && x + n < 1e100 && abs(n) > 1e-3 * (x + 1.0);
  }
  template <class V>
  static Partials<V, 3> quick(V x, V n) {
    const V rise = digamma(x + n);
    return {logGamma(x + n) - logGamma(x), rise - digamma(x), rise};
  }
};

/// The cdf is Phi(z) (1 - share), where the share is the density over r Phi(z).
template <bool Upper, OpName Name, auto Function>
struct LogDelayedTail
    : QuickOr<LogDelayedTail<Upper, Name, Function>, LaneByLane<Name, Function, anyRange, shapeRange>, 0, 1> {
  /// The log of the share then neither cancels nor lies above -0.01, and the upper tail does not underflow.
  template <class V>
  static auto isOrdinary(V z, V r) {
    const V w = r - z;
    return w < 30.0 && (r > 0.01 * (abs(w) + 2.0) || r * w < -0.01) && (z < 28.0 || r * z < 400.0);
  }
  template <class V>
  static Partials<V, 3> quick(V z, V r) {
    const V plain = logNormalCdfParts(z).value;
    const auto delayed = logNormalCdfParts(z - r);
    const V logShare = r * (0.5 * r - z) + delayed.value - plain;
    const V lower = plain + log1mExp(logShare);
    const V odds = Upper ? -1.0 / expm1(-logShare) / expm1(-lower) : 1.0 / expm1(-logShare);
    return {Upper ? log1mExp(lower) : lower, odds * r, odds * (delayed.slope + (z - r))};
  }
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void addProbabilityOps(std::vector<OpDefinition>& all) {
  defineAllPrintable<LogGamma, Digamma, LogBeta, Erfc, NormalCdf, LogNormalCdf, LogNormalBetween,
                     LogDelayedNormal, NormalQuantile, ReducedLogGamma, ReducedLogBeta, LogRisingFactorial,
                     LogDelayedTail<false, "log_delayed_normal_cdf", simd::logDelayedNormalCdf>,
                     LogDelayedTail<true, "log_delayed_normal_ccdf", simd::logDelayedNormalCcdf>>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addProbabilityOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addProbabilityOps)(all);
}

}  // namespace credence::ops
#endif
