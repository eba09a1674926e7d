// Arithmetic, comparisons and rounding.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/failure.h"
#include "core/ops/kernels/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

struct Identity : Primitive<1> {
  static constexpr auto name = "identity";
  static std::int64_t integer(std::int64_t x) { return x; }
  template <class V>
  static V value(V x) {
    return x;
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {1.0};
  }
};

struct Negate : Primitive<1> {
  static constexpr auto name = "negate";
  static std::int64_t integer(std::int64_t x) { return -x; }
  template <class V>
  static V value(V x) {
    return -x;
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {-1.0};
  }
};

struct Add : Primitive<2> {
  static constexpr auto name = "add";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a + b; }
  template <class V>
  static V value(V a, V b) {
    return a + b;
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {1.0, 1.0};
  }
};

struct Subtract : Primitive<2> {
  static constexpr auto name = "subtract";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a - b; }
  template <class V>
  static V value(V a, V b) {
    return a - b;
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {1.0, -1.0};
  }
};

struct Multiply : Primitive<2> {
  static constexpr auto name = "multiply";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a * b; }
  template <class V>
  static V value(V a, V b) {
    return a * b;
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    return {b, a};
  }
};

struct Divide : Primitive<2> {
  static constexpr auto name = "divide";
  static constexpr std::array ranges{anyRange, positiveRange};
  static std::int64_t integer(std::int64_t a, std::int64_t b) {
    if (b == 0) throw Rejection("integer division by zero");
    return a / b;
  }
  template <class V>
  static V value(V a, V b) {
    return a / b;
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V b, V result) {
    const V inverse = 1.0 / b;
    return {inverse, -result * inverse};
  }
};

struct Remainder : LibraryFunction<2> {
  static constexpr auto name = "fmod";
  static constexpr std::array ranges{anyRange, positiveRange};
  template <class V>
  static V value(V a, V b) {
    return fmod(a, b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V result) {
    return {1.0, (result - a) / b};
  }
};

/// Undoes addition of log weights: taking an impossible event from itself leaves it impossible.
struct SafeSubtract : Primitive<2> {
  static constexpr auto name = "safe_subtract";
  template <class V>
  static V value(V a, V b) {
    return select(a == -infinity, a, a - b);
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {1.0, -1.0};
  }
};

/// Undoes multiplication of weights: 0 / 0 is 0.
struct SafeDivide : Primitive<2> {
  static constexpr auto name = "safe_divide";
  static constexpr std::array ranges{anyRange, positiveRange};
  template <class V>
  static V value(V a, V b) {
    return zeroWhere(a == 0.0, a / b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V result) {
    const V inverse = zeroWhere(a == 0.0 && b == 0.0, 1.0 / b);
    return {inverse, -result * inverse};
  }
};

struct MultiplyAdd : LibraryFunction<3> {
  static constexpr auto name = "fma";
  template <class V>
  static V value(V a, V b, V c) {
    return a * b + c;
  }
  template <class V>
  static Partials<V, 3> partials(V a, V b, V /*c*/, V /*result*/) {
    return {b, a, 1.0};
  }
};

struct Reciprocal : LibraryFunction<1> {
  static constexpr auto name = "inv";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return 1.0 / x;
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V result) {
    return {-result * result};
  }
};

struct Square : LibraryFunction<1> {
  static constexpr auto name = "square";
  template <class V>
  static V value(V x) {
    return x * x;
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {2.0 * x};
  }
};

/// As in Stan, the slope at zero is taken as zero.
struct SquareRoot : LibraryFunction<1> {
  static constexpr auto name = "sqrt";
  static constexpr std::array ranges{positiveRange};
  template <class V>
  static V value(V x) {
    return sqrt(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V result) {
    return {zeroWhere(x == 0.0, 0.5 / result)};
  }
};

struct Absolute : LibraryFunction<1> {
  static constexpr auto name = "abs";
  static std::int64_t integer(std::int64_t x) { return x < 0 ? -x : x; }
  template <class V>
  static V value(V x) {
    return abs(x);
  }
  template <class V>
  static Partials<V, 1> partials(V x, V /*result*/) {
    return {select(x > 0.0, 1.0, select(x < 0.0, -1.0, x))};
  }
};

struct Larger : LibraryFunction<2> {
  static constexpr auto name = "fmax";
  template <class V>
  static V value(V a, V b) {
    return select(a > b || isNan(b), a, b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const V first = zeroUnless(a > b || isNan(b), 1.0);
    return {first, 1.0 - first};
  }
};

struct Smaller : LibraryFunction<2> {
  static constexpr auto name = "fmin";
  template <class V>
  static V value(V a, V b) {
    return select(a < b || isNan(b), a, b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const V first = zeroUnless(a < b || isNan(b), 1.0);
    return {first, 1.0 - first};
  }
};

/// Unlike fmax and fmin, these two keep a NaN.
struct Maximum : Primitive<2> {
  static constexpr auto name = "max";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a > b ? a : b; }
  template <class V>
  static V value(V a, V b) {
    return select(a >= b || isNan(a), a, b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const V first = zeroUnless(a >= b, 1.0);
    return {first, 1.0 - first};
  }
};

struct Minimum : Primitive<2> {
  static constexpr auto name = "min";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
  template <class V>
  static V value(V a, V b) {
    return select(a <= b || isNan(a), a, b);
  }
  template <class V>
  static Partials<V, 2> partials(V a, V b, V /*result*/) {
    const V first = zeroUnless(a <= b, 1.0);
    return {first, 1.0 - first};
  }
};

struct Choose : Primitive<3> {
  static constexpr auto name = "select";
  template <class V>
  static V value(V condition, V yes, V no) {
    return select(condition == 0.0, no, yes);
  }
  template <class V>
  static Partials<V, 3> partials(V condition, V /*yes*/, V /*no*/, V /*result*/) {
    const V second = zeroUnless(condition == 0.0, 1.0);
    return {0.0, 1.0 - second, second};
  }
};

struct Less : Primitive<2> {
  static constexpr auto name = "less";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a < b ? 1 : 0; }
  template <class V>
  static V value(V a, V b) {
    return zeroUnless(a < b, 1.0);
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {0.0, 0.0};
  }
};

/// `less`, for choosing between two formulas that agree where they meet.
struct Seam : Less {
  static constexpr auto name = "seam";
};

struct LessOrEqual : Primitive<2> {
  static constexpr auto name = "less_or_equal";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a <= b ? 1 : 0; }
  template <class V>
  static V value(V a, V b) {
    return zeroUnless(a <= b, 1.0);
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {0.0, 0.0};
  }
};

struct Equal : Primitive<2> {
  static constexpr auto name = "equal";
  static std::int64_t integer(std::int64_t a, std::int64_t b) { return a == b ? 1 : 0; }
  template <class V>
  static V value(V a, V b) {
    return zeroUnless(a == b, 1.0);
  }
  template <class V>
  static Partials<V, 2> partials(V /*a*/, V /*b*/, V /*result*/) {
    return {0.0, 0.0};
  }
};

struct Floor : LibraryFunction<1> {
  static constexpr auto name = "floor";
  template <class V>
  static V value(V x) {
    return floor(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {0.0};
  }
};

struct Ceil : LibraryFunction<1> {
  static constexpr auto name = "ceil";
  template <class V>
  static V value(V x) {
    return ceil(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {0.0};
  }
};

struct Round : LibraryFunction<1> {
  static constexpr auto name = "round";
  template <class V>
  static V value(V x) {
    return round(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {0.0};
  }
};

struct Trunc : LibraryFunction<1> {
  static constexpr auto name = "trunc";
  template <class V>
  static V value(V x) {
    return trunc(x);
  }
  template <class V>
  static Partials<V, 1> partials(V /*x*/, V /*result*/) {
    return {0.0};
  }
};

}  // namespace

void addArithmeticOps(std::vector<OpDefinition>& all) {
  defineAllInline<Identity, Negate, Add, Subtract, Multiply, Divide, Remainder, SafeSubtract, SafeDivide,
                  MultiplyAdd, Reciprocal, Square, SquareRoot, Absolute, Larger, Smaller, Maximum, Minimum,
                  Choose, Less, Seam, LessOrEqual, Equal, Floor, Ceil, Round, Trunc>(all);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addArithmeticOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addArithmeticOps)(all);
}

}  // namespace credence::ops
#endif
