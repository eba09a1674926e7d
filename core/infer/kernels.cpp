#include "core/infer/kernels.h"

#include "core/infer/vector.h"

#define CREDENCE_FOUR_LANES
#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/infer/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace credence::infer::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, Vector::blockSize> tag;
using Pack = hn::Vec<decltype(tag)>;

HWY_INLINE double total(Pack pack) {
  return hn::GetLane(hn::SumOfLanes(tag, pack));
}

void kickAndDrift(std::size_t size, double step, const double* scale, const double* force,
                  const double* momentum, double* next, double* position) {
  const Pack whole = hn::Set(tag, step);
  const Pack half = hn::Set(tag, 0.5 * step);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const Pack kicked = hn::MulAdd(half, hn::Load(tag, force + i), hn::Load(tag, momentum + i));
    hn::Store(kicked, tag, next + i);
    const Pack stride = hn::Mul(whole, hn::Load(tag, scale + i));
    hn::Store(hn::MulAdd(stride, kicked, hn::Load(tag, position + i)), tag, position + i);
  }
}

/// Keeps the force, and returns `squares` with those of the new momentum.
HWY_INLINE Pack kickBy(double step, Pack push, double* force, double* momentum, Pack squares) {
  hn::Store(push, tag, force);
  const Pack kicked = hn::MulAdd(hn::Set(tag, 0.5 * step), push, hn::Load(tag, momentum));
  hn::Store(kicked, tag, momentum);
  return hn::MulAdd(kicked, kicked, squares);
}

double kick(std::size_t size, double step, const double* scale, const double* gradient, double* force,
            double* momentum) {
  Pack squares = hn::Zero(tag);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const Pack scaled = hn::Mul(hn::Load(tag, scale + i), hn::Load(tag, gradient + i));
    squares = kickBy(step, scaled, force + i, momentum + i, squares);
  }
  return 0.5 * total(squares);
}

/// The rows from `first` on, as many as make a pack, of the product of a square matrix and a vector.
HWY_INLINE Pack rowsTimes(std::size_t size, const double* first, const double* vector) {
  const auto add = [&](std::size_t j, Pack sum) HWY_ATTR {
    return hn::MulAdd(hn::Load(tag, first + j * size), hn::Set(tag, vector[j]), sum);
  };
  Pack even = hn::Zero(tag);
  Pack odd = even;
  for (std::size_t j = 0; j < size; j += 2) {
    even = add(j, even);
    odd = add(j + 1, odd);
  }
  return hn::Add(even, odd);
}

void kickAndDriftDense(std::size_t size, double step, const double* matrix, const double* force,
                       const double* momentum, double* next, double* position) {
  const Pack half = hn::Set(tag, 0.5 * step);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag))
    hn::Store(hn::MulAdd(half, hn::Load(tag, force + i), hn::Load(tag, momentum + i)), tag, next + i);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const Pack velocity = rowsTimes(size, matrix + i, next);
    hn::Store(hn::MulAdd(hn::Set(tag, step), velocity, hn::Load(tag, position + i)), tag, position + i);
  }
}

double kickDense(std::size_t size, double step, const double* matrix, const double* gradient, double* force,
                 double* momentum) {
  Pack squares = hn::Zero(tag);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag))
    squares = kickBy(step, rowsTimes(size, matrix + i, gradient), force + i, momentum + i, squares);
  return 0.5 * total(squares);
}

/// Several columns share each pass over the vectors.
template <std::size_t Width>
HWY_INLINE void project(std::size_t size, double factor, const double* from, const double* onto,
                        const double* vector, double* sum) {
  Pack shares[Width];  // NOLINT(*-avoid-c-arrays)
  for (Pack& share : shares) share = hn::Zero(tag);
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Width; ++k)
      shares[k] = hn::MulAdd(hn::Load(tag, from + k * size + i), hn::Load(tag, vector + i), shares[k]);
  }
#pragma GCC unroll 4
  for (Pack& share : shares) share = hn::Mul(hn::SumOfLanes(tag, share), hn::Set(tag, factor));
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    Pack result = hn::Load(tag, sum + i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Width; ++k)
      result = hn::MulAdd(hn::Load(tag, onto + k * size + i), shares[k], result);
    hn::Store(result, tag, sum + i);
  }
}

void addProjections(std::size_t size, std::size_t rank, double factor, const double* from, const double* onto,
                    const double* vector, double* sum) {
  std::size_t k = 0;
  for (; k + 4 <= rank; k += 4) project<4>(size, factor, from + k * size, onto + k * size, vector, sum);
  for (; k < rank; ++k) project<1>(size, factor, from + k * size, onto + k * size, vector, sum);
}

/// Whether both ends of a stretch still move along the sum of its momenta.
struct TurnCheck {
  Pack atFirst;
  Pack atLast;

  HWY_INLINE void add(Pack first, Pack last, Pack sum) {
    atFirst = hn::MulAdd(first, sum, atFirst);
    atLast = hn::MulAdd(last, sum, atLast);
  }
  [[nodiscard]] HWY_INLINE bool passes() const { return total(atFirst) > 0 && total(atLast) > 0; }
};

bool joinSteps(std::size_t size, const double* older, const double* newer, double* sum) {
  TurnCheck whole{hn::Zero(tag), hn::Zero(tag)};
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const Pack first = hn::Load(tag, older + i);
    const Pack last = hn::Load(tag, newer + i);
    const Pack both = hn::Add(first, last);
    hn::Store(both, tag, sum + i);
    whole.add(first, last, both);
  }
  return whole.passes();
}

bool joinStretches(std::size_t size, const Stretch& older, const Stretch& newer, double* sum) {
  TurnCheck whole{hn::Zero(tag), hn::Zero(tag)};
  TurnCheck olderExtended = whole;
  TurnCheck newerExtended = whole;
  // Copies, since a store through `sum` could otherwise change the pointers as far as the compiler knows.
  const Stretch a = older;
  const Stretch b = newer;
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const Pack olderFirst = hn::Load(tag, a.first + i);
    const Pack olderLast = hn::Load(tag, a.last + i);
    const Pack olderSum = hn::Load(tag, a.sum + i);
    const Pack newerFirst = hn::Load(tag, b.first + i);
    const Pack newerLast = hn::Load(tag, b.last + i);
    const Pack newerSum = hn::Load(tag, b.sum + i);
    const Pack both = hn::Add(olderSum, newerSum);
    hn::Store(both, tag, sum + i);
    whole.add(olderFirst, newerLast, both);
    olderExtended.add(olderFirst, newerFirst, hn::Add(olderSum, newerFirst));
    newerExtended.add(olderLast, newerLast, hn::Add(newerSum, olderLast));
  }
  return whole.passes() && olderExtended.passes() && newerExtended.passes();
}

Kernels table() {
  return {kickAndDrift, kick, addProjections, kickAndDriftDense, kickDense, joinSteps, joinStretches};
}

}  // namespace
}  // namespace credence::infer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::infer {

Kernels bestKernels() {
  return CREDENCE_DISPATCH(table)();
}

}  // namespace credence::infer
#endif
