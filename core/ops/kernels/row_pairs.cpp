#include "core/ops/kernels/row_pairs.h"

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/row_pairs.cpp"
#include <hwy/foreach_target.h>

#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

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

void addRowPairAdjoints(KernelArgument left, KernelArgument right, const double* offsets, std::size_t length,
                        std::size_t count, const double* adjoints) {
  CREDENCE_DISPATCH(addPairs)(left, right, offsets, length, count, adjoints);
}

}  // namespace credence::ops
#endif
