#include "core/ops/algebra.h"

#include <algorithm>
#include <unordered_map>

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
       .invertsExactly = true,
       .finitaryForm = &op("sum_of"),
       .blockForm = &op("sum")},
      {.combine = &op("multiply"),
       .unit = 1,
       .inverse = &op("divide"),
       .safeInverse = &op("safe_divide"),
       .invert = &op("inv")},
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
  static const std::vector<Cancellation> table{{&op("log"), &op("exp")}, {&op("logit"), &op("inv_logit")}};
  return table;
}

std::span<const LinearForm> linearForms() {
  static const std::vector<LinearForm> table{
      {&op("identity"), {1}}, {&op("negate"), {-1}}, {&op("add"), {1}},         {&op("subtract"), {1, -1}},
      {&op("sum_of"), {1}},   {&op("sum"), {1}},     {&op("sum_in_order"), {1}}};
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

Course courseOf(const Op& applied) {
  static const auto table = [] {
    std::unordered_map<const OpDefinition*, Course> all;
    const auto add = [&](Course course, std::initializer_list<const char*> names) {
      for (const char* name : names) all.emplace(&op(name).definition(), course);
    };
    add(Course::Monotone, {"identity",
                           "negate",
                           "add",
                           "subtract",
                           "multiply",
                           "fma",
                           "sqrt",
                           "exp",
                           "exp2",
                           "expm1",
                           "log",
                           "log2",
                           "log10",
                           "log1p",
                           "log1p_exp",
                           "inv_logit",
                           "log_inv_logit",
                           "logit",
                           "tanh",
                           "erf",
                           "erfc",
                           "normal_cdf",
                           "normal_quantile",
                           "asin",
                           "acos",
                           "acosh",
                           "atanh"});
    add(Course::TurnsAtZero, {"divide", "inv", "square", "abs", "pow", "hypot"});
    add(Course::KeepsSign,
        {"sum", "sum_in_order", "sum_of", "dot", "short_dot", "row_products", "cumulative_sum", "max", "min",
         "fmax", "fmin", "maximum", "combine_columns", "matrix_product"});
    add(Course::Jumps, {"less", "less_or_equal", "equal", "floor", "ceil", "round", "trunc", "fmod", "atan2",
                        "uniform_kernel", "sort"});
    add(Course::Joins, {"seam"});
    for (const Selector& selector : selectors()) all.emplace(&selector.op->definition(), Course::Selects);
    return all;
  }();
  const auto found = table.find(&applied.definition());
  return found == table.end() ? Course::Unknown : found->second;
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
