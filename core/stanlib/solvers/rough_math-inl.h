// Powers and logarithms for sizing steps. Every step waits for one, and none needs all its digits. Included
// once per Highway target.

#if defined(CREDENCE_SOLVERS_ROUGH_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SOLVERS_ROUGH_MATH_INL_H
#undef CREDENCE_SOLVERS_ROUGH_MATH_INL_H
#else
#define CREDENCE_SOLVERS_ROUGH_MATH_INL_H
#endif

#include <optional>

#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE::rough {

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

/// The first terms of the power series of (1 + x)^a, or without a, of exp(x).
struct Series {
  constexpr explicit Series(std::optional<double> a = {}) : terms{1} {
    for (int k = 1; k < 12; ++k) terms[k] = terms[k - 1] * (a ? *a - (k - 1) : 1) / k;
  }

  /// By Estrin's scheme.
  HWY_INLINE Pack operator()(Pack x) const {
    const Pack square = x * x;
    const Pack fourth = square * square;
    return mulAdd(four(8, x, square), fourth * fourth,
                  mulAdd(four(4, x, square), fourth, four(0, x, square)));
  }

  [[nodiscard]] HWY_INLINE Pack four(int k, Pack x, Pack square) const {
    return mulAdd(mulAdd(terms[k + 3], x, terms[k + 2]), square, mulAdd(terms[k + 1], x, terms[k]));
  }

  double terms[12];  // NOLINT(*-avoid-c-arrays): std::array's members are not compiled for the target
};

/// A number that is not negative, as exp(`scale`) (1 + `fraction`), with a fraction of at most a third. The
/// scale is finite even for zero and infinity.
struct Split {
  HWY_INLINE explicit Split(Pack x) : scale(0.0), fraction(0.0) {
    using namespace simd::HWY_NAMESPACE::detail;  // NOLINT(google-build-using-namespace)
    constexpr double logOfThreeHalves = 0.4054651081081644;
    const Pack exponent =
        fromBits(hn::Or(hn::ShiftRight<52>(bitsOf(x)), bitsOf(0x1p52))) - (0x1p52 + exponentBias);
    scale = mulAdd(exponent, std::numbers::ln2, logOfThreeHalves);
    fraction =
        mulAdd(fromBits(hn::Or(hn::AndNot(bitsOf(simd::infinity), bitsOf(x)), bitsOf(1.0))), 2.0 / 3, -1.0);
  }

  Pack scale;
  Pack fraction;
};

/// To 0.002.
HWY_INLINE Pack log(Pack x) {
  const auto [scale, u] = Split(x);
  return mulAdd(mulAdd(mulAdd(-0.25, u, 1.0 / 3), u * u, mulAdd(-0.5, u, 1.0)), u, scale);
}

/// To a part in 10^4 for x from -2 to 3.
HWY_INLINE Pack exp(Pack x) {
  static constexpr Series series;
  return series(x);
}

/// To about a part in 10^6, for results from 0.2 to 5.
template <int Degree>
HWY_INLINE Pack inverseRoot(Pack x) {
  static constexpr Series ofFraction(-1.0 / Degree);
  const auto [scale, fraction] = Split(x);
  return rough::exp(scale * (-1.0 / Degree)) * ofFraction(fraction);
}

}  // namespace credence::stanlib::HWY_NAMESPACE::rough
HWY_AFTER_NAMESPACE();

#endif
