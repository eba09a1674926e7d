// The log gamma and log beta functions of packs, doubles and symbols, and their slopes. Included once per
// Highway target.
//
// Ordinary arguments meet no branch, so the compiler merges the work of a value with that of its slopes.
// Each polynomial interpolates at Chebyshev's nodes and is within 2e-17 of its function.

#if defined(CREDENCE_SIMD_GAMMA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_GAMMA_INL_H
#undef CREDENCE_SIMD_GAMMA_INL_H
#else
#define CREDENCE_SIMD_GAMMA_INL_H
#endif

#include "core/simd/math-inl.h"
#include "core/simd/special.h"
#include "core/simd/special/polynomial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

/// A positive x, prepared for one logarithm. A large one is left to Stirling's series. For a small one,
/// gamma(x) is gamma(2 + offset) times or over a product, with the offset within 1/2 of zero.
template <class V>
class GammaArgument {
public:
  using Truth = decltype(V() < V());

  HWY_INLINE explicit GammaArgument(V x) : isLarge(x >= 6.5), x_(x) {
    const V whole = (x + 0x1.8p52) - 0x1.8p52;
    offset_ = x - whole;
    divides_ = whole < 1.5;
    const auto twice = whole < 0.5;
    V product = select(divides_, mulAdd(zeroUnless(twice, x), x, x), 1.0);
    productSlope_ = zeroUnless(divides_, mulAdd(zeroUnless(twice, x), 2.0, 1.0));
#pragma GCC unroll 4
    for (int step = 1; step <= 4; ++step) {
      const auto needed = whole > step + 1.5;
      const V factor = select(needed, x - static_cast<double>(step), 1.0);
      productSlope_ = mulAdd(productSlope_, factor, zeroUnless(needed, product));
      product = product * factor;
    }
    underLog = select(isLarge, x, product);
    inverse = 1.0 / underLog;
  }

  /// log gamma(x) less Stirling's formula, for large x.
  [[nodiscard]] HWY_INLINE V stirlingError() const {
    return inverse * powerSeries(inverse * inverse, 0.08333333333333333, -0.0027777777777380146,
                                 0.0007936507665900421, -0.0005952311428421684, 0.000840891399401838,
                                 -0.0018619001080884038, 0.0045368906301007815);
  }

  /// log(x) - digamma(x), for large x.
  [[nodiscard]] HWY_INLINE V shortfall() const {
    const V series =
        powerSeries(inverse * inverse, 0.0833333333333332, -0.00833333333276881, 0.003968253583742833,
                    -0.004166567710032352, 0.007563487416484688, -0.020294145808169236, 0.056117935628883);
    return inverse * mulAdd(inverse, series, 0.5);
  }

  /// These two take the log of `underLog`.
  [[nodiscard]] HWY_INLINE V logGamma(V logarithm) const {
    const V series = powerSeries(offset_, 0.42278433509846713, 0.3224670334241132, -0.06735230105319563,
                                 0.02058080842778338, -0.007385551028935545, 0.002890510330865901,
                                 -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723,
                                 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
                                 -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06,
                                 9.242852225162277e-07, -5.811277768921246e-07, 2.7475390051909663e-07);
    return select(isLarge, mulAdd(x_ - 0.5, logarithm - 1.0, stirlingError() + (logSqrtTwoPi - 0.5)),
                  mulAdd(offset_, series, select(divides_, -logarithm, logarithm)));
  }

  [[nodiscard]] HWY_INLINE V digamma(V logarithm) const {
    const V series = powerSeries(
        offset_, 0.42278433509846713, 0.6449340668482267, -0.20205690315959446, 0.08232323371105249,
        -0.03692775514332708, 0.017343061990467628, -0.008349277384931816, 0.00407735600617157,
        -0.002008392730204003, 0.0009945784300194591, -0.0004941902550788927, 0.00024605326824719294,
        -0.0001226967064798969, 6.144972571559871e-05, -3.068902288655258e-05, 1.4564976260589657e-05,
        -7.278587670411483e-06, 5.17334585434095e-06, -2.5861773625857027e-06);
    return select(isLarge, logarithm - shortfall(),
                  mulAdd(select(divides_, -productSlope_, productSlope_), inverse, series));
  }

  Truth isLarge;
  V underLog;
  V inverse;  ///< Of `underLog`.

private:
  V x_;
  V offset_;
  V productSlope_;
  Truth divides_{};
};

template <class V>
HWY_INLINE V logGamma(V x) {
  const GammaArgument<V> argument(x);
  const V result = argument.logGamma(log(argument.underLog));
  const auto ordinary = x > 0.0 && x < infinity;
  return HWY_LIKELY(all(ordinary)) ? result : select(ordinary, result, eachLane(simd::logGamma, x));
}

template <class V>
HWY_INLINE V digamma(V x) {
  const GammaArgument<V> argument(x);
  const V result = argument.digamma(log(argument.underLog));
  const auto ordinary = x > 0.0 && x < infinity;
  return HWY_LIKELY(all(ordinary)) ? result : select(ordinary, result, eachLane(simd::digamma, x));
}

template <class V>
struct LogBetaParts {
  V value;
  V firstSlope;
  V secondSlope;
};

/// With three logarithms. Where an argument is large, the leading terms of Stirling's series are cancelled on
/// paper.
template <class V>
HWY_INLINE LogBetaParts<V> logBetaParts(V a, V b) {
  const auto inOrder = a < b;
  const V small = select(inOrder, a, b);
  const V large = select(inOrder, b, a);
  const GammaArgument<V> ofSmall(small);
  const GammaArgument<V> ofLarge(large);
  const GammaArgument<V> ofSum(a + b);
  const V ratio = small * ofLarge.inverse;
  const V onePlusRatio = 1.0 + ratio;
  // Where their argument is large, these are log(small / sum) and log1p(small / large).
  const V logSmall = log(select(ofSmall.isLarge, small * ofSum.inverse, ofSmall.underLog));
  const V logLarge = log(select(ofLarge.isLarge, onePlusRatio, ofLarge.underLog)) +
                     zeroUnless(ofLarge.isLarge, (ratio - (onePlusRatio - 1.0)) * large * ofSum.inverse);
  const V logSum = log(ofSum.underLog);

  const V smallPart = select(
      ofSmall.isLarge, mulAdd(small - 0.5, logSmall, ofSmall.stirlingError() + logSqrtTwoPi - 0.5 * logSum),
      ofSmall.logGamma(logSmall) + zeroUnless(ofLarge.isLarge, small * (1.0 - logSum)));
  const V rest =
      select(ofLarge.isLarge, mulAdd(0.5 - large, logLarge, ofLarge.stirlingError() - ofSum.stirlingError()),
             ofLarge.logGamma(logLarge) - ofSum.logGamma(logSum));
  const V smallSlope =
      ofSmall.digamma(logSmall) + select(ofSmall.isLarge, ofSum.shortfall(), -ofSum.digamma(logSum));
  const V largeSlope = select(ofLarge.isLarge, ofSum.shortfall() - ofLarge.shortfall() - logLarge,
                              ofLarge.digamma(logLarge) - ofSum.digamma(logSum));
  const LogBetaParts<V> parts{smallPart + rest, select(inOrder, smallSlope, largeSlope),
                              select(inOrder, largeSlope, smallSlope)};
  const auto ordinary = small > 0.0 && a + b < infinity;
  if (HWY_LIKELY(all(ordinary))) return parts;
  return {select(ordinary, parts.value, eachLane(simd::logBeta, a, b)),
          select(ordinary, parts.firstSlope, eachLane(simd::logBetaSlope, a, b)),
          select(ordinary, parts.secondSlope, eachLane(simd::logBetaSlope, b, a))};
}

// clang-format off
HWY_INLINE double logGamma(double x) { return simd::logGamma(x); }
HWY_INLINE double digamma(double x) { return simd::digamma(x); }
// clang-format on

HWY_INLINE LogBetaParts<double> logBetaParts(double a, double b) {
  return {simd::logBeta(a, b), simd::logBetaSlope(a, b), simd::logBetaSlope(b, a)};
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
