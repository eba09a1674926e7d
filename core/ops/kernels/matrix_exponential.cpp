#include "core/ops/kernels/matrix_exponential.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/ops/kernels/dense.h"

#define CREDENCE_FOUR_LANES
#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/matrix_exponential.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

using dense::Input;
using TwoValues = double __attribute__((vector_size(2 * sizeof(double))));
using FourValues = double __attribute__((vector_size(4 * sizeof(double))));

/// exp(A), and perhaps its derivative in one direction, by scaling and squaring a Taylor polynomial. Each of
/// its matrices is followed by that matrix's derivative. `Size` is zero unless the compiler is to know it.
template <std::size_t Size, bool HasDirection>
class Exponential {
public:
  Exponential(Input matrix, std::size_t size, const double* direction)
      : n_(size), memory_(dense::scratch(6 * count())) {
    double norm = 0;
    for (std::size_t i = 0; i < n(); ++i) {
      double total = 0;
      for (std::size_t j = 0; j < n(); ++j) total += std::abs(matrix(i, j));
      if (total > norm || std::isnan(total)) norm = total;
    }
    // At a norm under 1/2, the terms past degree 15 are below 1e-18.
    squarings_ = std::isfinite(norm) && norm > 0.5 ? std::ilogb(norm) + 2 : 0;
    const double scale = std::ldexp(1.0, -squarings_);
    const std::size_t width = stride();
    for (std::size_t i = 0; i < n(); ++i) {
#pragma GCC unroll 4
      for (std::size_t j = 0; j < width; ++j) {
        power(1)[i * stride() + j] = j < n() ? scale * matrix(i, j) : 0;
        if (HasDirection) power(1)[(n() + i) * stride() + j] = j < n() ? scale * direction[i * n() + j] : 0;
      }
    }
  }

  /// Writes the exponential, or adds its derivative.
  void finish(double* to) const {
    const double* found = result() + (HasDirection ? n() * stride() : 0);
    for (std::size_t i = 0; i < n(); ++i, to += n(), found += stride()) {
      for (std::size_t j = 0; j < n(); ++j) to[j] = HasDirection ? to[j] + found[j] : found[j];
    }
  }

private:
  using Row = std::conditional_t<Size == 2, TwoValues, FourValues>;

  // Horner's rule in the fourth power (Paterson and Stockmeyer, 1973).
  [[nodiscard]] const double* result() const {
    for (std::size_t k = 2; k <= 4; ++k) multiply(power(k), power((k + 1) / 2), power(k / 2), false);
    double* total = power(5);
    double* next = power(6);
    for (int degree = 12; degree >= 0; degree -= 4) {
      fillCubic(next, degree);
      if (degree < 12) multiply(next, total, power(4), true);
      std::swap(total, next);
    }
    for (int i = 0; i < squarings_; ++i) {
      multiply(next, total, total, false);
      std::swap(total, next);
    }
    return total;
  }

  [[nodiscard]] std::size_t n() const { return Size != 0 ? Size : n_; }
  [[nodiscard]] std::size_t stride() const { return Size != 0 ? sizeof(Row) / sizeof(double) : n_; }
  [[nodiscard]] std::size_t count() const { return n() * stride() * (HasDirection ? 2 : 1); }
  [[nodiscard]] double* power(std::size_t k) const { return memory_ + (k - 1) * count(); }

  void multiplyOnce(double* __restrict to, const double* a, const double* b, bool adds) const {
    if constexpr (Size == 0) {
      dense::run({{to, n_}, 1, {a, n_}, {b, n_}, {n_, n_, n_}, adds});
    } else {
      Row terms[Size];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Size; ++k) terms[k] = reinterpret_cast<const Row*>(b)[k];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Size; ++i, a += stride(), to += stride()) {
        Row total = a[0] * terms[0];
#pragma GCC unroll 4
        for (std::size_t k = 1; k < Size; ++k) total += a[k] * terms[k];
        if (adds) total += *reinterpret_cast<const Row*>(to);
        *reinterpret_cast<Row*>(to) = total;
      }
    }
  }

  [[gnu::flatten]] void multiply(double* to, const double* a, const double* b, bool adds) const {
    const std::size_t size = n() * stride();
    multiplyOnce(to, a, b, adds);
    if (!HasDirection) return;
    multiplyOnce(to + size, a + size, b, adds);
    multiplyOnce(to + size, a, b + size, true);
  }

  /// The four terms from `degree` on, over the power of that degree.
  void fillCubic(double* __restrict to, int degree) const {
    static constexpr auto coefficients = [] {
      std::array<double, 16> all{1};
      double factorial = 1;
      for (std::size_t k = 1; k < all.size(); ++k) all[k] = 1 / (factorial *= static_cast<double>(k));
      return all;
    }();
    const double* of = &coefficients[degree];
    using Values = std::conditional_t<Size != 0, Row, double>;
    const std::size_t packs = count() / (Size != 0 ? stride() : 1);
    const auto from = [this](std::size_t k) { return reinterpret_cast<const Values*>(power(k)); };
#pragma GCC unroll 8
    for (std::size_t i = 0; i < packs; ++i) {
      Values total = of[3] * from(3)[i] + of[2] * from(2)[i] + of[1] * from(1)[i];
      if constexpr (Size != 0) {
        Row unit{};
        if (i < Size) unit[i] = 1;
        total += of[0] * unit;
      }
      reinterpret_cast<Values*>(to)[i] = total;
    }
    for (std::size_t i = 0; Size == 0 && i < n(); ++i) to[i * (n() + 1)] += of[0];
  }

  std::size_t n_;
  double* memory_;
  int squarings_;
};

template <bool HasDirection>
void exponentialOf(Input matrix, std::size_t n, const double* direction, double* to) {
  if (n == 2) return Exponential<2, HasDirection>(matrix, n, direction).finish(to);
  if (n == 3) return Exponential<3, HasDirection>(matrix, n, direction).finish(to);
  if (n == 4) return Exponential<4, HasDirection>(matrix, n, direction).finish(to);
  Exponential<0, HasDirection>(matrix, n, direction).finish(to);
}

}  // namespace

void exponential(const Op& op, KernelArguments x, double* results) {
  exponentialOf<false>({x[0].values, op.staticArgument(0)}, op.staticArgument(0), nullptr, results);
}

/// The adjoint of the derivative at A is the derivative at A'.
void exponentialAdjoint(const Op& op, KernelArguments x, const double* /*results*/, const double* adjoints) {
  if (x[0].adjoints != nullptr)
    exponentialOf<true>({x[0].values, 1, op.staticArgument(0)}, op.staticArgument(0), adjoints,
                        x[0].adjoints);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

BlockKernels exponentialKernels() {
  return {.forward = CREDENCE_DISPATCH(exponential), .backward = CREDENCE_DISPATCH(exponentialAdjoint)};
}

}  // namespace credence::ops
#endif
