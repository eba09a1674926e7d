#include "core/stanlib/function.h"

#include <algorithm>

#include "core/stanlib/functions/library.h"

namespace credence::stanlib {

std::optional<Type> Function::resultType(std::span<const Type> arguments) const {
  for (const Signature& signature : signatures) {
    if (signature.argumentCount != arguments.size()) continue;
    if (auto result = signature.resultType(arguments)) return result;
  }
  return std::nullopt;
}

std::span<const Function> allFunctions() {
  // Never destroyed, which would take a short run a twentieth of its time.
  static const auto& functions = *new std::vector<Function>([] {
    Library library;
    addOperators(library);
    addScalarFunctions(library);
    addReductions(library);
    addContainerFunctions(library);
    addMatrixFunctions(library);
    addDecompositions(library);
    addCovarianceFunctions(library);
    addSparseFunctions(library);
    addTransformFunctions(library);
    addHigherOrderFunctions(library);
    addSpecialFunctions(library);
    addDistributions(library);
    return library.finish();
  }());
  return functions;
}

const Function* findFunction(std::string_view name) {
  const auto functions = allFunctions();
  const auto found = std::ranges::lower_bound(functions, name, {},
                                              [](const Function& f) { return std::string_view(f.name); });
  return found != functions.end() && found->name == name ? &*found : nullptr;
}

}  // namespace credence::stanlib
