// Powers, and the trigonometric and hyperbolic functions of packs, each within a few units in the last place.
// They need fused multiplication, and leave the edges to the C library. Included once per Highway target.

#if defined(CREDENCE_SIMD_ELEMENTARY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_ELEMENTARY_INL_H
#undef CREDENCE_SIMD_ELEMENTARY_INL_H
#else
#define CREDENCE_SIMD_ELEMENTARY_INL_H
#endif

#include "core/simd/math-inl.h"
#include "core/simd/special/polynomial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

struct Direction {
  Pack sine;
  Pack cosine;
};

/// Of x plus at most two whole quarter turns either way. On x, under pi / 4, Taylor's series reach a double's
/// accuracy.
HWY_INLINE Direction directionOf(Pack x, Pack whole) {
  const Pack z = x * x;
  Pack odd = -1 / 1307674368000.0;
  Pack even = 1 / 20922789888000.0;
#pragma GCC unroll 6
  for (const double term :
       {1 / 6227020800.0, -1 / 39916800.0, 1 / 362880.0, -1 / 5040.0, 1 / 120.0, -1 / 6.0})
    odd = mulAdd(odd, z, term);
#pragma GCC unroll 8
  for (const double term :
       {-1 / 87178291200.0, 1 / 479001600.0, -1 / 3628800.0, 1 / 40320.0, -1 / 720.0, 1 / 24.0, -0.5, 1.0})
    even = mulAdd(even, z, term);
  odd = mulAdd(odd, z * x, x);
  const Pack wholeCosine = 1.0 - abs(whole);
  const Pack wholeSine = mulAdd(whole, wholeCosine, whole);
  return {mulAdd(wholeCosine, odd, wholeSine * even), mulAdd(wholeCosine, even, -wholeSine * odd)};
}

#if HWY_NATIVE_FMA

namespace detail {

HWY_INLINE Pack nearestWhole(Pack x) {
  return (x + rounder) - rounder;
}

HWY_INLINE Pack withSignOf(Pack size, Pack x) {
  return hn::CopySignToAbs(size.raw, x.raw);
}

/// The other lanes go to `function`. The ordinary ones reach it as one repeated value, which costs one call.
HWY_INLINE Pack orEachLane(Mask isOrdinary, Pack result, double (*function)(double), Pack x) {
  if (HWY_LIKELY(all(isOrdinary))) return result;
  return select(isOrdinary, result, eachLane(function, zeroWhere(isOrdinary, x)));
}

/// Three parts of pi / 2 keep the relative accuracy near the zeros of an ordinary angle.
HWY_INLINE Direction directionOfAngle(Pack x) {
  const Pack quarters = nearestWhole(x * (2 / std::numbers::pi));
  const Pack rest =
      mulAdd(quarters, 1.4973849048591698e-33,
             mulAdd(quarters, -6.123233995736766e-17, mulAdd(quarters, -std::numbers::pi / 2, x)));
  return directionOf(rest, mulAdd(nearestWhole(0.25 * quarters), -4.0, quarters));
}

HWY_INLINE Mask isOrdinaryAngle(Pack x) {
  return abs(x) < 1e9;
}

/// The angle of the point (x, y), for x, y >= 0 that are neither both zero nor both infinite.
HWY_INLINE Pack angleOf(Pack y, Pack x) {
  // From the nearest multiple of pi / 4, whose tangent is then under 0.42.
  const Mask isLow = y < (std::numbers::sqrt2 - 1) * x;
  const Mask isHigh = x < (std::numbers::sqrt2 - 1) * y;
  const Pack t = select(isLow, y, select(isHigh, -x, y - x)) / select(isLow, x, select(isHigh, y, y + x));
  const Pack eighths = zeroWhere(isLow, select(isHigh, 2.0, 1.0));
  const Pack series =
      powerSeries(t * t, -0.3333333333333333, 0.1999999999999549, -0.1428571428466014, 0.11111111014741562,
                  -0.09090904557214267, 0.0769218270524632, -0.06664504610032648, 0.05858089538610203,
                  -0.05085139148706638, 0.03922268882347632, -0.0191659065063043);
  return mulAdd(eighths, std::numbers::pi / 4,
                t + mulAdd(t * t * t, series, eighths * 3.061616997868383e-17));
}

/// A number to twice a double's precision.
struct Long {
  Pack high;
  Pack low;
};

/// Exact if a is zero or its exponent is no less than b's.
HWY_INLINE Long longSum(Pack a, Pack b) {
  const Pack sum = a + b;
  return {sum, (a - sum) + b};
}

HWY_INLINE Long longProduct(Pack a, Pack b) {
  const Pack product = a * b;
  return {product, mulAdd(a, b, -product)};
}

/// The first part ends in zeros, so that its product with an exponent is exact.
inline constexpr double logTwoHigh = 0x1.62e42feep-1;
inline constexpr double logTwoLow = 1.9082149292705877e-10;

/// Of a positive normal number, to about 1e-19 of itself. As in logNearOne, it is 2 atanh(s).
HWY_INLINE Long longLog(Pack x) {
  const auto [exponent, factor] = splitNormal(x, 0x1p52 + exponentBias);
  const Pack f = factor - 1.0;
  const Long divisor = longSum(2.0, f);
  const Pack inverse = 1.0 / divisor.high;
  const Pack s = f * inverse;
  const Pack sLow = mulAdd(-s, divisor.low, mulAdd(-s, divisor.high, f)) * inverse;
  const Long z = longProduct(s, s);
  const Long cube = longProduct(z.high, s);
  const Long third = longProduct(cube.high, 2.0 / 3);
  const Pack series = powerSeries(z.high, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17,
                                  2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25);
  // What rounding s, its cube and 2 / 3 lost, and the higher terms.
  const Pack small = mulAdd(cube.high, mulAdd(z.high, series, 3.700743415417188e-17),
                            mulAdd(mulAdd(z.low, s, cube.low), 2.0 / 3,
                                   mulAdd(2.0 * sLow, mulAdd(z.high, 1.0 + z.high, 1.0), third.low)));
  const Long near = longSum(2.0 * s, third.high);
  const Long whole = longSum(exponent * logTwoHigh, near.high);
  return longSum(whole.high, mulAdd(exponent, logTwoLow, whole.low + near.low + small));
}

/// For |x| < 700. It is within a quarter of a unit before its last rounding.
HWY_INLINE Pack expOfLong(Long x) {
  const Pack shifted = mulAdd(x.high, std::numbers::log2e, rounder + exponentBias);
  const Pack k = shifted - (rounder + exponentBias);
  const Long r = longSum(mulAdd(k, -logTwoHigh, x.high), mulAdd(k, -logTwoLow, x.low));
  const Pack series =
      powerSeries(r.high, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                  1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800);
  const Long line = longSum(1.0, r.high);
  return (line.high + mulAdd(r.high * r.high, series, mulAdd(r.low, line.high, line.low))) *
         powerOfTwo(bitsOf(shifted));
}

}  // namespace detail

/// Exact wherever a double holds the answer, as for 10^3 or 9^0.5.
HWY_INLINE Pack pow(Pack base, Pack exponent) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  const Long logarithm = longLog(abs(base));
  const Long product = longProduct(exponent, logarithm.high);
  const Pack size = expOfLong({product.high, mulAdd(exponent, logarithm.low, product.low)});
  const Pack half = 0.5 * exponent;
  const Pack result = select(base > 0.0 || nearestWhole(half) == half, size, -size);
  const Mask isOrdinary = abs(base) > 1e-300 && abs(base) < infinity && abs(product.high) < 700.0 &&
                          (base > 0.0 || (nearestWhole(exponent) == exponent && abs(exponent) < 0x1p50));
  if (HWY_LIKELY(all(isOrdinary))) return result;
  return select(isOrdinary, result,
                eachLane([](double x, double y) { return std::pow(x, y); }, zeroWhere(isOrdinary, base),
                         zeroWhere(isOrdinary, exponent)));
}

HWY_INLINE Pack exp2(Pack x) {
  return pow(Pack(2.0), x);
}

HWY_INLINE Pack sin(Pack x) {
  return detail::orEachLane(detail::isOrdinaryAngle(x), select(x == 0.0, x, detail::directionOfAngle(x).sine),
                            std::sin, x);
}

HWY_INLINE Pack cos(Pack x) {
  return detail::orEachLane(detail::isOrdinaryAngle(x), detail::directionOfAngle(x).cosine, std::cos, x);
}

HWY_INLINE Pack tan(Pack x) {
  const Direction direction = detail::directionOfAngle(x);
  return detail::orEachLane(detail::isOrdinaryAngle(x),
                            select(x == 0.0, x, direction.sine / direction.cosine), std::tan, x);
}

HWY_INLINE Pack atan(Pack x) {
  return detail::withSignOf(detail::angleOf(abs(x), 1.0), x);
}

HWY_INLINE Pack asin(Pack x) {
  return detail::withSignOf(detail::angleOf(abs(x), sqrt(mulAdd(-x, x, 1.0))), x);
}

HWY_INLINE Pack acos(Pack x) {
  const Pack angle = detail::angleOf(sqrt(mulAdd(-x, x, 1.0)), abs(x));
  return select(x < 0.0, std::numbers::pi - angle, angle);
}

HWY_INLINE Pack sinh(Pack x) {
  const Pack less = expm1(abs(x));
  return detail::orEachLane(abs(x) < 700.0, detail::withSignOf(0.5 * (less + less / (less + 1.0)), x),
                            std::sinh, x);
}

HWY_INLINE Pack cosh(Pack x) {
  const Pack large = exp(abs(x));
  return detail::orEachLane(abs(x) < 700.0, mulAdd(0.5, large, 0.5 / large), std::cosh, x);
}

HWY_INLINE Pack asinh(Pack x) {
  const Pack size = log1p(abs(x) + x * x / (1.0 + sqrt(mulAdd(x, x, 1.0))));
  return detail::orEachLane(abs(x) < 1e150, detail::withSignOf(size, x), std::asinh, x);
}

HWY_INLINE Pack acosh(Pack x) {
  return detail::orEachLane(x >= 1.0 && x < 1e150, log1p(x - 1.0 + sqrt(mulAdd(x, x, -1.0))), std::acosh, x);
}

HWY_INLINE Pack atanh(Pack x) {
  return detail::orEachLane(abs(x) < 1.0, detail::withSignOf(0.5 * log1p(2.0 * abs(x) / (1.0 - abs(x))), x),
                            std::atanh, x);
}

#endif

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
