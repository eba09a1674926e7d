// Included once per Highway target.

#if defined(CREDENCE_SIMD_POLYNOMIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_POLYNOMIAL_INL_H
#undef CREDENCE_SIMD_POLYNOMIAL_INL_H
#else
#define CREDENCE_SIMD_POLYNOMIAL_INL_H
#endif

#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

/// The coefficients start with the constant. The higher ones run as two chains, which halves the latency.
template <class V, class... Higher>
HWY_INLINE V powerSeries(V x, double constant, Higher... higher) {
  constexpr std::size_t count = sizeof...(Higher);
  const double coefficients[] = {higher...};  // NOLINT(*-avoid-c-arrays)
  const V square = x * x;
  V chains[2];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 32
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t i = count - 1 - step;
    chains[i % 2] = step < 2 ? V(coefficients[i]) : mulAdd(chains[i % 2], square, coefficients[i]);
  }
  return mulAdd(mulAdd(chains[1], x, chains[0]), x, constant);
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
