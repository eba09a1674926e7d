// The parts of common log densities that run once per row, each as one op.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/density.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"
#include "core/simd/special/functions.h"
#include "core/simd/special/gamma-inl.h"
#include "core/simd/special/normal-inl.h"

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

/// -power log(1 + z^2), for the Cauchy and Student densities. Where z^2 could overflow, the log is 2 log |z|.
struct StudentKernel : CostlyPrimitive<4> {
  static constexpr auto name = "student_kernel";
  static constexpr std::array ranges{anyRange, anyRange, positiveRange};
  static constexpr double farFrom = 1e100;
  template <class V>
  static V value(V y, V centre, V precision, V power) {
    const V size = abs((y - centre) * precision);
    return power * select(size > farFrom, -2.0, -1.0) * log1p(select(size > farFrom, size, size * size));
  }
  template <class V>
  static Partials<V, 4> partials(V y, V centre, V precision, V power, V result) {
    const V z = (y - centre) * precision;
    const auto isFar = abs(z) > farFrom;
    const V slope = power * (select(isFar, 2.0, 2.0 * z) / select(isFar, z, 1.0 + z * z));
    return {-slope * precision, slope * precision, slope * (centre - y), result / power};
  }

  /// Rows that share their power and weight take one logarithm, of the product of their 1 + z^2. That is kept
  /// less 1, since a huge power would magnify its rounding.
  HWY_FLATTEN static double sharedTerm(KernelArguments x, Rows rows, const KernelArgument& weights) {
    if (rows.count < 16 || !x[3].broadcast || !weights.broadcast || *weights.values == 0)
      return Kernels<StudentKernel>::term(x, rows, weights);
    double copies[3][laneCount];  // NOLINT(*-avoid-c-arrays)
    Stream y(x[0], rows, copies[0]);
    Stream centre(x[1], rows, copies[1]);
    Stream precision(x[2], rows, copies[2]);
    const double power = *weights.values * *x[3].values;
    Pack logs;
    Pack excess;
    for (std::size_t row = 0; row < rows.count; row += laneCount) {
      const Pack residual = withinRows(y.at(row) - centre.at(row), row, rows);
      const Pack scale = withinRows(precision.at(row), row, rows);
      const Pack z = residual * scale;
      const Pack factor = mulAdd(z, z, 1.0);
      Pack slope = power * (2.0 * z / factor);
      if (HWY_LIKELY(all(factor < 1e100 && excess < 1e200))) {
        excess = mulAdd(excess, factor, z * z);
      } else {
        logs = logs + log1p(excess) - value<Pack>(z, 0.0, 1.0, 1.0);
        excess = 0.0;
        slope = partials<Pack>(z, 0.0, 1.0, power, 0.0).of[1];
      }
      y.addAdjoint(row, -slope * scale);
      centre.addAdjoint(row, slope * scale);
      precision.addAdjoint(row, -slope * residual);
    }
    y.finish(x[0]);
    centre.finish(x[1]);
    precision.finish(x[2]);
    const double total = sumOfLanes(logs + log1p(excess));
    if (x[3].adjoints != nullptr) *x[3].adjoints -= *weights.values * total;
    return -power * total;
  }
};

/// The log density of the standard logistic distribution.
struct LogisticKernel : CostlyPrimitive<1> {
  static constexpr auto name = "logistic_kernel";
  template <class V>
  static V value(V z) {
    return -abs(z) - 2.0 * log1pExp(-abs(z));
  }
  static constexpr double logSign = -2;
  static LogSplit split(Pack z) { return {-abs(z), expOfNegative(-abs(z))}; }
  template <class V>
  static Partials<V, 1> partials(V z, V /*result*/) {
    const V small = expOfNegative(-abs(z));
    return {select(z > 0.0, small - 1.0, 1.0 - small) / (1.0 + small)};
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
    const V against = select(logit > 0.0, failures, -successes);
    return -(successes + failures) * log1pOfFraction(expOfNegative(-abs(logit))) -
           zeroWhere(against == 0.0, against * logit);
  }
  template <class V>
  static Partials<V, 3> partials(V successes, V failures, V logit, V /*result*/) {
    const V small = expOfNegative(-abs(logit));
    const V shared = log1pOfFraction(small);
    const auto likely = logit > 0.0;
    return {zeroWhere(likely, logit) - shared, -zeroUnless(likely, logit) - shared,
            select(likely, successes * small - failures, successes - failures * small) / (1.0 + small)};
  }
};

/// successes log Phi(z) + failures log Phi(-z). The two share their tail.
struct BinomialProbitKernel : AllAtOnce<BinomialProbitKernel, 0, 1, 2> {
  static constexpr auto name = "binomial_probit_kernel";
  static constexpr std::array ranges{positiveRange, positiveRange, anyRange};
  template <class V>
  static Partials<V, 4> both(const V* x) {
    const auto likely = x[2] > 0.0;
    const V with = select(likely, x[0], x[1]);
    const V against = select(likely, x[1], x[0]);
    const auto [large, small] = logNormalTails(abs(x[2]));
    const V slope = with * large.slope - zeroWhere(against == 0.0, against * small.slope);
    return {with * large.value + zeroWhere(against == 0.0, against * small.value),
            select(likely, large.value, small.value), select(likely, small.value, large.value),
            select(likely, slope, -slope)};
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

using simd::hugeShape;
/// Between this and its inverse, a number can be divided by.
constexpr double tiny = 1e-200;

/// a log(x) - x at x = t b, less a log(a) - a if `a` is huge. It is given the logs of t and b, which are
/// mostly data, shared by the rows, or what an exponential took.
struct GammaKernel : TwoForms<GammaKernel, 0, 1, 2, 3, 4> {
  static constexpr auto name = "gamma_kernel";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static auto isOrdinary(V a, V t, V b, V /*logT*/, V /*logB*/) {
    return a <= hugeShape && t * b > tiny && t * b < 1 / tiny;
  }
  template <class V>
  static Partials<V, 6> quick(V a, V t, V b, V logT, V logB) {
    return {a * (logT + logB) - t * b, logT + logB, -b, -t, a, a};
  }
  template <class V>
  static Partials<V, 6> careful(V a, V t, V b, V /*logT*/, V /*logB*/) {
    const V x = t * b;
    const V gap = a - x;
    const auto isHuge = a > hugeShape;
    const auto isNear = isHuge && abs(gap) < 0.5 * a;
    const V logRatio = select(isNear, log1p(-gap / a), log(t) + log(b) - zeroUnless(isHuge, log(a)));
    return {zeroWhere(a == 0.0 || x == infinity, a * logRatio) + select(isHuge, gap, -x),
            logRatio,
            select(isNear, gap / t, zeroWhere(a == 0.0, a / t) - b),
            select(isNear, gap / b, zeroWhere(a == 0.0, a / b) - t),
            0.0,
            0.0};
  }
};

/// (a - 1) log(p), for one share of a beta or Dirichlet variate whose shapes sum to `size`. If that is huge,
/// it has a log(size / a) + a - size p too, and is then small where p is near a / size. Over all the shares,
/// size p sums to `size` whatever they are, so it has no part in their slopes.
struct ShareKernel : TwoForms<ShareKernel, 0, 1, 2> {
  static constexpr auto name = "share_kernel";
  static constexpr std::array ranges{positiveRange, anyRange};
  template <class V>
  static auto isOrdinary(V /*a*/, V /*logP*/, V size) {
    return size <= hugeShape;
  }
  template <class V>
  static Partials<V, 4> quick(V a, V logP, V /*size*/) {
    return {zeroWhere(a == 1.0, (a - 1.0) * logP), logP, a - 1.0, 0.0};
  }
  template <class V>
  static Partials<V, 4> careful(V a, V logP, V size) {
    const V logScale = select(a > tiny, log(size / a), log(size) - log(a));
    const V logRatio = logP + logScale;
    const V excess = a * expm1(logRatio);
    const V reduced = select(logRatio > -1.0, a * logRatio - logP, quick(a, logP, size).of[0] + a * logScale);
    return {reduced - excess, logRatio, a - 1.0, -excess / size};
  }
};

/// The whole log beta density, for rows that do not share their shapes.
struct BetaKernel : TwoForms<BetaKernel, 0, 1, 2, 3> {
  static constexpr auto name = "beta_kernel";
  static constexpr std::array ranges{positiveRange, positiveRange, anyRange};
  template <class V>
  static auto isOrdinary(V a, V b, V /*logX*/, V /*logRest*/) {
    return a + b <= hugeShape;
  }
  template <class V>
  static Partials<V, 5> quick(V a, V b, V logX, V logRest) {
    const LogBetaParts<V> beta = logBetaParts(a, b);
    return {ShareKernel::quick(a, logX, a).of[0] + ShareKernel::quick(b, logRest, b).of[0] - beta.value,
            logX - beta.firstSlope, logRest - beta.secondSlope, a - 1.0, b - 1.0};
  }
  template <class V>
  static Partials<V, 5> careful(V a, V b, V logX, V logRest) {
    const V size = a + b;
    const Partials<V, 4> first = ShareKernel::careful(a, logX, size);
    const Partials<V, 4> second = ShareKernel::careful(b, logRest, size);
    const V shared = first.of[3] + second.of[3] + eachLane(reducedSlope, size);
    return {
        first.of[0] + second.of[0] + eachLane(reduced, size) - eachLane(reduced, a) - eachLane(reduced, b),
        first.of[1] + shared - eachLane(reducedSlope, a), second.of[1] + shared - eachLane(reducedSlope, b),
        a - 1.0, b - 1.0};
  }
  static double reduced(double x) { return simd::reducedLogGamma(x, infinity); }
  static double reducedSlope(double x) {
    Partials<double, 2> slopes{};
    simd::reducedLogGamma(x, infinity, slopes.of);
    return slopes.of[0];
  }
};

/// log(w exp(a) + (1 - w) exp(b)), whose slope in w holds at 0 and 1 too.
struct LogMix : TwoForms<LogMix, 0, 1, 2> {
  static constexpr auto name = "log_mix";
  static constexpr std::array ranges{fractionRange, anyRange};
  template <class V>
  static auto isOrdinary(V w, V a, V b) {
    return w > tiny && w < 1.0 && abs(a - b) < infinity;
  }
  template <class V>
  static Partials<V, 4> quick(V w, V a, V b) {
    const V small = expOfNegative(-abs(a - b));
    const V first = select(a > b, 1.0, small);
    const V second = select(a > b, small, 1.0);
    const V total = w * first + (1.0 - w) * second;
    const V inverse = 1.0 / total;
    return {select(a > b, a, b) + log(total), (first - second) * inverse, w * first * inverse,
            (1.0 - w) * second * inverse};
  }
  template <class V>
  static Partials<V, 4> careful(V w, V a, V b) {
    const V first = log(w) + a;
    const V second = log1p(-w) + b;
    const V lead = zeroWhere(first == second, first - second);
    const V result = select(lead > 0.0, first, second) + log1pExp(-abs(lead));
    return {result, zeroWhere(a == b, exp(a - result) - exp(b - result)), inverseLogit(lead),
            inverseLogit(-lead)};
  }
};

}  // namespace

void addDensityOps(std::vector<OpDefinition>& all) {
  defineAllInline<NormalKernel, NormalScaleKernel, LogisticKernel, UniformKernel, BernoulliKernel,
                  BernoulliLogitKernel, PoissonLogKernel, BinomialLogitKernel, MultiplyLog1m>(all);
  defineAllInline<StudentKernel>(all);
  all.back().elementwise.term = StudentKernel::sharedTerm;
  defineAllPrintable<BinomialProbitKernel, GammaKernel, ShareKernel, BetaKernel, LogMix>(all);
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
