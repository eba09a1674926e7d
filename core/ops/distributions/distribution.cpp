#include "core/ops/distributions/distribution.h"

#include <fmt/core.h>

#include <bitset>

#include "core/ops/arrange.h"
#include "core/ops/failure.h"
#include "core/ops/small_vector.h"

namespace credence::ops {
namespace {

void checkParameters(const Distribution& distribution, Values parameters) {
  for (std::size_t i = 0; i < parameters.size(); ++i)
    require(parameters[i], distribution.arguments[i + 1].domain, distribution.arguments[i + 1].name);
  if (distribution.checkParameters != nullptr) distribution.checkParameters(parameters);
}

std::string signatureOf(std::span<const Argument> arguments, std::string_view result) {
  std::string text = "(";
  for (const Argument& argument : arguments) {
    if (text.size() > 1) text += ", ";
    text += argument.isInteger ? "ints" : "reals";
  }
  return text.append(") => ").append(result);
}

/// Sums `addTerms` over the observations, after the checks that a density and a cdf share.
template <class AddTerms>
Value sumOverObservations(const Distribution& distribution, const CallContext& context, Values arguments,
                          const Domain& variateDomain, AddTerms addTerms) {
  const std::size_t observations = observationCount(arguments);
  require(arguments[0], variateDomain, distribution.arguments[0].name);
  checkParameters(distribution, arguments.subspan(1));
  Terms terms(context, observations);
  if (observations == 0 || context.varyingArguments == 0U) return terms.total();
  SmallVector<Value> reals(arguments.size());
  std::ranges::transform(arguments, reals.data(), toReal);
  addTerms(terms, reals.span());
  return terms.total();
}

Value drawEach(const Distribution& distribution, simd::Random& random, Values parameters) {
  const std::size_t count = observationCount(parameters);
  checkParameters(distribution, parameters);
  const bool isInteger = distribution.arguments[0].isInteger;
  Value draws(isInteger ? Kind::Int : Kind::Real,
              std::ranges::all_of(parameters, &Value::isScalar) ? Shape() : Shape{count});
  const std::span<Cell> cells = draws.write();
  SmallVector<double> numbers(parameters.size());
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < parameters.size(); ++k)
      numbers[k] = parameters[k].at(parameters[k].isScalar() ? 0 : i).number();
    cells[i] = Cell(distribution.draw(random, numbers.data()));
  }
  if (isInteger) require(draws, {-0x1p31, 0x1p31 - 1, "within the range of an int"}, "the draw");
  return draws;
}

void addCdfs(Library& library, const Distribution& distribution, std::string_view signature) {
  const auto add = [&](std::string_view suffix, Value (*logTail)(Values), bool exponentiate) {
    library.add(fmt::format("{}_{}", distribution.name, suffix), {signature}, [=](Values x) {
      const Value total = sumOverObservations(distribution, {}, x, anyNumber,
                                              [&](Terms& terms, Values reals) { terms.add(logTail(reals)); });
      return exponentiate ? exp(total) : total;
    });
  };
  add("cdf", distribution.logCdf, true);
  add("lcdf", distribution.logCdf, false);
  add("lccdf", distribution.logCcdf, false);
}

}  // namespace

bool Terms::needs(std::initializer_list<unsigned> positions) const {
  if (!varying_) return true;
  const std::bitset<32> varying(*varying_);
  return std::ranges::any_of(positions, [&](unsigned position) { return varying[position]; });
}

void Terms::add(const Value& term) {
  addOnce(term.isScalar() ? term * static_cast<double>(observations_) : sum(toReal(term)));
}

void Terms::addOnce(const Value& term) {
  Value& total = term.lanes() == 1 ? shared_ : byLane_;
  total = total.lanes() == 1 && total.at(0).is(0) ? toReal(term) : total + term;
}

void addDistribution(Library& library, const Distribution& distribution) {
  const std::string signature = signatureOf(distribution.arguments, "real");
  addDensity(library, distribution.name, {signature}, [=](const CallContext& context, Values x) {
    return sumOverObservations(distribution, context, x, distribution.arguments[0].domain,
                               distribution.logDensity);
  });
  if (distribution.logCdf != nullptr) addCdfs(library, distribution, signature);
  if (distribution.draw == nullptr) return;
  addGenerator(library, distribution.name,
               {signatureOf(std::span(distribution.arguments).subspan(1),
                            distribution.arguments[0].isInteger ? "ints" : "reals")},
               [=](simd::Random& random, Values x) { return drawEach(distribution, random, x); });
}

void addDensity(Library& library, std::string_view name, Library::Signatures signatures,
                const Function::Body& body) {
  const std::string_view first = *signatures.begin();
  const char letter = first.starts_with("(int") || first.starts_with("(array[] int") ? 'm' : 'd';
  library.addWithContext(fmt::format("{}_lp{}f", name, letter), signatures, body);
  library.addWithContext(fmt::format("{}_lup{}f", name, letter), signatures, body);
}

void addGenerator(Library& library, std::string_view name, Library::Signatures signatures,
                  const std::function<Value(simd::Random&, Values)>& body) {
  library.addWithContext(fmt::format("{}_rng", name), signatures,
                         [body](const CallContext& context, Values x) {
                           // Only a vectorised loop withholds the stream: its rows must draw in their own
                           // order.
                           if (context.random == nullptr) throw NeedsUnrolling("it draws random numbers");
                           return body(*context.random, x);
                         });
}

std::size_t observationCount(Values arguments) {
  std::optional<std::size_t> count;
  for (const Value& argument : arguments) {
    if (argument.isScalar()) continue;
    if (count && *count != argument.size())
      throw Misuse(
          fmt::format("the arguments have sizes {} and {}, but must have the same", *count, argument.size()));
    count = argument.size();
  }
  return count.value_or(1);
}

std::size_t vectorCount(Values arguments) {
  std::optional<std::size_t> count;
  for (const Value& argument : arguments) {
    if (argument.arrayDims() == 0) continue;
    if (count && *count != argument.shape()[0])
      throw Misuse(fmt::format("the arrays have sizes {} and {}, but must have the same", *count,
                               argument.shape()[0]));
    count = argument.shape()[0];
  }
  return count.value_or(1);
}

Value vectorAt(const Value& vectors, std::size_t i) {
  if (vectors.arrayDims() == 0) return vectors.as(Kind::Vector);
  return part(vectors, i * vectors.shape()[1], Kind::Vector, {vectors.shape()[1]});
}

}  // namespace credence::ops
