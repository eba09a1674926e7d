#include "core/ops/symbol.h"

#include <cmath>

// clang-format off
#define CREDENCE_NAMED_FUNCTIONS \
  CREDENCE_OF_ONE(exp) CREDENCE_OF_ONE(expm1) CREDENCE_OF_ONE(log) CREDENCE_OF_ONE(log1p) \
  CREDENCE_LIBRARY_FUNCTIONS(CREDENCE_OF_ONE, CREDENCE_OF_TWO)

namespace credence::ops {
namespace {
namespace library {

#define CREDENCE_OF_ONE(name) double name(double a, double /*b*/) { return std::name(a); }
#define CREDENCE_OF_TWO(name) double name(double a, double b) { return std::name(a, b); }
CREDENCE_NAMED_FUNCTIONS
#undef CREDENCE_OF_ONE
#undef CREDENCE_OF_TWO

}  // namespace library
}  // namespace

LibraryName libraryName(ScalarFunction function) {
#define CREDENCE_OF_ONE(name) if (function == library::name) return {#name, 1};
#define CREDENCE_OF_TWO(name) if (function == library::name) return {#name, 2};
  CREDENCE_NAMED_FUNCTIONS
#undef CREDENCE_OF_ONE
#undef CREDENCE_OF_TWO
  return {};
}
// clang-format on

SymbolWriter*& SymbolWriter::current() {
  thread_local SymbolWriter* writer = nullptr;
  return writer;
}

namespace symbolic {
namespace {

template <class... Operands>
Symbol value(Operation operation, Operands... operands) {
  return Symbol::named(SymbolWriter::current()->compute(operation, operands.id...));
}

template <class... Operands>
Condition mask(Operation operation, Operands... operands) {
  return {value(operation, operands...).id};
}

}  // namespace

Symbol::Symbol(double value) : id(SymbolWriter::current()->number(value)) {}

Symbol Symbol::named(SymbolWriter::Id id) {
  Symbol symbol;
  symbol.id = id;
  return symbol;
}

Symbol call(ScalarFunction function, Symbol a, Symbol b) {
  return Symbol::named(SymbolWriter::current()->call(function, a.id, b.id));
}

Symbol unwritten() {
  return call([](double, double) { return std::nan(""); }, 0.0, 0.0);
}

Symbol mulAdd(Symbol a, Symbol b, Symbol c) {
  return Symbol::named(SymbolWriter::current()->fused(a.id, b.id, c.id));
}

// clang-format off
Symbol operator+(Symbol a, Symbol b) { return value(Operation::Add, a, b); }
Symbol operator-(Symbol a, Symbol b) { return value(Operation::Subtract, a, b); }
Symbol operator*(Symbol a, Symbol b) { return value(Operation::Multiply, a, b); }
Symbol operator/(Symbol a, Symbol b) { return value(Operation::Divide, a, b); }
Symbol operator-(Symbol a) { return value(Operation::Negate, a); }
Condition operator<(Symbol a, Symbol b) { return mask(Operation::Less, a, b); }
Condition operator<=(Symbol a, Symbol b) { return mask(Operation::LessOrEqual, a, b); }
Condition operator==(Symbol a, Symbol b) { return mask(Operation::Equal, a, b); }
Condition operator&&(Condition a, Condition b) { return mask(Operation::And, a, b); }
Condition operator||(Condition a, Condition b) { return mask(Operation::Or, a, b); }
Condition operator!(Condition a) { return mask(Operation::Not, a); }
Symbol select(Condition condition, Symbol yes, Symbol no) { return value(Operation::Select, condition, yes, no); }
Symbol abs(Symbol x) { return value(Operation::Absolute, x); }
Symbol sqrt(Symbol x) { return value(Operation::SquareRoot, x); }

#define CREDENCE_OF_ONE(name) Symbol name(Symbol x) { return call(library::name, x, x); }
#define CREDENCE_OF_TWO(name) Symbol name(Symbol x, Symbol y) { return call(library::name, x, y); }
CREDENCE_NAMED_FUNCTIONS
#undef CREDENCE_OF_ONE
#undef CREDENCE_OF_TWO
// clang-format on

}  // namespace symbolic
}  // namespace credence::ops
