#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace credence::ops {

enum class Kind : std::uint8_t {
  Void,
  Int,
  Real,
  Vector,
  RowVector,
  Matrix,
  Complex,
  ComplexVector,
  ComplexRowVector,
  ComplexMatrix,
  Tuple,
  Function,  ///< A function's name, passed to a higher-order function.
};

/// A Stan type without sizes or constraints.
struct Type {
  Kind kind = Kind::Void;
  int arrayDims = 0;
  std::vector<Type> members{};  ///< Of a tuple.

  [[nodiscard]] bool is(Kind other) const { return kind == other && arrayDims == 0; }
  [[nodiscard]] bool isScalar() const { return is(Kind::Int) || is(Kind::Real); }
  bool operator==(const Type&) const = default;
};

/// How many indices one array element of this kind takes: 0 for scalars, 1 for vectors, 2 for matrices.
int innerRank(Kind kind);

/// The type as Stan spells it in a signature: `array[,] real`.
std::string toString(const Type& type);

/// The number of promotions (int to real to complex) that turn `from` into `to`, or -1 if none do.
int promotionCost(const Type& from, const Type& to);

}  // namespace credence::ops
