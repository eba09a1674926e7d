// Special functions that are summed from series and continued fractions, in lanes at ordinary arguments.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/expansions.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/quick_or-inl.h"
#include "core/simd/special/elementary-inl.h"
#include "core/simd/special/functions.h"
#include "core/simd/special/gamma-inl.h"
#include "core/simd/special/normal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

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

// These two give a value and its slope in a. Only the lanes where `start` is 1 take part, and each stops by
// itself, so that its neighbours do not change it.

/// The sum of x^k / ((a + 1) ... (a + k)), DLMF 8.7.1.
template <class V>
HWY_INLINE Partials<V, 2> gammaSeries(V a, V x, V start) {
  V term = start;
  V sum = 1.0;
  V slope = 0.0;
  V harmonic = 0.0;
  for (double k = 1; !all(term == 0.0); ++k) {
    const V inverse = 1.0 / (a + k);
    harmonic = harmonic + inverse;
    term = term * (x * inverse);
    sum = sum + term;
    slope = slope - term * harmonic;
    term = zeroUnless(term > 1e-17 * sum, term);
  }
  return {sum, slope};
}

/// Legendre's fraction, DLMF 8.9.2 with its terms paired, summed by Steed's method.
template <class V>
HWY_INLINE Partials<V, 2> gammaFraction(V a, V x, V start) {
  const V first = x - a + 1.0;
  V ratio = 1.0 / (first + 2.0);
  V ratioSlope = ratio * ratio;
  V step = start * (a - 1.0) * ratio;
  V stepSlope = start * (ratio + (a - 1.0) * ratioSlope);
  V sum = first;
  V slope = -1.0;
  for (double k = 2;; ++k) {
    const auto goesOn = abs(step) + abs(stepSlope) > 1e-17 * sum && start > 0.0;
    if (all(!goesOn)) return {sum, slope};
    start = zeroUnless(goesOn, start);
    sum = sum + zeroUnless(goesOn, step);
    slope = slope + zeroUnless(goesOn, stepSlope);
    const V carried = k * (a - k) * ratio;
    const V carriedSlope = k * (ratio + (a - k) * ratioSlope);
    ratio = 1.0 / (first + 2 * k + carried);
    ratioSlope = ratio * ratio * (1.0 - carriedSlope);
    stepSlope = -(carried * ratio * stepSlope + (carriedSlope * ratio + carried * ratioSlope) * step);
    step = -(carried * ratio * step);
  }
}

template <bool Upper, OpName Name, auto Function>
struct LogGammaTail
    : QuickOr<LogGammaTail<Upper, Name, Function>, LaneByLane<Name, Function, shapeRange, shapeRange>, 0, 1> {
  /// Neither the weight x^a exp(-x) / gamma(a) nor a complement then loses more than three digits.
  template <class V>
  static auto isInRange(V a, V x) {
    return a > 0.1 && a < 100.0 && x > 1e-100 && x < 1e100;
  }
  /// A NaN is how a row that is not needed is switched off.
  template <class V>
  static auto isOrdinary(V a, V x) {
    return isInRange(a, x) || isNan(a);
  }
  template <class V>
  static Partials<V, 3> quick(V a, V x) {
    const auto isLower = x < a + 2.0;
    const auto takesPart = isInRange(a, x);
    if (all(!takesPart)) return {notANumber, notANumber, notANumber};
    const Partials<V, 2> series = gammaSeries<V>(a, x, zeroUnless(takesPart && isLower, 1.0));
    const Partials<V, 2> fraction = gammaFraction<V>(a, x, zeroUnless(takesPart && !isLower, 1.0));
    // The tail on the side of x is the weight over this.
    const V divisor = select(isLower, a / series.of[0], fraction.of[0]);
    const V divisorSlope = select(isLower, 1.0 / a - series.of[1] / series.of[0], fraction.of[1] / divisor);
    const V logX = log(x);
    const V tail = a * logX - x - logGamma(a) - log(divisor);
    const auto isWanted = Upper ? !isLower : isLower;
    const V scale = select(isWanted, 1.0, -1.0 / expm1(-tail));
    return {select(isWanted, tail, log1mExp(tail)), scale * (logX - digamma(a) - divisorSlope),
            scale * select(isLower, divisor, -divisor) / x};
  }
};

}  // namespace

void addExpansionOps(std::vector<OpDefinition>& all) {
  defineAllPrintable<LogPassageDensity>(all);
  defineAll<LogGammaTail<false, "log_gamma_p", simd::logGammaP>,
            LogGammaTail<true, "log_gamma_q", simd::logGammaQ>>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addExpansionOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addExpansionOps)(all);
}

}  // namespace credence::ops
#endif
