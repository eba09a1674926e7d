#include "core/interpret/draw_formulas.h"

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/reduce.h"
#include "core/stanlib/distributions/distribution.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Value;
using ir::Values;

constexpr std::size_t mostCategories = 16;

struct Formula {
  std::string_view distribution;
  bool isNormal;
  Value (*of)(const Value& standard, Values parameters);
};

constexpr std::array formulas{
    Formula{"std_normal", true, [](const Value& z, Values) { return z; }},
    Formula{"normal", true, [](const Value& z, Values p) { return p[0] + p[1] * z; }},
    // In halves, since the width may overflow.
    Formula{"uniform", false,
            [](const Value& u, Values p) {
              return p[0].at(0).is(0) ? p[1] * u : 2.0 * (0.5 * p[0] + (0.5 * p[1] - 0.5 * p[0]) * u);
            }},
    Formula{"bernoulli", false, [](const Value& u, Values p) { return u < p[0]; }},
    Formula{"bernoulli_logit", false,
            [](const Value& u, Values p) { return u < ir::apply<"inv_logit">(p[0]); }}};

/// A category with no weight has the total of the one before, and so is never drawn.
Value categoryOf(const Value& weights, const Value& uniform) {
  const Value totals = ir::cumulativeSum(weights, false);
  const Value point = uniform * ir::elementAt(totals, totals.size() - 1);
  Value category = 1.0;
  for (std::size_t k = 0; k + 1 < totals.size(); ++k)
    category = category + ir::toReal(ir::elementAt(totals, k) < point);
  return category;
}

}  // namespace

std::optional<Value> drawByFormula(const stanlib::Function& function, Values arguments, bool isStaged,
                                   const StandardDraw& standard) {
  const std::string_view name = std::string_view(function.name).substr(0, function.name.rfind('_'));
  if (name == "categorical" || name == "categorical_logit") {
    const Value& given = arguments[0];
    if (given.size() == 0 || given.size() > mostCategories) return std::nullopt;
    if (name == "categorical") {
      requireSimplex(given, "the probability vector");
      return categoryOf(given, standard(false));
    }
    require(given, ir::finite, "the log odds");
    return categoryOf(exp(given - ir::reduce(ops::op<"max">(), given)), standard(false));
  }
  const auto* formula = std::ranges::find(formulas, name, &Formula::distribution);
  if (!isStaged || formula == formulas.end() || !std::ranges::all_of(arguments, &Value::isScalar))
    return std::nullopt;
  checkForDrawing(*stanlib::findDistribution(name), arguments);
  return formula->of(standard(formula->isNormal), arguments);
}

}  // namespace credence::interpret
