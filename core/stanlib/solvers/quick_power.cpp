#include "core/stanlib/solvers/quick_power.h"

#include <cmath>

#include "core/simd/lanes.h"
#include "core/simd/special.h"

namespace credence::stanlib {

using exec::scalar::Id;
using ops::Symbol;

std::optional<QuickPower> QuickPower::write(exec::scalar::BlockBuilder& code, Id base, Id exponent) {
  constexpr double mostHalves = 12;
  const double halves = 2 * code.numberOf(exponent).value_or(0);
  const bool isSimple = halves != 0 && halves == std::round(halves) && std::abs(halves) <= mostHalves;
  const bool isLaneByLane = simd::usesAvx2() && !(code.isUniform(base) && code.isUniform(exponent));
  if (!isSimple && !isLaneByLane) return std::nullopt;

  ops::SymbolWriter::current() = &code;
  const Symbol x = Symbol::named(base);
  const Symbol y = Symbol::named(exponent);
  const int count = isSimple ? static_cast<int>(std::abs(halves)) : 1;
  Symbol value = !isSimple ? exp(y * log(x)) : count % 2 == 1 ? sqrt(x) : Symbol(1.0);
  for (int k = 0; k < count / 2; ++k) value = value * x;
  if (isSimple && halves < 0) value = 1.0 / value;
  const Symbol size = count % 2 == 0 ? abs(x) : x;
  const auto isZero = x == 0.0;
  const auto holds =
      (size > 0.0 && size < simd::infinity && abs(y) < simd::infinity) || (isZero && y > 0.0 && !(y == 1.0));
  return QuickPower{{value.id, zeroWhere(isZero, y * value / x).id, zeroWhere(isZero, value * log(x)).id},
                    holds.id};
}

}  // namespace credence::stanlib
