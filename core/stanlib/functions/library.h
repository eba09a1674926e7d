#pragma once

#include <map>
#include <unordered_map>

#include "core/ir/value.h"
#include "core/stanlib/function.h"

namespace credence::stanlib {

/// Collects the functions of the Stan library.
///
/// Signatures are written as in Stan's manual, `(vector, int) => vector`, with these additions:
///   - `reals`, `ints` and `vectors` are Stan's pseudotypes; as a result, the first two are a scalar if every
///     argument is, and otherwise an array;
///   - `T` is any type, the same at each mention, and `R` is `T` with int promoted to real;
///   - `V` is vector, row_vector or matrix, and `W` is vector or row_vector, the same at each mention;
///   - `integers` is an int, or an array of them as deep as `T`'s indices, and `scalars` is that or a real;
///   - `array[...]` is an array of any depth, or none, and as deep at each mention.
class Library {
public:
  using Signatures = std::initializer_list<std::string_view>;

  /// The body serves every signature given with it. A name may be added again with other argument counts.
  Function& addWithContext(std::string_view name, std::span<const std::string_view> signatures,
                           const Function::Body& body);
  Function& add(std::string_view name, Signatures signatures, const std::function<Value(Values)>& body);
  /// A function of one or two reals that Stan applies to each element of any container.
  void addVectorised(std::string_view name, int arity, const std::function<Value(Values)>& body);

  /// A function whose result is a tuple of what these functions, added already, give for the same arguments.
  void addTuple(std::string_view name, std::string_view signature, Signatures members);

  std::vector<Function> finish();

private:
  std::map<std::string, Function, std::less<>> functions_;
  std::unordered_map<std::string_view, Signature> parsed_;  ///< Most serve many functions.
};

/// The text must outlive the result.
Signature parseSignature(std::string_view text);

/// A scalar int argument that gives a size, and so must not be negative or differ between lanes.
std::size_t sizeArgument(const Value& value);

/// A matrix, and a scalar or vector for its diagonal.
Value addToDiagonal(Values x);

// Each is defined in the file of its name.
void addOperators(Library& library);
void addScalarFunctions(Library& library);
void addReductions(Library& library);
void addContainerFunctions(Library& library);
void addMatrixFunctions(Library& library);
void addDecompositions(Library& library);
void addCovarianceFunctions(Library& library);
void addSparseFunctions(Library& library);
void addTransformFunctions(Library& library);
void addHigherOrderFunctions(Library& library);
void addSpecialFunctions(Library& library);
void addDistributions(Library& library);

}  // namespace credence::stanlib
