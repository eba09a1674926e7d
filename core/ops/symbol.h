#pragma once

// A number that is not known yet. An op's formula run on these writes the op's code.

#include <cstdint>
#include <string_view>

/// The functions of one and of two arguments that C and OpenCL have under one name, and packs need not have.
// clang-format off
#define CREDENCE_LIBRARY_FUNCTIONS(ofOne, ofTwo) \
  ofOne(sin) ofOne(cos) ofOne(tan) ofOne(asin) ofOne(acos) ofOne(atan) ofOne(sinh) ofOne(cosh) ofOne(asinh) \
  ofOne(acosh) ofOne(atanh) ofOne(cbrt) ofOne(log2) ofOne(log10) ofOne(exp2) ofOne(erf) ofOne(tgamma) \
  ofOne(floor) ofOne(ceil) ofOne(round) ofOne(trunc) ofTwo(atan2) ofTwo(hypot) ofTwo(pow) ofTwo(fmod)
// clang-format on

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

/// What C and OpenCL call a function that a symbol has passed to a writer. The arity is 0 if they lack it.
struct LibraryName {
  std::string_view name{};
  int arity = 0;
};
LibraryName libraryName(ScalarFunction function);

/// Takes down what is done to symbols, and names each result.
class SymbolWriter {
public:
  using Id = std::uint32_t;
  static constexpr Id none = ~Id{0};

  virtual Id number(double value) = 0;
  virtual Id compute(Operation operation, Id a, Id b = none, Id c = none) = 0;
  virtual Id call(ScalarFunction function, Id a, Id b) = 0;
  /// a b + c, rounded once or twice.
  virtual Id fused(Id a, Id b, Id c) {
    return compute(Operation::Add, compute(Operation::Multiply, a, b), c);
  }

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
Symbol mulAdd(Symbol a, Symbol b, Symbol c);
Symbol call(ScalarFunction function, Symbol a, Symbol b);
/// Stands for a value that only the op's kernels can compute.
Symbol unwritten();

#define CREDENCE_OF_ONE(name) Symbol name(Symbol x);
#define CREDENCE_OF_TWO(name) Symbol name(Symbol x, Symbol y);
CREDENCE_LIBRARY_FUNCTIONS(CREDENCE_OF_ONE, CREDENCE_OF_TWO)
#undef CREDENCE_OF_ONE
#undef CREDENCE_OF_TWO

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
inline Symbol eachLane(double (* /*function*/)(double), Symbol /*x*/) { return unwritten(); }
inline Symbol eachLane(ScalarFunction function, Symbol x, Symbol y) { return call(function, x, y); }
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
