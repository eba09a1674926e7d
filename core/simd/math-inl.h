// Exponentials and logarithms of packs and of doubles, with the C library's answers at the edges, where
// Highway's own are arbitrary. Included once per Highway target.

#if defined(CREDENCE_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_MATH_INL_H
#undef CREDENCE_SIMD_MATH_INL_H
#else
#define CREDENCE_SIMD_MATH_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include "core/simd/pack-inl.h"
#include "core/simd/special.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

// clang-format off
HWY_INLINE double exp(double x) { return std::exp(x); }
HWY_INLINE double expm1(double x) { return std::expm1(x); }
HWY_INLINE double log(double x) { return std::log(x); }
HWY_INLINE double log1p(double x) { return std::log1p(x); }
HWY_INLINE double log1pOfFraction(double x) { return std::log1p(x); }
// clang-format on

inline constexpr double largestExponent = 709.782712893384;

HWY_INLINE Pack exp(Pack x) {
  // Adding infinity to x keeps a NaN.
  return select(x <= largestExponent, hn::Exp(Tag(), x.raw), x + infinity);
}

HWY_INLINE Pack log(Pack x) {
  const Pack edge = select(x == 0.0, -infinity, select(x < 0.0, notANumber, x));
  return select(x > 0.0 && x < infinity, hn::Log(Tag(), x.raw), edge);
}

HWY_INLINE Pack log1p(Pack x) {
  // The second term restores what rounding 1 + x lost.
  const Pack sum = 1.0 + x;
  return log(sum) + zeroUnless(sum > 0.0 && sum < infinity, (x - (sum - 1.0)) / sum);
}

/// log(1 + x) for x in [0, 1] or NaN, which needs no range reduction beyond one halving:
/// log(y) = 2 atanh((y - 1) / (y + 1)), whose argument then stays under 0.172.
HWY_INLINE Pack log1pOfFraction(Pack x) {
  const Mask halve = x > std::numbers::sqrt2 - 1;
  const Pack one = zeroUnless(halve, 1.0);
  const Pack ratio = (x - one) / (x + 2.0 + one);
  const Pack z = ratio * ratio;
  const Pack z2 = z * z;
  const Pack odd =
      mulAdd(mulAdd(mulAdd(mulAdd(2.0 / 19, z2, 2.0 / 15), z2, 2.0 / 11), z2, 2.0 / 7), z2, 2.0 / 3);
  const Pack even =
      mulAdd(mulAdd(mulAdd(mulAdd(2.0 / 21, z2, 2.0 / 17), z2, 2.0 / 13), z2, 2.0 / 9), z2, 2.0 / 5);
  return mulAdd(ratio, mulAdd(mulAdd(even, z, odd), z, 2.0), zeroUnless(halve, std::numbers::ln2));
}

HWY_INLINE Pack expm1(Pack x) {
  return select(abs(x) < 40.0, hn::Expm1(Tag(), x.raw), exp(x) - 1.0);
}

/// log(1 + exp(x)).
template <class V>
HWY_INLINE V log1pExp(V x) {
  return zeroUnless(x > 0.0, x) + log1pOfFraction(exp(-abs(x)));
}

/// 1 / (1 + exp(-x)). It shares its exponential with log1pExp of x or -x.
template <class V>
HWY_INLINE V inverseLogit(V x) {
  const V small = exp(-abs(x));
  return select(x > 0.0, 1.0, small) / (1.0 + small);
}

/// log(1 - exp(x)), by whichever form does not cancel (Maechler, 2012).
template <class V>
HWY_INLINE V log1mExp(V x) {
  return select(x > -std::numbers::ln2, log(-expm1(x)), log1p(-exp(x)));
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
