// The functions of simd/special/functions.h that have no vector form. They run row by row, and are compiled
// for no instruction set in particular.

#include <array>
#include <utility>

#include "core/ops/kernels/families.h"
#include "core/simd/special/functions.h"

namespace credence::ops {
namespace {

/// `slopes` is null if they are not wanted.
using Function = double (*)(const double* arguments, double* slopes);
using Numbers = std::array<double, 7>;

std::size_t offsetOf(const KernelArgument& argument, Rows rows, std::size_t row) {
  return argument.broadcast ? 0 : (argument.advances ? rows.first : 0) + row;
}

Numbers rowOf(KernelArguments arguments, Rows rows, std::size_t row) {
  Numbers x{};
  for (std::size_t k = 0; k < arguments.size(); ++k)
    x[k] = arguments[k].values[offsetOf(arguments[k], rows, row)];
  return x;
}

void forwardRows(Function function, KernelArguments arguments, Rows rows, double* results) {
  for (std::size_t row = 0; row < rows.count; ++row)
    results[row] = function(rowOf(arguments, rows, row).data(), nullptr);
}

double weighRows(Function function, KernelArguments arguments, Rows rows, const KernelArgument& weights) {
  double total = 0;
  for (std::size_t row = 0; row < rows.count; ++row) {
    const double weight = weights.values[offsetOf(weights, rows, row)];
    if (weight == 0) continue;
    Numbers slopes{};
    total += weight * function(rowOf(arguments, rows, row).data(), slopes.data());
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (arguments[k].adjoints != nullptr)
        arguments[k].adjoints[offsetOf(arguments[k], rows, row)] += weight * slopes[k];
    }
  }
  return total;
}

template <OpName Name, auto Found, TestRange... Ranges>
struct Scalar {
  static constexpr std::size_t arity = sizeof...(Ranges);
  static_assert(arity <= Numbers().size());

  static double call(const double* x, double* slopes) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Found(x[I]..., slopes);
    }(std::make_index_sequence<arity>());
  }

  static void step(double* values, const std::uint32_t* slots, std::size_t /*count*/, double* partials) {
    std::array<double, arity> x{};
    for (std::size_t k = 0; k < arity; ++k) {
      x[k] = values[slots[k + 1]];
      partials[k] = 0;
    }
    values[slots[0]] = call(x.data(), partials);
  }

  static OpDefinition define() {
    return {.name = Name.text,
            .arity = arity,
            .isCostly = true,
            .elementwise = {
                .real = [](const double* x, std::size_t) { return call(x, nullptr); },
                .step = step,
                .forward = [](KernelArguments x, Rows rows,
                              double* results) { forwardRows(call, x, rows, results); },
                .backward = [](KernelArguments x, Rows rows, const double*,
                               const double* adjoints) { weighRows(call, x, rows, {.values = adjoints}); },
                .term = [](KernelArguments x, Rows rows,
                           const KernelArgument& weights) { return weighRows(call, x, rows, weights); }},
            .testRanges = {Ranges...}};
  }
};

template <class... Functions>
void defineAll(std::vector<OpDefinition>& all) {
  (all.push_back(Functions::define()), ...);
}

constexpr TestRange orderRange{0, 4};
constexpr TestRange countRange{1, 9};
constexpr TestRange spreadRange{0.05, 0.3};

template <OpName Name, auto Found>
using Wiener = Scalar<Name, Found, TestRange{0.2, 2}, TestRange{0.8, 2}, TestRange{0.3, 0.7}, anyRange,
                      spreadRange, spreadRange, spreadRange>;

}  // namespace

void addScalarOnlyOps(std::vector<OpDefinition>& all) {
  defineAll<Scalar<"log_incomplete_beta", simd::logIncompleteBeta, shapeRange, shapeRange, anyRange>,
            Scalar<"inv_inc_beta", simd::inverseIncompleteBeta, shapeRange, shapeRange, fractionRange>,
            Scalar<"log_bessel_i", simd::logBesselI, orderRange, TestRange{0.3, 50}>,
            Scalar<"bessel_i", simd::besselI, orderRange, anyRange>,
            Scalar<"bessel_j", simd::besselJ, orderRange, anyRange>,
            Scalar<"bessel_k", simd::besselK, orderRange, TestRange{1, 6}>,
            Scalar<"bessel_y", simd::besselY, orderRange, TestRange{1, 6}>,
            Scalar<"owens_t", simd::owensT, anyRange, anyRange>,
            Scalar<"lambert_w0", simd::lambertW0, TestRange{-0.3, 5}>,
            Scalar<"lambert_wm1", simd::lambertWm1, TestRange{-0.3, -0.05}>,
            Scalar<"trigamma", simd::trigammaWithSlope, shapeRange>,
            Scalar<"normal_quantile_of_log", simd::normalQuantileOfLog, TestRange{-8, -0.1}>,
            Scalar<"rising_factorial", simd::risingFactorial, anyRange, orderRange>>(all);
  defineAll<
      Scalar<"log_student_cdf", simd::logStudentCdf, anyRange, shapeRange>,
      Scalar<"log_skew_normal_cdf", simd::logSkewNormalCdf, anyRange, anyRange>,
      Scalar<"log_beta_binomial", simd::logBetaBinomialMass, countRange, countRange, shapeRange, shapeRange>,
      Scalar<"log_von_mises_cdf", simd::logVonMisesCdf, anyRange, anyRange, shapeRange>,
      Scalar<"log_beta_binomial_tail", simd::logBetaBinomialTail, countRange, TestRange{9, 20}, shapeRange,
             shapeRange>,
      Scalar<"log_beta_negative_binomial_cdf", simd::logBetaNegativeBinomialCdf, countRange, shapeRange,
             positiveRange, shapeRange>,
      Scalar<"log_beta_negative_binomial_ccdf", simd::logBetaNegativeBinomialCcdf, countRange, shapeRange,
             positiveRange, shapeRange>,
      Wiener<"log_wiener_density", simd::logWienerDensity>, Wiener<"log_wiener_cdf", simd::logWienerCdf>,
      Wiener<"log_wiener_ccdf", simd::logWienerCcdf>>(all);
}

}  // namespace credence::ops
