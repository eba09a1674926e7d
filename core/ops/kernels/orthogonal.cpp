#include "core/ops/kernels/orthogonal.h"

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/orthogonal.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/dense.h"
#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::dense::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// Each row takes the steps by itself, so a panel of rows goes through all of them in lanes and in cache.
constexpr std::size_t packs = 4;
constexpr std::size_t panelRows = packs * laneCount;

HWY_INLINE void reflect(const OrthogonalSteps& steps, std::size_t i, double* panel) {
  const auto direction = [&](std::size_t k) { return k == i + 1 ? 1 : steps.directions[i * steps.n + k]; };
  Pack shares[packs];
  for (std::size_t k = i + 1; k < steps.n; ++k) {
    const Pack entry = direction(k);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < packs; ++j)
      shares[j] = mulAdd(entry, load(panel + k * panelRows + j * laneCount), shares[j]);
  }
  for (std::size_t k = i + 1; k < steps.n; ++k) {
    const Pack entry = -steps.weights[i] * direction(k);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < packs; ++j) {
      double* at = panel + k * panelRows + j * laneCount;
      store(mulAdd(entry, shares[j], load(at)), at);
    }
  }
}

/// Takes the rotations for as long as each starts where the last one ended. Returns the next.
HWY_INLINE const Rotation* sweep(const Rotation* next, const Rotation* end, double* panel) {
  std::size_t column = next->first;
  double* at = panel + column * panelRows;
  Pack x[packs];
#pragma GCC unroll 4
  for (std::size_t j = 0; j < packs; ++j) x[j] = load(at + j * laneCount);
  for (; next != end && next->first == column; ++next, ++column, at += panelRows) {
    const Pack cosine = next->cosine;
    const Pack sine = next->sine;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < packs; ++j) {
      const Pack y = load(at + panelRows + j * laneCount);
      store(hn::NegMulAdd(sine.raw, y.raw, (cosine * x[j]).raw), at + j * laneCount);
      x[j] = mulAdd(sine, x[j], cosine * y);
    }
  }
#pragma GCC unroll 4
  for (std::size_t j = 0; j < packs; ++j) store(x[j], at + j * laneCount);
  return next;
}

void writePanel(const OrthogonalSteps& steps, std::size_t first, double* result) {
  const std::size_t n = steps.n;
  const std::size_t rows = std::min(panelRows, n - first);
  double* panel = scratch(n * panelRows);
  std::fill_n(panel, n * panelRows, 0.0);
  for (std::size_t i = 0; i < rows; ++i) panel[(first + i) * panelRows + i] = 1;
  for (std::size_t i = 0; i + 1 < n; ++i) reflect(steps, i, panel);
  const Rotation* end = steps.rotations.data() + steps.rotations.size();
  for (const Rotation* next = steps.rotations.data(); next != end;) next = sweep(next, end, panel);
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = 0; i < rows; ++i)
      result[(first + i) * n + j] = panel[steps.order[j] * panelRows + i];
  }
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace

void writePanels(const OrthogonalSteps& steps, double* result) {
  share((steps.n + panelRows - 1) / panelRows, {steps.n, 4 * steps.n, steps.n},
        [&](std::size_t i) { writePanel(steps, i * panelRows, result); });
}

}  // namespace credence::ops::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops::dense {

void multiplyOut(const OrthogonalSteps& steps, double* result) {
  CREDENCE_DISPATCH(writePanels)(steps, result);
}

}  // namespace credence::ops::dense
#endif
