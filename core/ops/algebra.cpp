#include "core/ops/algebra.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/simd/special.h"

namespace credence::ops {

std::span<const Monoid> monoids() {
  static const std::vector<Monoid> table{
      {.combine = &op("add"),
       .unit = 0,
       .inverse = &op("subtract"),
       .safeInverse = &op("safe_subtract"),
       .invert = &op("negate"),
       .finitaryForm = &op("sum_of"),
       .blockForm = &op("sum")},
      {.combine = &op("multiply"),
       .unit = 1,
       .inverse = &op("divide"),
       .safeInverse = &op("safe_divide"),
       .invert = &op("inv"),
       .inverseIsSlow = true},
      {.combine = &op("log_sum_exp"), .unit = -simd::infinity, .finitaryForm = &op("log_sum_exp_of")},
      {.combine = &op("max"), .unit = -simd::infinity, .blockForm = &op("maximum")},
      {.combine = &op("min"), .unit = simd::infinity}};
  return table;
}

std::span<const DistributivePair> distributivePairs() {
  static const std::vector<DistributivePair> table{{&op("add"), &op("multiply")},
                                                   {&op("log_sum_exp"), &op("add")},
                                                   {&op("max"), &op("add")},
                                                   {&op("min"), &op("add")}};
  return table;
}

std::span<const Cancellation> cancellations() {
  static const std::vector<Cancellation> table{
      {&op("log"), &op("exp")}, {&op("logit"), &op("inv_logit")}, {&op("negate"), &op("negate")}};
  return table;
}

std::span<const LinearForm> linearForms() {
  static const std::vector<LinearForm> table{{&op("identity"), {1}}, {&op("negate"), {-1}},
                                             {&op("add"), {1}},      {&op("subtract"), {1, -1}},
                                             {&op("sum_of"), {1}},   {&op("sum"), {1}}};
  return table;
}

std::span<const Cancellation> cancellationsWherePositive() {
  static const std::vector<Cancellation> table{{&op("square"), &op("sqrt")}};
  return table;
}

std::span<const SquaredResidual> squaredResiduals() {
  static const std::vector<SquaredResidual> table{{&op("normal_kernel"), 0, 1, 2},
                                                  {&op("normal_scale_kernel"), 0, 1, 2, true}};
  return table;
}

std::span<const Selector> selectors() {
  static const std::vector<Selector> table{
      {&op("select"), [](double condition) -> std::size_t { return condition == 0 ? 2 : 1; }},
      {&op("pick"),
       [](double index) { return index >= 1 && index < 0x1p32 ? static_cast<std::size_t>(index) : 0; }}};
  return table;
}

const LinearForm* findLinearForm(const Op& op) {
  const auto table = linearForms();
  const auto found = std::ranges::find(table, &op, &LinearForm::op);
  return found == table.end() ? nullptr : &*found;
}

const Monoid& monoidOf(const Op& combine) {
  const auto table = monoids();
  const auto found = std::ranges::find(table, &combine, &Monoid::combine);
  CREDENCE_ASSERT(found != table.end());
  return *found;
}

}  // namespace credence::ops
