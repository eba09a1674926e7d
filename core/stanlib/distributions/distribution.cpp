#include "core/stanlib/distributions/distribution.h"

#include <fmt/core.h>

#include "core/base/small_vector.h"
#include "core/ir/arrange.h"
#include "core/ir/procedure.h"
#include "core/ops/failure.h"
#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

using simd::infinity;

SmallVector<Value> promoted(Values x) {
  SmallVector<Value> reals(x.size());
  std::ranges::transform(x, reals.data(), toReal);
  return reals;
}

/// The result with a value for each observation and lane, where it came out the same for several.
Value widened(Value result, Values x) {
  const auto container = std::ranges::find_if(x, [](const Value& argument) { return !argument.isScalar(); });
  if (result.isScalar() && container != x.end())
    result = rearrange(result, toReal(*container).kind(), container->shape(), [](std::size_t) { return 0; });
  return result.withLanes(lanesOf(x));
}

Support supportOf(const Distribution& distribution, Values x) {
  return distribution.support == nullptr ? Support() : distribution.support(x);
}

/// An infinite end needs no test while the program runs, since an infinite parameter is of no use anyway.
bool mayReach(const Value& variate, const Value& end) {
  return variate.isConstant() || isStaged(variate) ||
         !(isKnownWithin(end, infinity, infinity) || isKnownWithin(end, -infinity, -infinity));
}

/// Returns the number of observations.
std::size_t check(const Distribution& distribution, Values x, bool forDensity) {
  const std::size_t observations = observationCount(x);
  const Argument& variate = distribution.arguments[0];
  require(x[0], forDensity ? variate.domain : distribution.tailDomain, variate.name);
  checkParameters(distribution, x.subspan(1));
  if (distribution.checkVariate != nullptr) distribution.checkVariate(x, forDensity);
  return observations;
}

Value checkedLogTail(const Distribution& distribution, Values x, Side side) {
  if (check(distribution, x, false) == 0) return {Kind::Vector, {0}};
  return pointwiseLogTail(distribution, x, side);
}

Value summedLogDensity(const Distribution& distribution, const CallContext& context, Values x) {
  const std::size_t observations = check(distribution, x, true);
  Terms terms(context, observations);
  if (observations > 0 && context.varyingArguments != 0U) distribution.logDensity(terms, promoted(x).span());
  return terms.total();
}

/// Below this, seeding the lanes costs more than they save.
constexpr std::size_t shortestBatch = 16;

/// False if the distribution has no batch sampler.
bool drawBatch(const Distribution& distribution, simd::Random& random, Values parameters,
               std::span<Cell> draws) {
  const simd::BatchSampler sampler = distribution.batchSampler();
  if (sampler == nullptr) return false;
  SmallVector<simd::BatchParameter> runs(parameters.size());
  for (std::size_t k = 0; k < parameters.size(); ++k)
    runs[k] = {numbersOf(parameters[k].cells().data()), !parameters[k].isScalar()};
  simd::LaneRandom lanes(random);
  sampler(lanes, runs.span(), {numbersOf(draws.data()), draws.size()});
  if (distribution.isDiscrete() && std::ranges::any_of(draws, [](Cell draw) { return draw.is(infinity); }))
    throw Rejection("the Poisson rate must be less than 2^30");
  return true;
}

Value drawEach(const Distribution& distribution, simd::Random& random, Values parameters) {
  const std::size_t count = observationCount(parameters);
  checkForDrawing(distribution, parameters);
  Value draws(distribution.isDiscrete() ? Kind::Int : Kind::Real,
              std::ranges::all_of(parameters, &Value::isScalar) ? Shape() : Shape{count});
  const std::span<Cell> cells = draws.write();
  const bool isDrawn = count >= shortestBatch && drawBatch(distribution, random, parameters, cells);
  SmallVector<double> numbers(parameters.size());
  for (std::size_t i = 0; !isDrawn && i < count; ++i) {
    for (std::size_t k = 0; k < parameters.size(); ++k)
      numbers[k] = parameters[k].at(parameters[k].isScalar() ? 0 : i).number();
    cells[i] = Cell(distribution.draw(random, numbers.data()));
  }
  if (distribution.isDiscrete())
    require(draws, {-0x1p31, 0x1p31 - 1, "within the range of an int"}, "the draw");
  return draws;
}

std::string signatureOf(std::span<const Argument> arguments, std::string_view result) {
  std::string text = "(";
  for (const Argument& argument : arguments) {
    if (text.size() > 1) text += ", ";
    text += argument.isInteger ? "ints" : "reals";
  }
  return text.append(") => ").append(result);
}

/// The functions keep a reference to the distribution.
void addUnivariate(Library& library, const Distribution& distribution) {
  const auto inStan = [&](std::string_view form) {
    return std::ranges::count(distribution.notInStan, form) == 0;
  };
  const std::string signature = signatureOf(distribution.arguments, "real");
  if (inStan("density")) {
    addDensity(library, distribution.name, {signature},
               [&distribution](const CallContext& context, Values x) {
                 return summedLogDensity(distribution, context, x);
               });
  }
  for (const std::string_view form : {"cdf", "lcdf", "lccdf"}) {
    if (distribution.logTail == nullptr || !inStan(form)) continue;
    library.add(fmt::format("{}_{}", distribution.name, form), {signature}, [&distribution, form](Values x) {
      const Value total = sum(checkedLogTail(distribution, x, form == "lccdf" ? Side::Upper : Side::Lower));
      return form == "cdf" ? exp(total) : total;
    });
  }
  if (distribution.draw == nullptr || !inStan("rng")) return;
  addGenerator(library, distribution.name,
               {signatureOf(std::span(distribution.arguments).subspan(1),
                            distribution.isDiscrete() ? "ints" : "reals")},
               [&distribution](simd::Random& random, Values x) { return drawEach(distribution, random, x); });
}

}  // namespace

std::span<const Distribution> univariateDistributions() {
  static const std::vector<Distribution> distributions = [] {
    std::vector<Distribution> all;
    for (const auto family : {unboundedDistributions, positiveDistributions, boundedDistributions,
                              binomialDistributions, countDistributions})
      std::ranges::move(family(), std::back_inserter(all));
    std::ranges::sort(all, {}, &Distribution::name);
    return all;
  }();
  return distributions;
}

const Distribution* findDistribution(std::string_view name) {
  const auto all = univariateDistributions();
  const auto found = std::ranges::lower_bound(all, name, {}, &Distribution::name);
  return found != all.end() && found->name == name ? &*found : nullptr;
}

void checkParameters(const Distribution& distribution, Values parameters) {
  for (std::size_t i = 0; i < parameters.size(); ++i)
    require(parameters[i], distribution.arguments[i + 1].domain, distribution.arguments[i + 1].name);
  if (distribution.checkParameters != nullptr) distribution.checkParameters(parameters);
}

void checkForDrawing(const Distribution& distribution, Values parameters) {
  checkParameters(distribution, parameters);
  if (distribution.checkDraw != nullptr) distribution.checkDraw(parameters);
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const Argument& argument = distribution.arguments[k + 1];
    if (argument.domain.upper == infinity) require(parameters[k], finite, argument.name);
  }
}

Value pointwiseLogDensity(const Distribution& distribution, Values x) {
  Terms terms;
  distribution.logDensity(terms, promoted(x).span());
  return widened(terms.total(), x);
}

std::vector<Value> withVariate(const Value& variate, Values parameters) {
  std::vector<Value> all{variate};
  all.insert(all.end(), parameters.begin(), parameters.end());
  return all;
}

Value logDensityAnywhere(const Distribution& distribution, Values x) {
  const Support support = supportOf(distribution, promoted(x).span());
  Value possible = (support.lower <= x[0]) * (x[0] <= support.upper);
  if (distribution.isDiscrete()) possible = possible * equal(x[0], apply<"floor">(x[0]));
  return select(possible, pointwiseLogDensity(distribution, x), -infinity);
}

Value pointwiseLogTail(const Distribution& distribution, Values x, Side side) {
  SmallVector<Value> reals = promoted(x);
  Value& y = reals[0];
  if (distribution.isDiscrete() && x[0].kind() != Kind::Int) y = apply<"floor">(y);
  const auto [lower, upper] = supportOf(distribution, reals.span());
  const double none = side == Side::Lower ? -infinity : 0;
  const double all = side == Side::Lower ? 0 : -infinity;
  Value tail = distribution.logTail(reals.span(), side);
  if (mayReach(y, lower)) tail = where(distribution.isDiscrete() ? y < lower : y <= lower, none, tail);
  if (mayReach(y, upper)) tail = where(upper <= y, all, tail);
  return widened(tail, x);
}

Value logMassBetween(const Distribution& distribution, Values x, const Value& upper) {
  std::array<std::vector<Value>, 2> ends{{{x.begin(), x.end()}, {x.begin(), x.end()}}};
  ends[0][0] = upper;
  const Value toUpper = checkedLogTail(distribution, ends[0], Side::Lower);
  return logDiffExp(toUpper, checkedLogTail(distribution, ends[1], Side::Lower),
                    [&](std::size_t which, const Value& needed) {
                      std::vector<Value>& end = ends.at(which);
                      // The slow functions return at once from a NaN.
                      end[0] = select(needed, end[0], simd::notANumber);
                      return pointwiseLogTail(distribution, end, Side::Upper);
                    });
}

void addDistributions(Library& library) {
  for (const Distribution& distribution : univariateDistributions()) addUnivariate(library, distribution);
  for (const auto add : {addCategoricalDistributions, addOrdinalDistributions, addMultivariateDistributions,
                         addCovarianceDistributions, addRegressionDistributions, addStateSpaceDistributions,
                         addWienerDistributions})
    add(library);
}

}  // namespace credence::stanlib
