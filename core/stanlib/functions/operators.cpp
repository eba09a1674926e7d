#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/recorder.h"
#include "core/ir/reduce.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

bool isDiagonal(const Value& matrix) {
  const std::size_t n = rowCount(matrix);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      if (i != j && !matrix.at(i * n + j).is(0)) return false;
    }
  }
  return true;
}

/// Adding only the diagonal of a diagonal matrix also leaves the mirrored cells of a symmetric one the same.
Value plus(Values x) {
  const Recorder* recorder = recorderOf(x);
  if (recorder != nullptr && recorder->simplifies() && x[0].kind() == Kind::Matrix &&
      x[0].shape() == x[1].shape() && x[0].arrayDims() == 0 && lanesOf(x) == 1 &&
      rowCount(x[0]) == columnCount(x[0]) && x[0].size() > 1) {
    for (const std::size_t k : {1, 0}) {
      if (isDiagonal(x[k])) return addToDiagonal(std::array{x[1 - k], diagonalOf(x[k])});
    }
  }
  return x[0] + x[1];
}

Value quotient(Values x) {
  return apply<"divide">(x[0], x[1]);
}

/// The common exponents have ops that are far quicker than a general power.
Value power(Values x) {
  Value base = toReal(x[0]);
  const Value& exponent = x[1];
  if (exponent.isScalar() && exponent.lanes() == 1) {
    const Cell cell = exponent.at(0);
    if (cell.is(1)) return base;
    if (cell.is(2)) return square(base);
    if (cell.is(3)) return square(base) * base;
    if (cell.is(0.5) && !base.isConstant()) return sqrt(base);  // As in Stan, though they differ at -inf.
    if (cell.is(-1)) return 1.0 / base;
    if (cell.is(-2)) return 1.0 / square(base);
  }
  return apply<"pow">(base, exponent);
}

void addArithmetic(Library& library) {
  const Library::Signatures additive{"(int, int) => int", "(real, real) => real", "(V, V) => V",
                                     "(V, real) => V", "(real, V) => V"};
  library.add("add", additive, plus);
  library.add("subtract", additive, [](Values x) { return x[0] - x[1]; });
  library.add("elt_divide", additive, quotient);
  library.add("elt_multiply", additive, [](Values x) { return x[0] * x[1]; });
  library.add("multiply",
              {"(int, int) => int", "(real, real) => real", "(real, V) => V", "(V, real) => V",
               "(row_vector, vector) => real", "(vector, row_vector) => matrix", "(matrix, vector) => vector",
               "(row_vector, matrix) => row_vector", "(matrix, matrix) => matrix"},
              [](Values x) { return multiply(x[0], x[1]); });
  library.add("divide",
              {"(int, int) => int", "(real, real) => real", "(V, real) => V", "(real, V) => V",
               "(row_vector, matrix) => row_vector", "(matrix, matrix) => matrix"},
              [](Values x) {
                if (x[0].isScalar() || x[1].isScalar()) return quotient(x);
                return transposed(solve(transposed(x[1]), transposed(x[0])));
              });
  library.add("int_divide", {"(int, int) => int"}, quotient);
  library.add("modulus", {"(int, int) => int"}, [](Values x) { return x[0] - quotient(x) * x[1]; });
  library.addVectorised("pow", 2, power);
  library.addVectorised("elt_pow", 2, power);
  library.add("minus", {"(T) => T"}, [](Values x) { return -x[0]; });
  library.add("plus", {"(T) => T"}, [](Values x) { return x[0]; });
  library.add("transpose", {"(vector) => row_vector", "(row_vector) => vector", "(matrix) => matrix"},
              [](Values x) { return transposed(x[0]); });
}

void addComparisons(Library& library) {
  const Library::Signatures two{"(real, real) => int"};
  const Library::Signatures one{"(real) => int"};
  library.add("logical_lt", two, [](Values x) { return asInteger(x[0] < x[1]); });
  library.add("logical_lte", two, [](Values x) { return asInteger(x[0] <= x[1]); });
  library.add("logical_gt", two, [](Values x) { return asInteger(x[1] < x[0]); });
  library.add("logical_gte", two, [](Values x) { return asInteger(x[1] <= x[0]); });
  library.add("logical_eq", two, [](Values x) { return asInteger(equal(x[0], x[1])); });
  library.add("logical_neq", two, [](Values x) { return asInteger(1.0 - equal(x[0], x[1])); });
  library.add("logical_and", {"(int, int) => int"},
              [](Values x) { return asInteger(equal(equal(x[0], 0.0) + equal(x[1], 0.0), 0.0)); });
  library.add("logical_or", {"(int, int) => int"},
              [](Values x) { return asInteger(1.0 - equal(x[0], 0.0) * equal(x[1], 0.0)); });
  library.add("logical_negation", one, [](Values x) { return asInteger(equal(x[0], 0.0)); });
  library.add("int_step", one, [](Values x) { return asInteger(0.0 < x[0]); });
  library.add("is_nan", one, [](Values x) { return asInteger(1.0 - equal(x[0], x[0])); });
  library.add("is_inf", one, [](Values x) {
    return asInteger(equal(apply<"abs">(x[0]), std::numeric_limits<double>::infinity()));
  });
}

}  // namespace

void addOperators(Library& library) {
  addArithmetic(library);
  addComparisons(library);
}

}  // namespace credence::stanlib
