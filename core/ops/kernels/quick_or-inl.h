// Formulas that fall back on a scalar function. Included once per Highway target.

#if defined(CREDENCE_OPS_QUICK_OR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_OPS_QUICK_OR_INL_H
#undef CREDENCE_OPS_QUICK_OR_INL_H
#else
#define CREDENCE_OPS_QUICK_OR_INL_H
#endif

#include "core/ops/kernels/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {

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

// NOLINTEND(*-avoid-c-arrays)

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
