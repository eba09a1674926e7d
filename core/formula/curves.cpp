#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/formula/expression.h"
#include "core/formula/literals.h"
#include "core/formula/moments.h"
#include "core/formula/predictor.h"
#include "core/formula/spline.h"

namespace credence::formula {
namespace {

constexpr std::size_t mostSteps = 200;

constexpr std::string_view basisCode =
    R"(matrix {}(vector x, vector knots, matrix weights, row_vector centres) {
  matrix[rows(x), cols(weights)] basis = rep_matrix(-centres, rows(x));
  for (j in 1:rows(knots)) {
    vector[rows(x)] distance = abs(x - knots[j]);
    basis += (distance .* square(distance)) * weights[j];
  }
  return basis;
})";

/// Declares a constant of the bindings.
std::string addConstant(const std::string& type, const std::string& wanted, std::string value, Draft& draft) {
  std::string name = draft.claimSize(wanted);
  draft.add(Part::Data, fmt::format("{} {};", type, name), "learnt from the table, and kept in the bindings");
  std::erase(value, ' ');
  draft.model.bindings.variables[name].value = std::move(value);
  return name;
}

std::string writeBasis(const Node& call, const Quantity& x, const std::string& vector, std::size_t size,
                       Frame& frame) {
  Draft& draft = frame.draft();
  const Spline spline = splineOf(*x.values, size);
  const std::size_t count = spline.knots.size();
  if (spline.weights.empty()) {
    throw Mistake(call.place,
                  fmt::format("this smooth needs {} different values, but there are {}; {}", size, count,
                              count < 3 ? "make it a plain term" : fmt::format("add k = {}", count)));
  }
  if (!std::ranges::all_of(spline.centres, [](double centre) { return std::isfinite(centre); }))
    throw Mistake(call.place,
                  "the values are spread too unevenly for so large a k; lower it, or take their logarithm");
  const std::string knots =
      addConstant(fmt::format("vector[{}]", count), "knots_" + vector, rowLiteral(spline.knots), draft);
  const std::string weights = addConstant(fmt::format("matrix[{}, {}]", count, size - 2), "weights_" + vector,
                                          '[' + join(spline.weights, ",", rowLiteral) + ']', draft);
  const std::string centres = addConstant(fmt::format("row_vector[{}]", size - 2), "centres_" + vector,
                                          rowLiteral(spline.centres), draft);
  std::string name = draft.claim("basis_" + vector);
  draft.add(Part::TransformedData,
            fmt::format("matrix[{}, {}] {} = {}({}, {}, {}, {});", frame.rows(), size - 2, name,
                        draft.function("spline_basis",
                                       "The penalised part of a thin plate regression spline.", basisCode),
                        vector, knots, weights, centres));
  return name;
}

/// The steps of a monotonic term: ordered categories, or every whole number from the least to the greatest.
Categories stepsOf(const Node& node, Frame& frame) {
  if (frame.isCategorical(node)) return frame.orderedCategories(node);
  Quantity x = evaluate(node, frame);
  const auto [least, most] = std::ranges::minmax(*x.values);
  require(
      node, x, frame,
      [from = least](double value, std::size_t) {
        return isExactInteger(value) && std::abs(value) < 1e9 && value - from <= mostSteps;
      },
      fmt::format("mo() needs ordered categories, or whole numbers that span at most {} steps", mostSteps));
  Categories steps;
  for (int i = 0; i <= static_cast<int>(most - least); ++i) steps.levels.push_back(formatExact(least + i));
  std::vector<double> indices = *x.values;
  for (double& index : indices) index += 1 - least;
  steps.indices = shared(std::move(indices));
  const std::string stem = x.variable.empty() ? spell(node) : x.variable;
  steps.size = frame.draft().once("levels " + x.code, [&] {
    return frame.draft().addSize("N_" + stem, steps.levels, "values of " + stem);
  });
  steps.name = frame.intsOf({.code = less(x.within(Binding::Sum), least - 1), .isInt = x.isInt},
                            stem + "_level", fmt::format("<lower=1, upper={}>", steps.size));
  return steps;
}

}  // namespace

CurvedTerm smoothTerm(const Node& call, const Target& target, Frame& frame) {
  if (std::ranges::count(call.arguments, "", &Node::keyword) > 1)
    throw Mistake(call.place, "a smooth takes one variable, as in s(x, k = 10, by = f)");
  const std::vector<const Node*> arguments = argumentsOf(call, {"x", "k", "by"});
  const std::string label = spell(*arguments[0]);
  const Quantity x = evaluate(*arguments[0], frame);
  const std::string vector = frame.vectorOf(x, label);
  const std::size_t size = countOf(arguments[1], 10, 3, 50);
  const std::string basis = frame.draft().once(fmt::format("basis {} {}", vector, size),
                                               [&] { return writeBasis(call, x, vector, size, frame); });
  if (arguments[2] != nullptr && !frame.isCategorical(*arguments[2]))
    throw Mistake(arguments[2]->place, "by needs categories, as in by = factor(f)");
  const Categories by = arguments[2] == nullptr ? Categories() : frame.categories({arguments[2], 1});
  const Moments moments = momentsOf(*x.values);
  const double centre = rounded(moments.mean, moments.sd, 6);
  std::vector<double> line = *x.values;
  for (double& value : line) value -= centre;

  const auto write = [=, &frame, stem = target.named("s_" + vector)](const ColumnScale& scale,
                                                                     double spread) {
    Draft& draft = frame.draft();
    const std::size_t count = std::max<std::size_t>(1, by.levels.size());
    const auto parameter = [&](std::string_view prefix, std::string comment, const Prior& prior) {
      return Parameter{draft.claim(std::string(prefix) + stem),
                       std::move(comment),
                       std::vector(count, prior),
                       by.name.empty() ? "real" : "vector",
                       by.size,
                       by.levels};
    };
    Parameter slope = parameter("b_", fmt::format("the straight part of s({})", label),
                                locationPrior(0, spread * scale.unit));
    slope.units.assign(count, slope.priors[0].arguments[1] / 5);
    const Parameter sd = parameter("sd_", fmt::format("the typical size of the curved part of s({})", label),
                                   scalePrior(spread));
    draft.add(slope);
    draft.add(sd);
    const std::string z = draft.claim("z_" + stem);
    draft.add(Part::Parameters,
              by.name.empty() ? fmt::format("vector[{}] {};", size - 2, z)
                              : fmt::format("matrix[{}, {}] {};", by.size, size - 2, z),
              "its standardised coefficients");
    draft.add(Part::Priors, fmt::format("{} ~ std_normal();", by.name.empty() ? z : "to_vector(" + z + ')'));
    if (by.name.empty())
      return fmt::format("{} * ({}) + {} * ({} * {})", slope.name, less(vector, centre), basis, sd.name, z);
    return fmt::format("{1}[{0}] .* ({2}) + rows_dot_product({3}, diag_pre_multiply({4}, {5})[{0}])", by.name,
                       slope.name, less(vector, centre), basis, sd.name, z);
  };
  return {columnOf(fmt::format("the straight part of s({})", label), call.place,
                   {.values = shared(std::move(line))}),
          write};
}

CurvedTerm monotonicTerm(const Node& argument, const Target& target, Frame& frame) {
  const Categories steps = stepsOf(argument, frame);
  const std::string label = fmt::format("mo({})", spell(argument));
  if (steps.levels.size() < 3 || steps.levels.size() > mostSteps + 1)
    throw Mistake(argument.place, fmt::format("mo() needs 3 to {} levels, but this has {}", mostSteps + 1,
                                              steps.levels.size()));
  const std::string stem =
      target.named("mo_" + (frame.isCategorical(argument) ? steps.name : spell(argument)));

  const auto write = [=, &frame](const ColumnScale& scale, double spread) {
    Draft& draft = frame.draft();
    std::vector<std::string> labels;
    for (std::size_t i = 1; i < steps.levels.size(); ++i)
      labels.push_back(steps.levels[i - 1] + " to " + steps.levels[i]);
    const Parameter slope{.name = draft.claim("b_" + stem),
                          .comment = "the average step of " + label,
                          .priors = {locationPrior(0, spread * scale.unit)},
                          .units = {spread * scale.unit / 5}};
    const Parameter shares{.name = draft.claim("shares_" + stem),
                           .comment = "each step's share of the whole",
                           .priors = {{.distribution = "dirichlet",
                                       .arguments = {1},
                                       .kind = Prior::Kind::Simplex,
                                       .lower = 0,
                                       .upper = 1,
                                       .dimension = labels.size()}},
                           .type = "simplex",
                           .size = draft.addSize("N_steps_" + stem, labels, "")};
    draft.add(slope);
    draft.add(shares);
    const std::string effects = draft.claim(stem);
    draft.add(Part::TransformedParameters,
              fmt::format("vector[{}] {} = {} * {} * cumulative_sum(append_row(0, {}));", steps.size, effects,
                          slope.name, shares.size, shares.name),
              "each level against the lowest");
    return fmt::format("{}[{}]", effects, steps.name);
  };
  return {columnOf(label, argument.place, {.values = steps.indices}), write};
}

}  // namespace credence::formula
