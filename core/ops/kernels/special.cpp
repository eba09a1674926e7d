// The other functions of the C library. Those that packs lack go lane by lane.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/special.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"
#include "core/simd/special/elementary-inl.h"
#include "core/simd/special/gamma-inl.h"
#include "core/simd/special/normal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

struct Sin : CostlyFunction<1> {
  static constexpr auto name = "sin";
  template <class V>
  static V value(V x) {
    return sin(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {cos(x)};
  }
};

struct Cos : CostlyFunction<1> {
  static constexpr auto name = "cos";
  template <class V>
  static V value(V x) {
    return cos(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {-sin(x)};
  }
};

struct Tan : CostlyFunction<1> {
  static constexpr auto name = "tan";
  static constexpr std::array ranges{TestRange{-1.2, 1.2}};
  template <class V>
  static V value(V x) {
    return tan(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {1.0 + result * result};
  }
};

struct Asin : CostlyFunction<1> {
  static constexpr auto name = "asin";
  static constexpr std::array ranges{fractionRange};
  template <class V>
  static V value(V x) {
    return asin(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / sqrt((1.0 - x) * (1.0 + x))};
  }
};

struct Acos : CostlyFunction<1> {
  static constexpr auto name = "acos";
  static constexpr std::array ranges{fractionRange};
  template <class V>
  static V value(V x) {
    return acos(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {-1.0 / sqrt((1.0 - x) * (1.0 + x))};
  }
};

struct Atan : CostlyFunction<1> {
  static constexpr auto name = "atan";
  template <class V>
  static V value(V x) {
    return atan(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / (1.0 + x * x)};
  }
};

struct Sinh : CostlyFunction<1> {
  static constexpr auto name = "sinh";
  template <class V>
  static V value(V x) {
    return sinh(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {cosh(x)};
  }
};

struct Cosh : CostlyFunction<1> {
  static constexpr auto name = "cosh";
  template <class V>
  static V value(V x) {
    return cosh(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {sinh(x)};
  }
};

struct Asinh : CostlyFunction<1> {
  static constexpr auto name = "asinh";
  template <class V>
  static V value(V x) {
    return asinh(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / sqrt(x * x + 1.0)};
  }
};

struct Acosh : CostlyFunction<1> {
  static constexpr auto name = "acosh";
  static constexpr std::array ranges{TestRange{1.2, 4}};
  template <class V>
  static V value(V x) {
    return acosh(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / sqrt((x - 1.0) * (x + 1.0))};
  }
};

struct Atanh : CostlyFunction<1> {
  static constexpr auto name = "atanh";
  static constexpr std::array ranges{fractionRange};
  template <class V>
  static V value(V x) {
    return atanh(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / ((1.0 - x) * (1.0 + x))};
  }
};

struct Cbrt : CostlyFunction<1> {
  static constexpr auto name = "cbrt";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return cbrt(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {1.0 / (3.0 * result * result)};
  }
};

struct Log2 : CostlyFunction<1> {
  static constexpr auto name = "log2";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return log2(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {std::numbers::log2e / x};
  }
};

struct Log10 : CostlyFunction<1> {
  static constexpr auto name = "log10";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return log10(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {std::numbers::log10e / x};
  }
};

struct Exp2 : CostlyFunction<1> {
  static constexpr auto name = "exp2";
  template <class V>
  static V value(V x) {
    return exp2(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {std::numbers::ln2 * result};
  }
};

struct Erf : CostlyFunction<1> {
  static constexpr auto name = "erf";
  template <class V>
  static V value(V x) {
    return erf(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {2 * std::numbers::inv_sqrtpi * exp(-x * x)};
  }
};

struct Gamma : CostlyFunction<1> {
  static constexpr auto name = "tgamma";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return tgamma(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V result) {
    return {result * digamma(x)};
  }
};

struct Atan2 : CostlyFunction<2> {
  static constexpr auto name = "atan2";
  static constexpr std::array ranges{anyRange, positiveRange};
  template <class V>
  static V value(V y, V x) {
    return atan2(y, x);
  }
  template <class V>
  static Partials<V, 2> partials(V y, V x, V /*result*/) {
    const V squares = x * x + y * y;
    return {x / squares, -y / squares};
  }
};

struct Hypot : CostlyFunction<2> {
  static constexpr auto name = "hypot";
  static constexpr std::array ranges{anyRange, positiveRange};
  template <class V>
  static V value(V x, V y) {
    return hypot(x, y);
  }
  template <class V>
  static Partials<V, 2> partials(V x, V y, V result) {
    return {x / result, y / result};
  }
};

}  // namespace

void addSpecialOps(std::vector<OpDefinition>& all) {
  defineAllPrintable<Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, Cbrt, Log2, Log10,
                     Exp2, Erf, Gamma, Atan2, Hypot>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addSpecialOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addSpecialOps)(all);
}

}  // namespace credence::ops
#endif
