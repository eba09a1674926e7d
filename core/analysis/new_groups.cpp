#include "core/analysis/new_groups.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "core/analysis/parameter_draws.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/lang/ast.h"
#include "core/model/terms/new_effects.h"
#include "core/run/binding/columns.h"

namespace credence::analysis {
namespace {

using Texts = std::vector<std::string>;

/// A position further past the last group is left to be reported as a mistake.
constexpr double mostNewPositions = 100'000;

std::size_t sizeOf(const run::Inputs& inputs, const std::string& key) {
  return static_cast<std::size_t>(inputs.data.at(key).values.at(0));
}

/// With numbers for the positions that have none.
Texts labelsOf(const run::Inputs& inputs, const std::string& key) {
  Texts labels = inputs.labels.contains(key) ? inputs.labels.at(key) : Texts();
  while (labels.size() < sizeOf(inputs, key)) labels.push_back(std::to_string(labels.size() + 1));
  return labels;
}

/// All parameters of the wider model: the fit's own in their new places, and the others drawn.
class Widened final : public trace::DrawSource {
public:
  Widened(const Fit& fit, model::NewEffects effects, std::vector<std::size_t> places, std::size_t size)
      : own_(fit.parameters()),
        effects_(std::move(effects)),
        places_(std::move(places)),
        size_(size),
        seed_(fit.settings().seed) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    const std::vector<double> own = readRows(own_, {{{chain, draws.first, draws.count}}});
    std::vector<double> rows(draws.count * size_);
    std::vector<simd::Random> streams;
    for (std::size_t draw = 0; draw < draws.count; ++draw) {
      // Replicates and generated quantities have shorter places.
      streams.push_back(streamOf(seed_, {SIZE_MAX, 0, chain, draws.first + draw}));
      for (std::size_t i = 0; i < places_.size(); ++i)
        rows[draw * size_ + places_[i]] = own[draw * places_.size() + i];
    }
    effects_.draw(streams, rows);
    for (std::size_t draw = 0; draw < draws.count && elements.count > 0; ++draw)
      std::copy_n(&rows[draw * size_ + elements.first], elements.count, &out[draw * elements.count]);
  }

private:
  trace::Variable own_;
  model::NewEffects effects_;
  std::vector<std::size_t> places_;
  std::size_t size_;
  std::uint64_t seed_;
};

/// Where each element of the parameters of `own` lies among those of `wider`, which has the same indices.
std::vector<std::size_t> placesIn(const model::Model& own, const model::Model& wider) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < own.outputs().size() && own.outputs()[i].role == model::Output::Role::Parameter;
       ++i) {
    const model::Output& before = own.outputs()[i];
    const model::Output& after = wider.outputs()[i];
    if (!std::ranges::equal(before.shape, after.shape, std::less_equal()))
      throw Error(fmt::format("with more groups, {} has fewer elements", before.name));
    for (std::size_t element = 0; element < before.size; ++element) {
      std::size_t place = after.offset;
      for (std::size_t axis = before.shape.size(), rest = element, stride = 1; axis-- > 0;) {
        place += rest % before.shape[axis] * stride;
        rest /= before.shape[axis];
        stride *= after.shape[axis];
      }
      places.push_back(place);
    }
  }
  return places;
}

/// Whether effects count only times another parameter: one that silences them at 0, or that undoes their
/// doubling as a precision or a log scale. `prior` is their own, which is passed over.
bool hasLearntScale(const Fit& fit, const model::Output& effects, lang::Span prior) {
  using Vector = std::vector<double>;
  const model::Formula formula = fit.terms().totals();
  const Vector draw = readRows(fit.parameters(), {{{0, 0, 1}}});
  const auto totals = [&](double times, const model::Output& other, double factor, double shift) {
    Vector values = draw;
    for (double& value : std::span(values).subspan(effects.offset, effects.size)) value *= times;
    for (double& value : std::span(values).subspan(other.offset, other.size)) value = value * factor + shift;
    Vector results(formula.size());
    formula.evaluate(1, values, results);
    return results;
  };
  const auto isSame = [](double a, double b) { return std::abs(a - b) <= 1e-11 * (1 + std::abs(b)); };
  const auto lineOf = [&fit](lang::Span span) {
    return lang::positionOf(fit.inputs().program->source, span.begin).line;
  };
  const Vector before = totals(1, effects, 1, 0);
  const Vector doubled = totals(2, effects, 1, 0);
  std::vector<std::size_t> reached;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!isSame(doubled[i], before[i]) && (i == 0 || lineOf(fit.terms().priors()[i - 1]) != lineOf(prior)))
      reached.push_back(i);
  }
  const auto agree = [&](const Vector& a, const Vector& b) {
    return std::ranges::all_of(reached, [&](std::size_t i) { return isSame(a[i], b[i]); });
  };
  return std::ranges::any_of(fit.model().outputs(), [&](const model::Output& scale) {
    if (scale.role != model::Output::Role::Parameter || scale.isInteger || &scale == &effects) return false;
    return agree(totals(2, scale, 0, 0), totals(1, scale, 0, 0)) || agree(totals(2, scale, 4, 0), before) ||
           agree(totals(2, scale, 1, -std::numbers::ln2), before);
  });
}

/// Why the wider model is not the fit's own times the density of the new effects, or nothing if it is.
std::string_view findChange(const Fit& fit, const model::Terms& wider, const model::NewEffects& effects,
                            const trace::Variable& parameters) {
  const std::array formulas{fit.terms().totals(), wider.totals()};
  const auto totals = [&](std::size_t which, std::span<const double> values) {
    std::vector<double> results(formulas.at(which).size());
    formulas.at(which).evaluate(1, values, results);
    return std::pair(results[0], std::reduce(results.begin() + 1, results.end()));
  };
  const auto agree = [](double a, double b, double size) {
    return a == b || std::abs(a - b) <= 1e-9 * (1 + std::abs(size));
  };
  // A program may or may not divide by the mass within the bounds. Either leaves the same conditional.
  std::array<std::optional<double>, 2> firstGaps;
  std::array isConstant{true, true};
  const std::size_t length = fit.trace().posterior().lengths[0];
  for (const std::size_t draw : {std::size_t{0}, length / 3, 2 * length / 3, length - 1}) {
    const std::array slice{trace::DrawSlice{0, draw, 1}};
    const std::vector<double> row = readRows(parameters, slice);
    const auto [likelihood, prior] = totals(0, readRows(fit.parameters(), slice));
    const auto [widerLikelihood, widerPrior] = totals(1, row);
    if (!agree(widerLikelihood, likelihood, likelihood)) return "they would change those of the run's groups";
    const auto [uncut, logMass] = effects.logDensity(row);
    for (std::size_t i = 0; i < 2; ++i) {
      const double gap = widerPrior - prior - uncut + (i == 0 ? 0 : logMass);
      if (!firstGaps.at(i)) firstGaps.at(i) = gap;
      isConstant.at(i) = isConstant.at(i) && agree(gap, *firstGaps.at(i), std::abs(prior) + std::abs(uncut));
    }
  }
  return isConstant[0] || isConstant[1] ? "" : "this density is not all that more groups add to the prior";
}

/// `the run has not seen subject = 400, 401`.
std::string describeNewGroups(const run::Inputs& own, const run::Inputs& wider) {
  Texts parts;
  for (const run::DataVariable& variable : run::describeDataBlock(*own.program)) {
    for (const run::DeclaredAxis& axis :
         std::span(variable.indexes).first(variable.indexes.empty() ? 0 : 1)) {
      if (!own.data.contains(axis.key) || sizeOf(wider, axis.key) <= sizeOf(own, axis.key)) continue;
      const Texts labels = labelsOf(wider, axis.key);
      const std::span added = std::span(labels).subspan(sizeOf(own, axis.key));
      parts.push_back(
          fmt::format("{} = {}", variable.name, printable(fmt::to_string(fmt::join(added, ", ")), 80)));
    }
  }
  return fmt::format("{} {}", unseenGroups, fmt::join(parts, "; "));
}

}  // namespace

bool addGroups(run::Inputs& inputs, const std::string& key, const run::BoundData& seen, bool areLabels) {
  if (!seen.labels.contains(key)) return false;
  const std::size_t size = sizeOf(inputs, key);
  const bool hasLabels = inputs.labels.contains(key);
  double largest = 0;
  for (const std::string& label : seen.labels.at(key)) {
    const std::optional<double> number = parseDouble(label);
    largest = std::max(largest, number.value_or(0));
    // Where the run has numbers, 3.0 is its group 3, and 0 a mistake.
    if (!hasLabels && number && !(*number >= 1 && isExactInteger(*number) && formatExact(*number) == label))
      areLabels = false;
  }
  if (areLabels) {
    run::Levels levels(labelsOf(inputs, key), false);
    for (const std::string& label : seen.labels.at(key)) levels.indexOf(label);
    if (levels.labels().size() <= size) return false;
    inputs.labels[key] = levels.labels();
    largest = static_cast<double>(levels.labels().size());
  } else if (const double added = largest - static_cast<double>(size);
             hasLabels || !isExactInteger(largest) || added < 1 || added > mostNewPositions) {
    return false;
  }
  inputs.data.at(key).values = {largest};
  return true;
}

void addValuesOfGroups(run::Inputs& inputs, const run::DataVariable& variable, const run::BoundData& seen) {
  const std::string& key = variable.axes[0].key;
  const Texts labels = labelsOf(inputs, key);
  run::Levels given(seen.labels.at(key));
  array::DataArray& array = inputs.data.at(variable.name);
  const auto source = seen.data.find(variable.name);
  const std::string inner = variable.indexes.empty() ? "" : variable.indexes[0].key;
  run::Levels nested(seen.labels.contains(inner) && inputs.data.contains(inner) ? labelsOf(inputs, inner)
                                                                                : Texts());
  for (const std::string& label : std::span(labels).subspan(array.shape[0])) {
    const std::size_t row = given.indexOf(label);
    if (row == 0 || source == seen.data.end() || source->second.shape.empty() ||
        source->second.shape[0] != given.labels().size()) {
      throw Error(fmt::format("the new data must give {} for the new group {}{}", variable.name,
                              printable(label),
                              source == seen.data.end() ? "" : ": " + source->second.problem));
    }
    const std::size_t width = source->second.values.size() / given.labels().size();
    for (const double value : std::span(source->second.values).subspan((row - 1) * width, width)) {
      array.values.push_back(nested.labels().empty() ? value
                                                     : nested.indexOf(seen.labels.at(inner).at(
                                                           static_cast<std::size_t>(value) - 1)));
    }
  }
  array.shape[0] = labels.size();
}

trace::Trace withNewGroups(const Fit& fit, const run::Inputs& wider, const WorkOptions& work) {
  const std::string groups = describeNewGroups(fit.inputs(), wider);
  const model::Model model(wider.program, wider.data, {.seed = fit.settings().seed, .stop = work.stop});
  const model::Terms terms(model, fit.settings().observed);
  std::vector<std::size_t> places = placesIn(fit.model(), model);
  std::vector<bool> isNew(terms.parameterCount(), true);
  for (const std::size_t place : places) isNew[place] = false;
  const model::NewEffects effects(terms, isNew);
  if (effects.statements().empty()) throw Error(groups + ", and has no effects to draw for them");

  const trace::Variable widened{
      .dimensions = {{.size = isNew.size()}},
      .source = std::make_shared<Widened>(fit, effects, std::move(places), isNew.size())};
  const auto refuse = [&](lang::Span span, std::string_view why) {
    throw lang::ProgramError(
        wider.program->source,
        {.span = span, .message = fmt::format("{}, and new effects cannot be drawn: {}", groups, why)});
  };
  for (const auto& [output, span] : effects.fixedPriors()) {
    if (!hasLearntScale(fit, fit.model().outputs()[output], span))
      refuse(span, "their prior is fixed, so the run's groups say nothing of them");
  }
  if (const std::string_view change = findChange(fit, terms, effects, widened); !change.empty())
    refuse(effects.statements().front(), change);
  std::set<int> lines;
  for (const lang::Span span : effects.statements())
    lines.insert(lang::positionOf(wider.program->source, span.begin).line);
  trace::Trace result =
      parameterTrace(model, fit.trace(), keptIfSmall(widened, fit.trace().posterior().lengths));
  result.warnings = {fmt::format("{}; new effects are drawn from the prior on line{} {}", groups,
                                 lines.size() == 1 ? "" : "s", fmt::join(lines, ", "))};
  return result;
}

}  // namespace credence::analysis
