// Exponentials, logarithms and their compositions.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/exponential.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"
#include "core/simd/special/elementary-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

struct Exp : CostlyFunction<1> {
  static constexpr auto name = "exp";
  template <class V>
  static V value(V x) {
    return exp(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {result};
  }
};

/// magnitude^2 exp(rate x), as in a covariance function.
struct ScaledExp : CostlyPrimitive<3> {
  static constexpr auto name = "scaled_exp";
  static constexpr std::array ranges{anyRange, fractionRange, positiveRange};
  template <class V>
  static V value(V x, V rate, V magnitude) {
    return magnitude * magnitude * exp(rate * x);
  }
  template <class V>
  static Partials<V, 3> partials(V x, V rate, V magnitude, V result) {
    return {result * rate, result * x, 2.0 * result / magnitude};
  }
};

struct Expm1 : CostlyFunction<1> {
  static constexpr auto name = "expm1";
  template <class V>
  static V value(V x) {
    return expm1(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {exp(x)};
  }
};

struct Log : CostlyFunction<1> {
  static constexpr auto name = "log";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return log(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / x};
  }
};

struct Log1p : CostlyPrimitive<1> {
  static constexpr auto name = "log1p";
  static constexpr std::array ranges{TestRange{-0.9, 3}};
  template <class V>
  static V value(V x) {
    return log1p(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / (1.0 + x)};
  }
};

struct Log1pExp : CostlyFunction<1> {
  static constexpr auto name = "log1p_exp";
  template <class V>
  static V value(V x) {
    return log1pExp(x);
  }
  static constexpr double logSign = 1;
  static LogSplit split(Pack x) { return {zeroUnless(x > 0.0, x), expOfNegative(-abs(x))}; }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {inverseLogit(x)};
  }
};

struct Log1mExp : CostlyFunction<1> {
  static constexpr auto name = "log1m_exp";
  static constexpr std::array ranges{TestRange{-4, -0.1}};
  template <class V>
  static V value(V x) {
    return log1mExp(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {-1.0 / expm1(-x)};
  }
};

struct InverseLogit : CostlyFunction<1> {
  static constexpr auto name = "inv_logit";
  template <class V>
  static V value(V x) {
    return inverseLogit(x);
  }
  /// Above this, 1 - result has lost four digits.
  static constexpr double nearOne = 9;
  static Partials<double, 1> partials(double x, double result) {
    return {result * (x > nearOne ? result * exp(-x) : 1 - result)};
  }
  template <class V>
  static Partials<V, 1> partials(V x, V result) {
    const auto isLost = x > nearOne;
    if (HWY_LIKELY(all(!isLost))) return {result * (1.0 - result)};
    return {result * select(isLost, result * expOfNegative(-abs(x)), 1.0 - result)};
  }
};

struct LogInverseLogit : CostlyFunction<1> {
  static constexpr auto name = "log_inv_logit";
  template <class V>
  static V value(V x) {
    return -log1pExp(-x);
  }
  static constexpr double logSign = -1;
  static LogSplit split(Pack x) { return {zeroUnless(x < 0.0, x), expOfNegative(-abs(-x))}; }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {inverseLogit(-x)};
  }
};

struct Logit : CostlyFunction<1> {
  static constexpr auto name = "logit";
  static constexpr std::array ranges{fractionRange};
  template <class V>
  static V value(V x) {  // Near one half the ratio would round away the answer.
    return select(x < 0.25, log(x / (1.0 - x)), log1p((2.0 * x - 1.0) / (1.0 - x)));
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {1.0 / (x * (1.0 - x))};
  }
};

struct Tanh : CostlyFunction<1> {
  static constexpr auto name = "tanh";
  template <class V>
  static V value(V x) {
    const V less = expm1(-2.0 * abs(x));
    const V size = -less / (2.0 + less);
    return select(x < 0.0, -size, size);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    const V small = expOfNegative(-2.0 * abs(x));
    return {4.0 * small / ((1.0 + small) * (1.0 + small))};
  }
};

struct LogAddExp : CostlyFunction<2> {
  static constexpr auto name = "log_sum_exp";
  /// Zero between equal infinities.
  template <class V>
  static V gap(V a, V b) {
    return zeroWhere(a == b, abs(a - b));
  }
  template <class V>
  static V value(V a, V b) {
    return select(a > b, a, b) + log1pOfFraction(expOfNegative(-gap(a, b)));
  }
  static constexpr double logSign = 1;
  static LogSplit split(Pack a, Pack b) { return {select(a > b, a, b), expOfNegative(-gap(a, b))}; }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const V small = expOfNegative(-gap(a, b));
    const V share = 1.0 / (1.0 + small);
    return {select(a > b, share, small * share), select(a > b, small * share, share)};
  }
};

/// a log(b), with 0 log(0) = 0.
struct MultiplyLog : CostlyFunction<2> {
  static constexpr auto name = "lmultiply";
  static constexpr std::array ranges{anyRange, positiveRange};
  template <class V>
  static V value(V a, V b) {
    return zeroWhere(a == 0.0 && b == 0.0, a * log(b));
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const auto bothZero = a == 0.0 && b == 0.0;
    return {zeroWhere(bothZero, log(b)), zeroWhere(bothZero, a / b)};
  }
};

struct Power : CostlyPrimitive<2> {
  static constexpr auto name = "pow";
  static constexpr std::array ranges{positiveRange, anyRange};
  template <class V>
  static V value(V base, V exponent) {
    return pow(base, exponent);
  }
  template <class V>
  static Partials<V, 2> partials(V base, V exponent, V result) {
    const auto atZero = base == 0.0;
    return {select(atZero, zeroUnless(exponent == 1.0, 1.0), exponent * result / base),
            zeroWhere(atZero, result * log(base))};
  }
};

}  // namespace

void addExponentialOps(std::vector<OpDefinition>& all) {
  defineAllPrintable<Log1mExp>(all);
  defineAllInline<Exp, ScaledExp, Expm1, Log, Log1p, Log1pExp, InverseLogit, LogInverseLogit, Logit, Tanh,
                  LogAddExp, MultiplyLog, Power>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addExponentialOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addExponentialOps)(all);
}

}  // namespace credence::ops
#endif
