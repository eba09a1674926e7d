// The parts of common log densities that run once per row, each as one op.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/density.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

/// -z^2 / 2, where `precision` is one over the standard deviation.
struct NormalKernel : Primitive<3> {
  static constexpr auto name = "normal_kernel";
  static constexpr std::array ranges{anyRange, anyRange, positiveRange};
  template <class V>
  static V value(V y, V mean, V precision) {
    const V z = (y - mean) * precision;
    return -0.5 * z * z;
  }
  template <class V>
  static Partials<V, 3> partials(V y, V mean, V precision, V /*result*/) {
    const V residual = y - mean;
    const V z = residual * precision;
    const V pull = z * precision;
    return {-pull, pull, -z * residual};
  }
};

/// The same from the standard deviation, for rows that do not share one.
struct NormalScaleKernel : Primitive<3> {
  static constexpr auto name = "normal_scale_kernel";
  static constexpr std::array ranges{anyRange, anyRange, positiveRange};
  template <class V>
  static V value(V y, V mean, V scale) {
    return NormalKernel::value(y, mean, 1.0 / scale);
  }
  template <class V>
  static Partials<V, 3> partials(V y, V mean, V scale, V /*result*/) {
    const V precision = 1.0 / scale;
    const V z = (y - mean) * precision;
    const V pull = z * precision;
    return {-pull, pull, z * pull};
  }
};

/// -log(1 + z^2), for the Cauchy and Student densities. Where z^2 could overflow, it is -2 log |z|.
struct CauchyKernel : CostlyPrimitive<3> {
  static constexpr auto name = "cauchy_kernel";
  static constexpr std::array ranges{anyRange, anyRange, positiveRange};
  static constexpr double farFrom = 1e100;
  template <class V>
  static V value(V y, V centre, V precision) {
    const V size = abs((y - centre) * precision);
    return select(size > farFrom, -2.0, -1.0) * log1p(select(size > farFrom, size, size * size));
  }
  template <class V>
  static Partials<V, 3> partials(V y, V centre, V precision, V /*result*/) {
    const V z = (y - centre) * precision;
    const auto isFar = abs(z) > farFrom;
    const V slope = select(isFar, 2.0, 2.0 * z) / select(isFar, z, 1.0 + z * z);
    return {-slope * precision, slope * precision, slope * (centre - y)};
  }
};

/// 0 between the bounds, and minus infinity outside them.
struct UniformKernel : Primitive<3> {
  static constexpr auto name = "uniform_kernel";
  static constexpr std::array ranges{fractionRange, TestRange{-3, 0}, TestRange{1, 3}};
  template <class V>
  static V value(V y, V lower, V upper) {
    return zeroWhere(y >= lower && y <= upper, -infinity);
  }
  template <class V>
  static Partials<V, 3> partials(V /*y*/, V /*lower*/, V /*upper*/, V /*result*/) {
    return {0.0, 0.0, 0.0};
  }
};

/// `sign` is 1 for a success and -1 for a failure.
struct BernoulliKernel : CostlyPrimitive<2> {
  static constexpr auto name = "bernoulli_kernel";
  static constexpr std::array ranges{anyRange, fractionRange};
  template <class V>
  static V value(V sign, V chance) {
    // One logarithm serves both outcomes; the second term restores what rounding 1 - chance lost.
    const V taken = select(sign > 0.0, chance, 1.0 - chance);
    return log(taken) + zeroUnless(sign < 0.0 && taken > 0.5, (1.0 - taken - chance) / taken);
  }
  template <class V>
  static Partials<V, 2> partials(V sign, V chance, V /*result*/) {
    return {0.0, 1.0 / select(sign > 0.0, chance, chance - 1.0)};
  }
};

struct BernoulliLogitKernel : CostlyPrimitive<2> {
  static constexpr auto name = "bernoulli_logit_kernel";
  template <class V>
  static V value(V sign, V logit) {
    return -log1pExp(-(sign * logit));
  }
  static constexpr double logSign = -1;
  static LogSplit split(Pack sign, Pack logit) {
    const Pack against = -(sign * logit);
    return {-zeroUnless(against > 0.0, against), expOfNegative(-abs(against))};
  }
  template <class V>
  static Partials<V, 2> partials(V sign, V logit, V /*result*/) {
    const V miss = inverseLogit(-(sign * logit));
    return {logit * miss, sign * miss};
  }
};

struct BinomialLogitKernel : CostlyPrimitive<3> {
  static constexpr auto name = "binomial_logit_kernel";
  static constexpr std::array ranges{positiveRange, positiveRange, anyRange};
  template <class V>
  static V value(V successes, V failures, V logit) {
    return -(successes + failures) * log1pOfFraction(exp(-abs(logit))) -
           select(logit > 0.0, failures, -successes) * logit;
  }
  template <class V>
  static Partials<V, 3> partials(V successes, V failures, V logit, V /*result*/) {
    const V small = exp(-abs(logit));
    const V shared = log1pOfFraction(small);
    const auto likely = logit > 0.0;
    return {zeroWhere(likely, logit) - shared, -zeroUnless(likely, logit) - shared,
            select(likely, successes * small - failures, successes - failures * small) / (1.0 + small)};
  }
};

struct PoissonLogKernel : CostlyPrimitive<2> {
  static constexpr auto name = "poisson_log_kernel";
  static constexpr std::array ranges{positiveRange, anyRange};
  template <class V>
  static V value(V count, V logRate) {
    return zeroWhere(count == 0.0 || logRate == infinity, count * logRate) - exp(logRate);
  }
  template <class V>
  static Partials<V, 2> partials(V count, V logRate, V /*result*/) {
    return {logRate, count - exp(logRate)};
  }
};

/// a log(1 - b), with 0 log(0) = 0.
struct MultiplyLog1m : CostlyPrimitive<2> {
  static constexpr auto name = "multiply_log1m";
  static constexpr std::array ranges{anyRange, fractionRange};
  template <class V>
  static V value(V a, V b) {
    return zeroWhere(a == 0.0 && b == 1.0, a * log1p(-b));
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const auto vacuous = a == 0.0 && b == 1.0;
    return {zeroWhere(vacuous, log1p(-b)), zeroWhere(vacuous, a / (b - 1.0))};
  }
};

}  // namespace

void addDensityOps(std::vector<OpDefinition>& all) {
  defineAll<NormalKernel, NormalScaleKernel, CauchyKernel, UniformKernel, BernoulliKernel,
            BernoulliLogitKernel, BinomialLogitKernel, PoissonLogKernel, MultiplyLog1m>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addDensityOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addDensityOps)(all);
}

}  // namespace credence::ops
#endif
