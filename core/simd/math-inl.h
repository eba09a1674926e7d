// Exponentials and logarithms of packs and of doubles, with the C library's answers at the edges, where
// Highway's own are arbitrary. Each is within about one unit in the last place. The polynomials are Chebyshev
// fits, good to 2e-17 on their ranges. Included once per Highway target.

#if defined(CREDENCE_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_MATH_INL_H
#undef CREDENCE_SIMD_MATH_INL_H
#else
#define CREDENCE_SIMD_MATH_INL_H
#endif

#include "core/simd/pack-inl.h"
#include "core/simd/special.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

// clang-format off
HWY_INLINE double exp(double x) { return std::exp(x); }
HWY_INLINE double expOfNegative(double x) { return std::exp(x); }
HWY_INLINE double expm1(double x) { return std::expm1(x); }
HWY_INLINE double log(double x) { return std::log(x); }
HWY_INLINE double log1p(double x) { return std::log1p(x); }
HWY_INLINE double log1pOfFraction(double x) { return std::log1p(x); }
// clang-format on

namespace detail {

inline constexpr hn::RebindToUnsigned<Tag> bitsTag;
/// Adding this rounds a number to an integer, which then sits in the low bits.
inline constexpr double rounder = 0x1.8p52;
inline constexpr double exponentBias = 1023;
/// Below this, the exponential rounds to zero.
inline constexpr double vanishingExponent = -746;

HWY_INLINE auto bitsOf(Pack x) {
  return hn::BitCast(bitsTag, x.raw);
}

HWY_INLINE Pack fromBits(hn::Vec<decltype(bitsTag)> bits) {
  return hn::BitCast(Tag(), bits);
}

/// The double with this biased exponent, given in the low bits.
HWY_INLINE Pack powerOfTwo(hn::Vec<decltype(bitsTag)> exponent) {
  return fromBits(hn::ShiftLeft<52>(exponent));
}

/// exp(x - k log 2) - 1, for the integer k nearest to x / log 2.
template <class V>
HWY_INLINE V expm1OfRemainder(V x, V k) {
  // The first part of log 2 ends in zeros, so that its product with k is exact.
  const V r = mulAdd(k, -1.9082149292705877e-10, mulAdd(k, -0x1.62e42feep-1, x));
  const V r2 = r * r;
  const V r4 = r2 * r2;
  const V low = mulAdd(mulAdd(0.008333333333330062, r, 0.04166666666662413), r2,
                       mulAdd(0.16666666666666669, r, 0.5000000000000001));
  const V middle = mulAdd(mulAdd(2.7557268459997064e-06, r, 2.4801521295954376e-05), r2,
                          mulAdd(0.00019841269863053618, r, 0.0013888888917213717));
  const V high = mulAdd(2.510038549551032e-08, r, 2.7620088445409746e-07);
  return mulAdd(mulAdd(mulAdd(high, r4, middle), r4, low), r2, r);
}

/// log(1 + f) for 1 + f between 1 / sqrt(2) and sqrt(2), as 2 atanh(s) with s = f / (2 + f). Since 2 s is
/// f - s f, the rounding of s touches only a correction.
template <class V>
HWY_INLINE V logNearOne(V f) {
  const V s = f / (2.0 + f);
  const V z = s * s;
  const V z2 = z * z;
  const V low = mulAdd(mulAdd(0.22222211130259878, z, 0.2857142862600327), z2,
                       mulAdd(0.39999999999899444, z, 0.666666666666667));
  const V high = mulAdd(0.14616585424888623, z2, mulAdd(0.15331710618210773, z, 0.18182889455674947));
  return mulAdd(mulAdd(mulAdd(high, z2 * z2, low), z, -f), s, f);
}

struct Scientific {
  Pack exponent;
  Pack factor;
};

/// A power of two and a factor from 1 / sqrt(2) to sqrt(2). The exponent is 2^52 and its biased value, less
/// `offset`.
HWY_INLINE Scientific splitNormal(Pack x, Pack offset) {
  const auto lowest = bitsOf(std::numbers::sqrt2 / 2);
  const auto bits = hn::Add(bitsOf(x), hn::Sub(bitsOf(1.0), lowest));
  return {fromBits(hn::Or(hn::ShiftRight<52>(bits), bitsOf(0x1p52))) - offset,
          fromBits(hn::Add(hn::And(bits, hn::Set(bitsTag, (std::uint64_t{1} << 52U) - 1)), lowest))};
}

}  // namespace detail

HWY_INLINE Pack exp(Pack x) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  x = select(x < vanishingExponent, vanishingExponent, select(x > 710.0, 710.0, x));
  // Two factors, since 2^k alone can overflow or be subnormal.
  const Pack whole = mulAdd(x, std::numbers::log2e, rounder + 2 * exponentBias);
  const Pack half = mulAdd(x, std::numbers::log2e / 2, rounder + exponentBias);
  const Pack first = powerOfTwo(bitsOf(half));
  return mulAdd(expm1OfRemainder(x, whole - (rounder + 2 * exponentBias)), first, first) *
         powerOfTwo(hn::Sub(bitsOf(whole), bitsOf(half)));
}

/// For x <= 0 or NaN, which takes fewer steps.
HWY_INLINE Pack expOfNegative(Pack x) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  constexpr double shift = rounder + exponentBias + 64;
  x = select(x < vanishingExponent, vanishingExponent, x);
  const Pack whole = mulAdd(x, std::numbers::log2e, shift);
  const Pack scale = powerOfTwo(bitsOf(whole));
  return mulAdd(expm1OfRemainder(x, whole - shift), scale, scale) * 0x1p-64;
}

HWY_INLINE Pack expm1(Pack x) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  // Half of 2^k, which cannot overflow before the result does.
  constexpr double shift = rounder + exponentBias - 1;
  x = select(x < -40.0, -40.0, select(x > 710.0, 710.0, x));
  const Pack whole = mulAdd(x, std::numbers::log2e, shift);
  const Pack scale = powerOfTwo(bitsOf(whole));
  return select(abs(x) < 0x1p-60, x, 2.0 * mulAdd(expm1OfRemainder(x, whole - shift), scale, scale - 0.5));
}

HWY_INLINE Pack log(Pack x) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  constexpr double leastNormal = std::numeric_limits<double>::min();
  Pack normal = x;
  Pack offset = 0x1p52 + exponentBias;
  if (HWY_UNLIKELY(!all(x >= leastNormal && x < infinity))) {
    normal = select(x < leastNormal, x * 0x1p54, x);
    // An offset that is not finite becomes the answer.
    const Pack edge = select(x == 0.0, infinity, select(x < 0.0, notANumber, -x));
    offset = select(x > 0.0 && x < infinity, offset + zeroUnless(x < leastNormal, 54.0), edge);
  }
  const auto [exponent, factor] = splitNormal(normal, offset);
  return mulAdd(exponent, std::numbers::ln2, logNearOne(factor - 1.0));
}

HWY_INLINE Pack log1p(Pack x) {
  // The second term restores what rounding 1 + x lost.
  const Pack sum = 1.0 + x;
  return log(sum) + zeroUnless(sum > 0.0 && sum < infinity, (x - (sum - 1.0)) / sum);
}

/// log(1 + x) for x in [0, 1] or NaN, which needs no range reduction beyond one halving.
HWY_INLINE Pack log1pOfFraction(Pack x) {
  const Mask halve = x > std::numbers::sqrt2 - 1;
  return detail::logNearOne(select(halve, mulAdd(x, 0.5, -0.5), x)) + zeroUnless(halve, std::numbers::ln2);
}

/// log(1 + exp(x)).
template <class V>
HWY_INLINE V log1pExp(V x) {
  return zeroUnless(x > 0.0, x) + log1pOfFraction(expOfNegative(-abs(x)));
}

/// 1 / (1 + exp(-x)). It shares its exponential with log1pExp of x or -x.
template <class V>
HWY_INLINE V inverseLogit(V x) {
  const V small = expOfNegative(-abs(x));
  return select(x > 0.0, 1.0, small) / (1.0 + small);
}

/// log(1 - exp(x)), by whichever form does not cancel (Maechler, 2012).
HWY_INLINE double log1mExp(double x) {
  return x > -std::numbers::ln2 ? log(-expm1(x)) : log1p(-exp(x));
}

/// One logarithm serves both forms; the second term restores what rounding 1 - exp(x) lost.
template <class V>
HWY_INLINE V log1mExp(V x) {
  const auto isNear = x > -std::numbers::ln2;
  const V small = expOfNegative(x);
  const V rest = select(isNear, -expm1(x), 1.0 - small);
  return log(rest) + zeroWhere(isNear, (1.0 - rest - small) / rest);
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
