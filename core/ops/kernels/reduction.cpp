// Block ops that run along one operand, and the product of a constant matrix with a vector.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/ops/kernels/families.h"
#include "core/ops/kernels/row_pairs.h"
#include "core/ops/kernels/tabled.h"
#include "core/simd/lanes.h"
#include "core/simd/rows.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

using Sizes = std::span<const std::size_t>;

std::size_t oneValue(const Op& /*op*/, Sizes sizes) {
  CREDENCE_ASSERT(sizes[0] > 0);
  return 1;
}

OpDefinition sum() {
  return {
      .name = "sum",
      .arity = 1,
      .block = {.size = oneValue,
                .forward = [](const Op&, KernelArguments x,
                              double* result) { *result = simd::rowKernels().sum(x[0].values, x[0].size); },
                .backward =
                    [](const Op&, KernelArguments x, const double*, const double* adjoint) {
                      simd::rowKernels().addScalar(*adjoint, x[0].size, x[0].adjoints);
                    },
                .scalarForm = {ScalarForm::Kind::Sum, 10}},
      .examples = {{{}, {{0.5, -1, 2, 3, 0.25, 7, -4, 1, 9, 2, 6}}}}};
}

/// Rounds as a loop does.
OpDefinition sumInOrder() {
  OpDefinition definition = sum();
  definition.name = "sum_in_order";
  definition.block.forward = [](const Op&, KernelArguments x, double* result) {
    *result = std::accumulate(x[0].values + 1, x[0].values + x[0].size, *x[0].values);
  };
  return definition;
}

OpDefinition dot() {
  return {.name = "dot",
          .arity = 2,
          .statics = {{"length", 1}},
          .block = {.size = oneValue,
                    .forward = dotKernels().forward,
                    .backward = dotKernels().backward,
                    .nanoseconds =
                        [](const Op& op) { return 10 + 0.15 * static_cast<double>(op.staticArgument(0)); }},
          .examples = {{{{"length", 5}}, {{0.5, -1, 2, 3, 0.25}, {7, -4, 1, 9, 2}}}}};
}

/// The first largest value, or the first NaN.
std::size_t positionOfLargest(const KernelArgument& x) {
  std::size_t best = 0;
  for (std::size_t i = 0; i < x.size; ++i) {
    if (std::isnan(x.values[i])) return i;
    if (x.values[i] > x.values[best]) best = i;
  }
  return best;
}

OpDefinition maximum() {
  return {.name = "maximum",
          .arity = 1,
          .block = {
              .size = oneValue,
              .forward = [](const Op&, KernelArguments x,
                            double* result) { *result = x[0].values[positionOfLargest(x[0])]; },
              .backward = [](const Op&, KernelArguments x, const double*,
                             const double* adjoint) { x[0].adjoints[positionOfLargest(x[0])] += *adjoint; }},
          .examples = {{{}, {{0.5, -1, 4, 3}}}}};
}

void runningSum(const Op& op, KernelArguments x, double* results) {
  const bool reversed = op.staticArgument(0) != 0;
  double total = 0;
  for (std::size_t step = 0; step < x[0].size; ++step) {
    const std::size_t i = reversed ? x[0].size - 1 - step : step;
    results[i] = total += x[0].values[i];
  }
}

void runningSumAdjoint(const Op& op, KernelArguments x, const double* /*results*/, const double* adjoints) {
  const bool reversed = op.staticArgument(0) != 0;
  double total = 0;
  for (std::size_t step = 0; step < x[0].size; ++step) {
    const std::size_t i = reversed ? step : x[0].size - 1 - step;
    x[0].adjoints[i] += total += adjoints[i];
  }
}

OpDefinition cumulativeSum() {
  return {.name = "cumulative_sum",
          .arity = 1,
          .statics = {{"reversed", 0}},
          .block = {[](const Op&, Sizes sizes) { return sizes[0]; }, runningSum, runningSumAdjoint},
          .examples = {{{}, {{0.5, -1, 4}}}, {{{"reversed", 1}}, {{0.5, -1, 4}}}}};
}

void sortForward(const Op& op, KernelArguments x, double* results) {
  const double sign = op.staticArgument(0) != 0 ? -1 : 1;
  const auto at = [&](double position) { return x[0].values[static_cast<std::size_t>(position) - 1]; };
  const std::span positions(results + x[0].size, x[0].size);
  // An arm that is not taken may hold a NaN, which must not break the order.
  const auto keyOf = [sign](double value) { return std::isnan(value) ? simd::infinity : sign * value; };
  // A few are ranked by counting, which has no branch to guess.
  constexpr std::size_t few = 12;
  if (x[0].size <= few) {
    for (std::size_t i = 0; i < x[0].size; ++i) {
      const double key = keyOf(x[0].values[i]);
      std::size_t rank = 0;
      for (std::size_t j = 0; j < i; ++j) rank += keyOf(x[0].values[j]) <= key ? 1 : 0;
      for (std::size_t j = i + 1; j < x[0].size; ++j) rank += keyOf(x[0].values[j]) < key ? 1 : 0;
      results[rank] = x[0].values[i];
      positions[rank] = static_cast<double>(i + 1);
    }
    return;
  }
  std::iota(positions.begin(), positions.end(), 1.0);
  std::ranges::sort(positions, {}, [&](double position) { return std::pair(keyOf(at(position)), position); });
  std::ranges::transform(positions, results, at);
}

void sortBackward(const Op& /*op*/, KernelArguments x, const double* results, const double* adjoints) {
  for (std::size_t i = 0; i < x[0].size; ++i)
    x[0].adjoints[static_cast<std::size_t>(results[x[0].size + i]) - 1] += adjoints[i];
}

/// The values in order, and then where each was, counting from 1. Ties keep their order.
OpDefinition sort() {
  return {.name = "sort",
          .arity = 1,
          .statics = {{"descending", 0}},
          .block = {[](const Op&, Sizes sizes) { return 2 * sizes[0]; }, sortForward, sortBackward},
          .examples = {{{}, {{0.5, -1, 4, 3}}}, {{{"descending", 1}}, {{0.5, -1, 4, 3}}}}};
}

void scanForward(const Op& /*op*/, KernelArguments x, double* results) {
  const std::size_t stride = x[0].size == 1 ? 0 : 1;
  double carried = *x[2].values;
  for (std::size_t t = 0; t < x[1].size; ++t)
    results[t] = carried = x[0].values[t * stride] * carried + x[1].values[t];
}

void scanBackward(const Op& /*op*/, KernelArguments x, const double* results, const double* adjoints) {
  const std::size_t stride = x[0].size == 1 ? 0 : 1;
  double carried = 0;
  double ofSharedSlope = 0;
  for (std::size_t t = x[1].size; t-- > 0;) {
    const double adjoint = carried + adjoints[t];
    carried = 0;
    if (adjoint == 0) continue;
    carried = adjoint * x[0].values[t * stride];
    if (x[1].adjoints != nullptr) x[1].adjoints[t] += adjoint;
    const double ofSlope = adjoint * (t > 0 ? results[t - 1] : *x[2].values);
    ofSharedSlope += ofSlope;
    if (stride == 1 && x[0].adjoints != nullptr) x[0].adjoints[t] += ofSlope;
  }
  if (stride == 0 && x[0].adjoints != nullptr) *x[0].adjoints += ofSharedSlope;
  if (x[2].adjoints != nullptr) *x[2].adjoints += carried;
}

/// x[t] = slope[t] x[t - 1] + offset[t], of the slopes (or one for all), the offsets and the value before.
OpDefinition affineScan() {
  return {.name = "affine_scan",
          .arity = 3,
          .block = {.size = [](const Op&, Sizes sizes) { return sizes[1]; },
                    .forward = scanForward,
                    .backward = scanBackward,
                    .nanosecondsPerValue = 1},
          .examples = {{{}, {{0.5}, {1, -2, 3}, {4}}}, {{}, {{0.5, -1, 2}, {1, -2, 3}, {4}}}}};
}

std::size_t rowCount(KernelArguments x) {
  return x[0].size / x[1].size;
}

void multiplyRows(const Op& /*op*/, KernelArguments x, Rows rows, double* results) {
  simd::rowKernels().multiply(x[0].values + rows.first, rowCount(x), rows.count, x[1].size, x[1].values,
                              results);
}

void multiplyRowsAdjoint(const Op& /*op*/, KernelArguments x, Rows rows, const double* adjoints) {
  const std::size_t stride = rowCount(x);
  if (x[1].adjoints != nullptr) {
    simd::rowKernels().addTransposed(x[0].values + rows.first, stride, rows.count, x[1].size, adjoints,
                                     x[1].adjoints);
  }
  if (x[0].adjoints == nullptr) return;
  for (std::size_t k = 0; k < x[1].size; ++k) {
    for (std::size_t i = 0; i < rows.count; ++i)
      x[0].adjoints[k * stride + rows.first + i] += adjoints[i] * x[1].values[k];
  }
}

/// A matrix stored column after column, times a vector.
OpDefinition combineColumns() {
  return {.name = "combine_columns",
          .arity = 2,
          .block = {.size =
                        [](const Op&, Sizes sizes) {
                          CREDENCE_ASSERT(sizes[1] > 0 && sizes[0] % sizes[1] == 0);
                          return sizes[0] / sizes[1];
                        },
                    .forward =
                        [](const Op& op, KernelArguments x, double* results) {
                          multiplyRows(op, x, {0, rowCount(x)}, results);
                        },
                    .backward =
                        [](const Op& op, KernelArguments x, const double*, const double* adjoints) {
                          multiplyRowsAdjoint(op, x, {0, rowCount(x)}, adjoints);
                        },
                    .forwardRows = multiplyRows,
                    .backwardRows = multiplyRowsAdjoint,
                    .scalarForm = {ScalarForm::Kind::Product, 100}},
          .examples = {{{}, {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, {0.5, -2}}},
                       {{}, {{1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4}, {0.5, -2, 1, 3, -1, 2, 4}}}}};
}

}  // namespace

void addReductionOps(std::vector<OpDefinition>& all) {
  all.insert(all.end(), {sum(), sumInOrder(), dot(), maximum(), cumulativeSum(), affineScan(),
                         combineColumns(), sort(), rowProducts(), logSumScan()});
}

}  // namespace credence::ops
