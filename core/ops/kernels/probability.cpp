// The special functions beneath densities and cdfs.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/probability.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"
#include "core/simd/special/elementary-inl.h"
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

/// A function of simd/special/functions.h, which takes one lane at a time.
template <OpName Name, auto Function, TestRange... Ranges>
struct LaneByLane {
  static constexpr const char* name = Name.text;
  static constexpr std::array ranges{Ranges...};
  static constexpr std::size_t count = sizeof...(Ranges);

  template <std::size_t... I>
  static double call(const double* x, double* slopes, std::index_sequence<I...> /*positions*/) {
    return Function(x[I]..., slopes);
  }

  static double evaluate(const double* x, double* slopes) {
    return call(x, slopes, std::make_index_sequence<count>());
  }

  HWY_NOINLINE static Pack evaluate(const Pack* x, Pack* slopes) {
    double lanes[count][laneCount];
    double results[laneCount];
    for (std::size_t k = 0; k < count; ++k) store(x[k], lanes[k]);
    for (std::size_t lane = 0; lane < laneCount; ++lane) {
      double arguments[count];
      double found[count]{};
      for (std::size_t k = 0; k < count; ++k) arguments[k] = lanes[k][lane];
      results[lane] = evaluate(arguments, found);
      for (std::size_t k = 0; k < count; ++k) lanes[k][lane] = found[k];
    }
    for (std::size_t k = 0; k < count; ++k) slopes[k] = load(lanes[k]);
    return load(results);
  }

  static Symbol evaluate(const Symbol* /*x*/, Symbol* slopes) {
    if (slopes != nullptr) std::fill_n(slopes, count, symbolic::unwritten());
    return symbolic::unwritten();
  }

  template <class V>
  static Partials<V, count + 1> both(const V* x) {
    Partials<V, count + 1> found{};
    found.of[0] = evaluate(x, found.of + 1);
    return found;
  }
};

/// A formula that leaves the lanes which its quick form cannot take to the function of the same name.
template <class F, class Slow, std::size_t... I>
struct QuickOr : TwoForms<F, I...> {
  static constexpr const char* name = Slow::name;
  static constexpr std::array ranges = Slow::ranges;
  template <class V, class... Rest>
  static Partials<V, sizeof...(I) + 1> careful(V first, Rest... rest) {
    const V x[] = {first, rest...};
    return Slow::both(x);
  }
};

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

/// The series of simd/special/wiener.cpp, with every term from two exponentials, or from one and an angle.
struct LogPassageDensity
    : QuickOr<LogPassageDensity,
              LaneByLane<"log_passage_density", simd::logPassageDensity, fractionRange, fractionRange>, 0,
              1> {
  template <class V>
  static auto isOrdinary(V time, V start) {
    return time > 1e-50 && time < infinity && start > 1e-8 && start < 1.0;
  }
  /// Below the floor a term is negligible, and its powers would underflow.
  template <class V>
  static V decay(V exponent, double floor) {
    return expOfNegative(select(exponent < floor, floor, exponent));
  }
  // These two give the sum, its slopes, and then the log of the factor before it and that one's slopes.
  template <class V>
  static Partials<V, 6> images(V time, V w) {
    const V rate = 1.0 / time;
    const V down = decay(2.0 * rate * (w - 1.0), -150);
    const V up = decay(-2.0 * rate * (w + 1.0), -150);
    V sum = w;
    V inTime = 0.0;
    V bend = 0.0;
    V inStart = 1.0;
    const auto add = [&](double k, V height) HWY_ATTR {
      const V term = (w + 2 * k) * height;
      sum = sum + term;
      inTime = inTime + 2 * k * term * (w + k);
      bend = bend + 2 * k * term;
      inStart = inStart + height;
    };
    add(-1, down);
    add(1, up);
    add(-2, down * down * (down * up));
    add(2, up * up * (down * up));
    const V scale = rate * sqrt(rate) * normalPeak;
    const V pull = w * rate;
    return {scale * sum,     scale * inTime * rate * rate,   scale * (inStart - bend * rate),
            -0.5 * w * pull, 0.5 * pull * pull - 1.5 * rate, -pull};
  }
  template <class V>
  static Partials<V, 6> modes(V time, V w) {
    using std::numbers::pi;
    const V q = decay(-pi * pi / 2 * time, -25);
    const V firstSine = sin(pi * w);
    const V firstCosine = cos(pi * w);
    V sine = firstSine;
    V cosine = firstCosine;
    V sum = sine;
    V inTime = 0.0;
    V inStart = cosine;
    V ratio = q;
    V height = 1.0;
#pragma GCC unroll 4
    for (int mode = 2; mode <= 5; ++mode) {
      const double k = mode;
      const V next = sine * firstCosine + cosine * firstSine;
      cosine = cosine * firstCosine - sine * firstSine;
      sine = next;
      ratio = ratio * (q * q);
      height = height * ratio;
      sum = sum + k * (sine * height);
      inTime = inTime + k * (k * k - 1) * (sine * height);
      inStart = inStart + k * k * (cosine * height);
    }
    return {pi * sum, -pi * pi * pi / 2 * inTime, pi * pi * inStart, -pi * pi / 2 * time, -pi * pi / 2, 0.0};
  }
  template <class V>
  static Partials<V, 3> quick(V time, V start) {
    const auto isShort = time < 0.3;
    Partials<V, 6> found = all(isShort) ? images(time, start) : modes(time, start);
    if (!all(isShort) && !all(!isShort)) {
      const Partials<V, 6> early = images(time, start);
#pragma GCC unroll 6
      for (std::size_t i = 0; i < 6; ++i) found.of[i] = select(isShort, early.of[i], found.of[i]);
    }
    const auto [sum, inTime, inStart, factor, factorInTime, factorInStart] = found.of;
    const V inverse = 1.0 / sum;
    return {log(sum) + factor, inTime * inverse + factorInTime, inStart * inverse + factorInStart};
  }
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void addProbabilityOps(std::vector<OpDefinition>& all) {
  defineAllPrintable<LogGamma, Digamma, LogBeta, Erfc, NormalCdf, LogNormalCdf, LogNormalBetween,
                     LogDelayedNormal, NormalQuantile, ReducedLogGamma, ReducedLogBeta, LogRisingFactorial,
                     LogPassageDensity,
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
