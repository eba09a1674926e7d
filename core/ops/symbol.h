#pragma once

// A number that is not known yet. An op's formula run on these writes the op's code.

#include <cstdint>

namespace credence::ops {

/// Comparisons give a mask, whose bits are all set or all clear. Select takes one first.
enum class Operation : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  Absolute,
  SquareRoot,
  Less,
  LessOrEqual,
  Equal,
  And,
  Or,
  Not,
  Select,
};

/// It neither throws nor has any other effect.
using ScalarFunction = double (*)(double, double);

/// Takes down what is done to symbols, and names each result.
class SymbolWriter {
public:
  using Id = std::uint32_t;
  static constexpr Id none = ~Id{0};

  virtual Id number(double value) = 0;
  virtual Id compute(Operation operation, Id a, Id b = none, Id c = none) = 0;
  virtual Id call(ScalarFunction function, Id a, Id b) = 0;

  /// The one that this thread's symbols belong to. A literal in a formula has no other way to find it.
  static SymbolWriter*& current();

protected:
  SymbolWriter() = default;
  ~SymbolWriter() = default;
};

namespace symbolic {

struct Symbol {
  Symbol() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): formulas mix symbols and literals
  Symbol(double value);
  static Symbol named(SymbolWriter::Id id);

  SymbolWriter::Id id = SymbolWriter::none;
};

struct Condition {
  SymbolWriter::Id id;
};

Symbol operator+(Symbol a, Symbol b);
Symbol operator-(Symbol a, Symbol b);
Symbol operator*(Symbol a, Symbol b);
Symbol operator/(Symbol a, Symbol b);
Symbol operator-(Symbol a);
Condition operator<(Symbol a, Symbol b);
Condition operator<=(Symbol a, Symbol b);
Condition operator==(Symbol a, Symbol b);
Condition operator&&(Condition a, Condition b);
Condition operator||(Condition a, Condition b);
Condition operator!(Condition a);
Symbol select(Condition condition, Symbol yes, Symbol no);
Symbol abs(Symbol x);
Symbol sqrt(Symbol x);
Symbol exp(Symbol x);
Symbol expm1(Symbol x);
Symbol log(Symbol x);
Symbol log1p(Symbol x);
Symbol call(ScalarFunction function, Symbol a, Symbol b);

// clang-format off
inline Condition operator>(Symbol a, Symbol b) { return b < a; }
inline Condition operator>=(Symbol a, Symbol b) { return b <= a; }
inline Condition isNan(Symbol x) { return !(x == x); }  // NOLINT(misc-redundant-expression)
/// No shortcut holds for every value.
inline bool all(Condition /*condition*/) { return false; }
inline Symbol zeroUnless(Condition condition, Symbol x) { return select(condition, x, 0.0); }
inline Symbol zeroWhere(Condition condition, Symbol x) { return select(condition, 0.0, x); }
inline Symbol expOfNegative(Symbol x) { return exp(x); }
inline Symbol log1pOfFraction(Symbol x) { return log1p(x); }
// clang-format on

template <class F>
Symbol eachLane(F /*function*/, Symbol x) {
  return call([](double a, double) { return F()(a); }, x, x);
}

template <class F>
Symbol eachLane(F /*function*/, Symbol x, Symbol y) {
  return call([](double a, double b) { return F()(a, b); }, x, y);
}

}  // namespace symbolic

using symbolic::Symbol;

}  // namespace credence::ops
