// Lets a method be written once for one problem and for a problem in each lane. Included once per Highway
// target.

#if defined(CREDENCE_SOLVERS_LANE_NUMBERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SOLVERS_LANE_NUMBERS_INL_H
#undef CREDENCE_SOLVERS_LANE_NUMBERS_INL_H
#else
#define CREDENCE_SOLVERS_LANE_NUMBERS_INL_H
#endif

#include "core/ops/kernels/lu.h"
#include "core/simd/pack-inl.h"
#include "core/simd/special.h"
#include "core/stanlib/solvers/lane_machine.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

using simd::infinity;
using simd::HWY_NAMESPACE::abs;
using simd::HWY_NAMESPACE::select;
using simd::HWY_NAMESPACE::sqrt;
using simd::HWY_NAMESPACE::zeroUnless;

/// Narrower packs go without machine code, and gain nothing from a problem in each lane.
inline constexpr bool hasLanes = laneCount >= RowLayout::narrowLanes;

// clang-format off
HWY_INLINE Pack select(bool condition, Pack yes, Pack no) { return condition ? yes : no; }
HWY_INLINE Pack zeroUnless(bool condition, Pack pack) { return condition ? pack : Pack(); }
HWY_INLINE bool any(bool condition) { return condition; }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(Tag(), mask.raw); }
template <class V> HWY_INLINE V atLeast(V x, std::type_identity_t<V> least) { return select(x < least, least, x); }
template <class V> HWY_INLINE V atMost(V x, std::type_identity_t<V> most) { return select(x > most, most, x); }
// clang-format on

HWY_INLINE LaneSet setOf(Mask mask) {
  std::uint8_t bits[8];  // NOLINT(*-avoid-c-arrays)
  hn::StoreMaskBits(Tag(), mask.raw, bits);
  return bits[0];
}

struct OneProblem {
  using Number = double;
  using Condition = bool;
  using Evaluator = Machine;
  static constexpr std::size_t span = 1;

  static HWY_INLINE double get(const double* from) { return *from; }
  static HWY_INLINE void put(double number, double* to) { *to = number; }
};

struct ProblemPerLane {
  using Number = Pack;
  using Condition = Mask;
  using Evaluator = LaneMachine;
  static constexpr std::size_t span = laneCount;

  static HWY_INLINE Pack get(const double* from) { return load(from); }
  static HWY_INLINE void put(Pack number, double* to) { store(number, to); }
};

/// A square matrix and its inverse, in memory for both.
template <class Form>
class Inverse {
public:
  using Number = typename Form::Number;
  using Condition = typename Form::Condition;

  HWY_INLINE Inverse(std::size_t size, double* memory) : size_(size), memory_(memory) {}

  /// Each entry of the matrix must be set before `find`.
  HWY_INLINE void set(std::size_t i, std::size_t j, Number number) {
    Form::put(number, entry(i, j));
    Form::put(i == j ? 1.0 : 0.0, entry(size_ + i, j));
  }

  /// False where the matrix is singular or not finite.
  HWY_INLINE Condition find() {
    if constexpr (Form::span == 1) {
      if (size_ > largestEliminated) return ops::dense::Factors(memory_, size_).invert(entry(size_, 0));
    }
    Condition isRegular = Number(0.0) == 0.0;
    for (std::size_t column = 0; column < size_; ++column) isRegular = isRegular && eliminate(column);
    return isRegular;
  }

  [[nodiscard]] HWY_INLINE Number at(std::size_t i, std::size_t j) const {
    return Form::get(entry(size_ + i, j));
  }

private:
  static constexpr std::size_t largestEliminated = 8;

  [[nodiscard]] HWY_INLINE double* entry(std::size_t i, std::size_t j) const {
    return memory_ + (i * size_ + j) * Form::span;
  }

  /// With the two side by side.
  [[nodiscard]] HWY_INLINE double* augmented(std::size_t i, std::size_t k) const {
    return k < size_ ? entry(i, k) : entry(size_ + i, k - size_);
  }

  /// A step of Gauss and Jordan's method, in which each lane finds its own pivot.
  HWY_INLINE Condition eliminate(std::size_t column) {
    for (std::size_t row = column + 1; row < size_; ++row) {
      const Condition swaps = abs(Form::get(entry(row, column))) > abs(Form::get(entry(column, column)));
      for (std::size_t k = column; k < 2 * size_ && any(swaps); ++k) {
        const Number upper = Form::get(augmented(column, k));
        const Number lower = Form::get(augmented(row, k));
        Form::put(select(swaps, lower, upper), augmented(column, k));
        Form::put(select(swaps, upper, lower), augmented(row, k));
      }
    }
    const Number pivot = Form::get(entry(column, column));
    const Number inverse = 1.0 / pivot;
    for (std::size_t k = column + 1; k < 2 * size_; ++k) {
      const Number scaled = Form::get(augmented(column, k)) * inverse;
      for (std::size_t row = 0; row < size_; ++row)
        Form::put(Form::get(augmented(row, k)) - Form::get(entry(row, column)) * scaled, augmented(row, k));
      Form::put(scaled, augmented(column, k));
    }
    return abs(pivot) < infinity && abs(inverse) < infinity;
  }

  std::size_t size_;
  double* memory_;
};

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

/// Packs no wider than a machine's rows.
#define CREDENCE_DISPATCH_FOR(machine, function)     \
  ((machine).layout().lanes > RowLayout::narrowLanes \
       ? CREDENCE_DISPATCH(function)                 \
       : simd::chooseKernel(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), nullptr))

#endif
