// Nullary ops. They always fold, so they need no kernel for lanes.

#include "core/ops/kernels/families.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

template <const double& Number>
OpDefinition constant(std::string_view name) {
  return {.name = name,
          .arity = 0,
          .isLibraryFunction = true,
          .elementwise = {.real = [](const double* /*arguments*/, std::size_t /*count*/) { return Number; }}};
}

constexpr double negativeInfinity = -simd::infinity;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

}  // namespace

void addConstantOps(std::vector<OpDefinition>& all) {
  all.insert(all.end(),
             {constant<std::numbers::pi>("pi"), constant<std::numbers::e>("e"),
              constant<std::numbers::sqrt2>("sqrt2"), constant<simd::notANumber>("not_a_number"),
              constant<simd::infinity>("positive_infinity"), constant<negativeInfinity>("negative_infinity"),
              constant<epsilon>("machine_precision")});
}

}  // namespace credence::ops
