#include "core/exec/scalar/elementary.h"

#include "core/simd/targets.h"

#include <bit>
#include <numbers>
#include <utility>

#include "core/exec/scalar/block_builder.h"
#include "core/simd/math-inl.h"

namespace credence::exec::scalar {
namespace {

namespace series = simd::HWY_NAMESPACE::detail;
using ops::Operation;
using ops::Symbol;
using series::exponentBias;
using series::rounder;
using simd::infinity;
using std::numbers::log2e;

constexpr double overflowingExponent = 710;

/// The kernels' polynomials, with the steps around them that have no branch.
class Formulas {
public:
  explicit Formulas(BlockBuilder& code)
      : code_(code), outer_(std::exchange(ops::SymbolWriter::current(), &code)) {}
  Formulas(const Formulas&) = delete;
  Formulas& operator=(const Formulas&) = delete;
  ~Formulas() { ops::SymbolWriter::current() = outer_; }

  Symbol exp(Symbol x) {
    x = within(x, series::vanishingExponent, overflowingExponent);
    // Two factors, since 2^k alone can overflow or be subnormal.
    const Symbol whole = mulAdd(x, log2e, rounder + 2 * exponentBias);
    const Symbol half = mulAdd(x, log2e / 2, rounder + exponentBias);
    const Symbol first = apply(Primitive::ShiftUp, half);
    const Symbol second = apply(Primitive::ShiftUp, whole - half + rounder);
    return mulAdd(series::expm1OfRemainder(x, whole - (rounder + 2 * exponentBias)), first, first) * second;
  }

  Symbol expOfNegative(Symbol x) {
    constexpr double shift = rounder + exponentBias + 64;
    x = select(x < series::vanishingExponent, series::vanishingExponent, x);
    const Symbol whole = mulAdd(x, log2e, shift);
    const Symbol scale = apply(Primitive::ShiftUp, whole);
    return mulAdd(series::expm1OfRemainder(x, whole - shift), scale, scale) * 0x1p-64;
  }

  Symbol expm1(Symbol x) {
    constexpr double shift = rounder + exponentBias - 1;
    x = within(x, -40, overflowingExponent);
    const Symbol whole = mulAdd(x, log2e, shift);
    const Symbol scale = apply(Primitive::ShiftUp, whole);
    const Symbol half = mulAdd(series::expm1OfRemainder(x, whole - shift), scale, scale - 0.5);
    return select(abs(x) < 0x1p-60, x, half + half);
  }

  Symbol log(Symbol x) {
    constexpr double lowest = std::numbers::sqrt2 / 2;
    constexpr double offset = 0x1p52 + exponentBias;
    constexpr auto bitsOf = [](double number) { return std::bit_cast<std::uint64_t>(number); };
    const auto isSubnormal = x < std::numeric_limits<double>::min();
    const Symbol bits = apply(Primitive::AddBits, select(isSubnormal, x * 0x1p54, x),
                              std::bit_cast<double>(bitsOf(1) - bitsOf(lowest)));
    const Symbol fraction = Symbol::named(
        code_.compute(Operation::And, bits.id, code_.number(std::bit_cast<double>((1ULL << 52U) - 1))));
    const Symbol near = series::logNearOne(apply(Primitive::AddBits, fraction, lowest) - 1.0);
    // A shift that is not finite becomes the answer.
    const Symbol shift =
        select(x > 0.0, select(x < infinity, select(isSubnormal, offset + 54, offset), -infinity),
               select(x == 0.0, infinity, simd::notANumber));
    const Symbol exponent = apply(Primitive::AddBits, apply(Primitive::ShiftDown, bits), 0x1p52) - shift;
    return mulAdd(exponent, std::numbers::ln2, near);
  }

  Symbol log1p(Symbol x) {
    const Symbol sum = 1.0 + x;
    return log(sum) + zeroUnless(sum > 0.0, zeroUnless(sum < infinity, (x - (sum - 1.0)) / sum));
  }

  static Symbol log1pOfFraction(Symbol x) {
    const auto halve = x > std::numbers::sqrt2 - 1;
    return series::logNearOne(select(halve, mulAdd(x, 0.5, -0.5), x)) + zeroUnless(halve, std::numbers::ln2);
  }

  /// Or NaN.
  [[nodiscard]] bool isAtMostZero(Id id) const {
    if (!code_.is(id, Operation::Negate)) return false;
    id = code_[id].inputs[0];
    if (code_.is(id, Operation::Select) && code_.numberOf(code_[id].inputs[1]) == 0) id = code_[id].inputs[2];
    return code_.is(id, Operation::Absolute);
  }

private:
  static Symbol within(Symbol x, double lower, double upper) {
    x = select(x > upper, upper, x);
    return select(x < lower, lower, x);
  }

  Symbol apply(Primitive primitive, Symbol a, Symbol b = {}) {
    return Symbol::named(code_.compute(primitive, a.id, b.id));
  }

  BlockBuilder& code_;
  ops::SymbolWriter* outer_;
};

}  // namespace

Id Elementary::write(BlockBuilder& code, std::string_view name, Id argument) {
  const Symbol x = Symbol::named(argument);
  Formulas formulas(code);
  if (name == "exp" && formulas.isAtMostZero(argument))
    return *fractions_.insert(formulas.expOfNegative(x).id).first;
  if (name == "exp") return formulas.exp(x).id;
  if (name == "expm1") return formulas.expm1(x).id;
  if (name == "log") return formulas.log(x).id;
  if (name != "log1p") return none;
  return (fractions_.contains(argument) ? Formulas::log1pOfFraction(x) : formulas.log1p(x)).id;
}

}  // namespace credence::exec::scalar
