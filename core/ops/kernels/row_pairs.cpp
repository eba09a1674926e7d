#include "core/ops/kernels/row_pairs.h"

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/row_pairs.cpp"
#include <hwy/foreach_target.h>

#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

void dot(const Op& /*op*/, KernelArguments x, double* result) {
  const double* a = x[0].values;
  const double* b = x[1].values;
  const std::size_t count = x[0].size;
  Pack even;
  Pack odd;
  std::size_t i = 0;
  for (; i + 2 * laneCount <= count; i += 2 * laneCount) {
    even = even + load(a + i) * load(b + i);
    odd = odd + load(a + i + laneCount) * load(b + i + laneCount);
  }
  for (; i < count; i += laneCount)
    even = even + zeroUnless(firstLanes(count - i), load(a + i) * load(b + i));
  *result = sumOfLanes(even + odd);
}

void dotAdjoint(const Op& /*op*/, KernelArguments x, const double* /*result*/, const double* adjoint) {
  const Pack factor = *adjoint;
  const std::size_t count = x[0].size;
  for (std::size_t side = 0; side < 2; ++side) {
    const double* from = x[1 - side].values;
    double* to = x[side].adjoints;
    if (to == nullptr) continue;
    std::size_t i = 0;
    for (; i + laneCount < count; i += laneCount) store(mulAdd(factor, load(from + i), load(to + i)), to + i);
    const Pack old = load(to + i);
    store(select(firstLanes(count - i), mulAdd(factor, load(from + i), old), old), to + i);
  }
}

void addPairs(KernelArgument left, KernelArgument right, const double* offsets, std::size_t length,
              std::size_t count, const double* adjoints) {
  for (std::size_t k = 0; k < length; k += laneCount) {
    const Mask inside = firstLanes(length - k);
    const auto add = [&](Pack factor, const double* from, double* to) HWY_ATTR {
      const Pack old = load(to + k);
      store(select(inside, mulAdd(factor, load(from + k), old), old), to + k);
    };
    for (std::size_t row = 0; row < count; ++row) {
      if (adjoints[row] == 0) continue;
      const Pack adjoint = adjoints[row];
      const auto a = static_cast<std::int64_t>(offsets[2 * row]);
      const auto b = static_cast<std::int64_t>(offsets[2 * row + 1]);
      if (left.adjoints != nullptr) add(adjoint, right.values + b, left.adjoints + a);
      if (right.adjoints != nullptr) add(adjoint, left.values + a, right.adjoints + b);
    }
  }
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

BlockKernels dotKernels() {
  return {.forward = CREDENCE_DISPATCH(dot), .backward = CREDENCE_DISPATCH(dotAdjoint)};
}

void addRowPairAdjoints(KernelArgument left, KernelArgument right, const double* offsets, std::size_t length,
                        std::size_t count, const double* adjoints) {
  CREDENCE_DISPATCH(addPairs)(left, right, offsets, length, count, adjoints);
}

}  // namespace credence::ops
#endif
