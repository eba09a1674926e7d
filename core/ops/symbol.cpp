#include "core/ops/symbol.h"

#include <cmath>

namespace credence::ops {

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
Symbol exp(Symbol x) { return eachLane([](double a) { return std::exp(a); }, x); }
Symbol expm1(Symbol x) { return eachLane([](double a) { return std::expm1(a); }, x); }
Symbol log(Symbol x) { return eachLane([](double a) { return std::log(a); }, x); }
Symbol log1p(Symbol x) { return eachLane([](double a) { return std::log1p(a); }, x); }
// clang-format on

}  // namespace symbolic
}  // namespace credence::ops
