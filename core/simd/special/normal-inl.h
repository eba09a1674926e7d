// The normal cdf of packs and doubles, its logarithm and that one's slope. Included once per Highway target.

#if defined(CREDENCE_SIMD_NORMAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_NORMAL_INL_H
#undef CREDENCE_SIMD_NORMAL_INL_H
#else
#define CREDENCE_SIMD_NORMAL_INL_H
#endif

#include "core/simd/math-inl.h"
#include "core/simd/special.h"
#include "core/simd/special/polynomial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

inline constexpr double normalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// Phi(-x) exp(x^2 / 2) for x >= 0. Times x + 5 it is smooth in (x - 5) / (x + 5) out to infinity, and this
/// polynomial through Chebyshev's nodes is within 2e-17 of it.
template <class V>
HWY_INLINE V scaledNormalTail(V x) {
  const V inverse = 1.0 / (x + 5.0);
  return inverse * powerSeries(mulAdd(-10.0, inverse, 1.0), 0.769193049750063, -0.6653825028900568,
                               0.49530561596998063, -0.31353315667128584, 0.16502036617018967,
                               -0.06911863870695671, 0.02079506680331947, -0.002993376760347635,
                               -0.0007978694284287862, 0.0005448989774454366, -5.9375585163440916e-05,
                               -4.976236467507681e-05, 1.6680843519640492e-05, 3.979457180792049e-06,
                               -2.768861633372941e-06, -3.337060350835977e-07, 4.334561019475754e-07,
                               3.87533092243584e-08, -6.740161179772032e-08, -7.068045653980906e-09,
                               9.268659037027118e-09, 1.322102962781694e-09, -7.842796363635921e-10,
                               -1.4191921893580604e-10);
}

/// exp(factor x^2) for a negative power of two. A fused multiplication restores what rounding x^2 lost.
template <class V>
HWY_INLINE V bell(V x, double factor) {
  const V size = select(abs(x) > 64.0, 64.0, x);
  const V square = size * size;
  const V height = exp(factor * square);
  return mulAdd(factor * mulAdd(size, size, -square), height, height);
}

HWY_INLINE double bell(double x, double factor) {
  return std::exp(factor * x * x);
}

template <class V>
HWY_INLINE V normalCdf(V x) {
  const V tail = scaledNormalTail(abs(x)) * bell(x, -0.5);
  return select(x > 0.0, 1.0 - tail, tail);
}

template <class V>
HWY_INLINE V erfc(V x) {
  const V tail = 2.0 * scaledNormalTail(std::numbers::sqrt2 * abs(x)) * bell(x, -1.0);
  return select(x > 0.0, tail, 2.0 - tail);
}

HWY_INLINE Pack erf(Pack x) {
  const Pack near = x * powerSeries(x * x, 1.1283791670955126, -0.37612638903183476, 0.11283791670925353,
                                    -0.026866170632887928, 0.00522397737302147, -0.0008548297753674966,
                                    0.00012053335124353741, -1.4845849259707869e-05, 1.4725865480556744e-06);
  return select(abs(x) < 0.5, near, hn::CopySignToAbs((1.0 - erfc(abs(x))).raw, x.raw));
}

template <class V>
struct LogNormalCdfParts {
  V value;
  V slope;
};

template <class V>
HWY_INLINE LogNormalCdfParts<V> logNormalCdfParts(V x) {
  const auto above = x > 0.0;
  const V scaled = scaledNormalTail(abs(x));
  const V height = bell(x, -0.5);
  const V tail = scaled * height;
  const V underLog = select(above, 1.0 - tail, scaled);
  const V inverse = 1.0 / underLog;
  // Above zero, the second term restores what rounding 1 - tail lost.
  return {log(underLog) + select(above, (1.0 - underLog - tail) * inverse, -0.5 * x * x),
          normalPeak * inverse * select(above, height, 1.0)};
}

template <class V>
struct LogNormalTails {
  LogNormalCdfParts<V> large;
  LogNormalCdfParts<V> small;
};

/// Those of x and of -x, for x >= 0.
template <class V>
HWY_INLINE LogNormalTails<V> logNormalTails(V x) {
  const V scaled = scaledNormalTail(x);
  const V height = bell(x, -0.5);
  const V rest = 1.0 - scaled * height;
  const V inverse = 1.0 / rest;
  return {{log(rest) + (1.0 - rest - scaled * height) * inverse, normalPeak * inverse * height},
          {log(scaled) - 0.5 * x * x, normalPeak / scaled}};
}

// clang-format off
HWY_INLINE double normalCdf(double x) { return simd::normalCdf(x); }
HWY_INLINE double erfc(double x) { return std::erfc(x); }
// clang-format on

HWY_INLINE LogNormalCdfParts<double> logNormalCdfParts(double x) {
  return {simd::logNormalCdf(x), simd::logNormalCdfSlope(x)};
}

HWY_INLINE LogNormalTails<double> logNormalTails(double x) {
  return {logNormalCdfParts(x), logNormalCdfParts(-x)};
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
