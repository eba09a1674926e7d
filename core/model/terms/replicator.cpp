// Works out from an observed variable's terms how to draw it.

#include <fmt/core.h>

#include <cmath>

#include "core/ir/reduce.h"
#include "core/model/terms/replicator_state.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::model {
namespace {

using interpret::DensityCall;
using ir::Cell;
using ir::Value;

/// The program is traced once for each value of a mass function of its own.
constexpr double mostValues = 100;

/// How much of an observed variable's value a program decides by.
enum class Decision : std::uint8_t { None, AtEnds, Other };

/// Whether the condition only tells zero from other values, or for a real number also one.
bool tellsEnds(const lang::Expression& condition, bool isInteger,
               const std::function<bool(const lang::Expression&)>& isTheVariable) {
  const auto* call = std::get_if<lang::Call>(&condition.node);
  if (call == nullptr || call->arguments.size() != 2) return isTheVariable(condition);
  const auto* literal = std::get_if<lang::NumberLiteral>(&call->arguments[1].node);
  if (literal == nullptr || !isTheVariable(call->arguments[0])) return false;
  const bool isEquality = call->name == "logical_eq" || call->name == "logical_neq";
  if (literal->value == 0) return isEquality || (isInteger && call->name == "logical_gt");
  return literal->value == 1 && isEquality && !isInteger;
}

Decision decisionBy(const lang::DataFlow& flow, const interpret::TermLog& log, lang::Slot slot,
                    bool isInteger) {
  const auto isTheVariable = [&](const lang::Expression& expression) {
    if (interpret::rootVariable(expression) == nullptr) return false;
    const lang::DataFlow::Slots slots = flow.of(interpret::rootOf(expression));
    return slots.contains(slot) && std::ranges::none_of(log.data, [&](const interpret::DataVariable& data) {
             const lang::Slot other = data.declaration->slot;
             return other != slot && slots.contains(other) && flow.of(other).contains(slot);
           });
  };
  Decision most = Decision::None;
  for (const lang::Expression* condition : flow.conditions()) {
    if (!dependsOnObserved(flow, log, flow.of(*condition), slot)) continue;
    most =
        std::max(most, tellsEnds(*condition, isInteger, isTheVariable) ? Decision::AtEnds : Decision::Other);
  }
  return most;
}

}  // namespace

void Replicator::State::refuse(std::string_view why, std::optional<lang::Span> span) const {
  throw lang::ProgramError(
      source.prepared.program->source,
      {.span = span.value_or(observed.statements.front()),
       .message = fmt::format("{} cannot be drawn from this term: {}. Write {}_rep in generated "
                              "quantities",
                              observed.name, why, observed.name)});
}

std::unique_ptr<TracedTerms> Replicator::State::traceWith(std::optional<double> value,
                                                          bool evaluatesData) const {
  interpret::Frame data = source.prepared.data;
  Value& variable = data.values[declaration.slot];
  if (value) variable = Value::filled(variable.kind(), variable.shape(), *value);
  std::vector<std::string> names;
  for (const Observed& each : source.observed) names.push_back(each.name);
  return std::make_unique<TracedTerms>(source.prepared, std::move(data), source.flow, names, evaluatesData);
}

std::span<const Term> Replicator::State::termsIn(const TracedTerms& other, std::size_t observation) const {
  for (const PlacedTerms::Variable& variable : other.placed.variables) {
    if (other.log.data[variable.data].declaration != &declaration || variable.rowSize != observed.rowSize)
      continue;
    const auto row = std::ranges::lower_bound(variable.rows, observed.rows[observation]);
    if (row != variable.rows.end() && *row == observed.rows[observation])
      return other.placed.termsOf(variable.firstObservation +
                                  static_cast<std::size_t>(row - variable.rows.begin()));
  }
  return {};
}

const Replicator::State::Family& Replicator::State::familyOf(const DensityCall& call) {
  if (const auto known = families.find(&call); known != families.end()) return known->second;
  const lang::Span span = call.call->nameSpan;
  if (std::ranges::any_of(call.sources->cells(), [](Cell cell) { return cell.number() < 0; }))
    refuse("the variate is a function of it", span);
  if (call.arguments[0].size() != observed.rowSize)
    refuse("the density is of only a part of an observation", span);
  for (const lang::Expression& argument : std::span(call.call->arguments).subspan(1)) {
    if (dependsOnObserved(source.flow, traced->log, source.flow.of(argument), declaration.slot))
      refuse("the distribution depends on its observed values", argument.span);
  }
  Family family{call.family};
  family.parameters = call.arguments;
  stanlib::expandRegression(family.name, family.parameters);
  // Stan has no generator on this scale.
  if (family.name == "binomial_logit") {
    family.name = "binomial";
    family.parameters[2] = ir::apply<"inv_logit">(family.parameters[2]);
  }
  family.generator = stanlib::findFunction(family.name + "_rng");
  family.univariate = stanlib::findDistribution(family.name);
  family.isNormalised = call.lower || call.upper;
  // Counts in categories keep their total.
  const Value& variate = call.arguments[0];
  if (variate.kind() == ir::Kind::Int && !variate.isScalar()) family.parameters.push_back(ir::sum(variate));
  family.parameters.erase(family.parameters.begin());
  std::vector<ir::Type> types;
  for (const Value& parameter : family.parameters)
    types.push_back({parameter.kind(), static_cast<int>(parameter.arrayDims())});
  const auto result = family.generator != nullptr ? family.generator->resultType(types) : std::nullopt;
  if (!result || result->isScalar() != variate.isScalar())
    refuse(fmt::format("{} has no generator for it", family.name), span);
  hasMean = hasMean && stanlib::meanOfFamily(family.name, family.parameters);
  if (const stanlib::Distribution* univariate = family.univariate; univariate != nullptr) {
    const std::vector<Value> example(univariate->example.begin(), univariate->example.end());
    family.hasPartialMean = stanlib::partialMean(*univariate, example, 0.0, 1.0).has_value();
  }
  return families[&call] = std::move(family);
}

/// False if some observation is no mixture of the library's distributions.
bool Replicator::State::readComponents() {
  const Reaches reaches(traced->recorder.graph(), traced->log, traced->placed.isObserved);
  std::vector<Component> all;
  for (std::size_t i = 0; i < observed.rows.size(); ++i) {
    std::vector<Component> own = componentsOf(*traced, reaches, termsIn(*traced, i));
    if (own.empty()) return false;
    censored[i] = own[0].call->form != DensityCall::Form::Density;
    std::ranges::move(own, std::back_inserter(all));
    starts.push_back(all.size());
  }
  std::vector<std::span<const Term>> weights;
  for (const Component& component : all) weights.emplace_back(component.logWeight);
  const std::vector<Cell> logWeights = traced->sums(weights);
  for (const auto& [call, row, logWeight, lower, upper] : all) {
    Drawn drawn{&familyOf(*call), call->call, row, logWeights[components.size()], lower, upper};
    if (call->upper) drawn.upper = call->upper->at(0, row);
    if (call->lower) drawn.lower = call->lower->at(0, row);
    if (call->lower && observed.isInteger) drawn.lower = Cell::ofAny(drawn.lower.number() - 1);
    const bool isCut = !drawn.lower.is(-simd::infinity) || !drawn.upper.is(simd::infinity);
    if (isCut && (drawn.family->univariate == nullptr || drawn.family->univariate->logTail == nullptr))
      refuse("its truncation has no cdf", call->call->nameSpan);
    const bool cutsOnlyZero = observed.isInteger && drawn.lower.is(0) && drawn.upper.is(simd::infinity);
    hasMean = hasMean && (!isCut || cutsOnlyZero || drawn.family->hasPartialMean);
    components.push_back(drawn);
  }
  return true;
}

void Replicator::State::addAtom(double value) {
  Atom atom{value, nullptr, {}};
  try {
    atom.traced = traceWith(value, observed.isInteger);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return;  // The program does not allow that value.
  }
  const ir::Graph& graph = atom.traced->recorder.graph();
  const Reaches reaches(graph, atom.traced->log, atom.traced->placed.isObserved);
  std::vector<std::vector<Term>> groups;
  bool isPossible = false;
  for (std::size_t i = 0; i < observed.rows.size(); ++i) {
    std::vector<Term>& own = groups.emplace_back(unweighted(graph, termsIn(*atom.traced, i)));
    // A density of a real number gives no one value any mass.
    const auto isDensity = [&](const Term& term) {
      return reaches.of(term.piece.cell).hasLibraryObservation;
    };
    if (own.empty() || (!observed.isInteger && std::ranges::any_of(own, isDensity))) {
      own = {{{Cell(-simd::infinity)}}};
    } else {
      isPossible = true;
    }
  }
  atom.logMasses = atom.traced->sums(std::vector<std::span<const Term>>(groups.begin(), groups.end()));
  if (isPossible) atoms.push_back(std::move(atom));
}

Replicator::State::State(Terms whole, std::size_t position, std::span<const double> examples)
    : terms(std::move(whole)),
      source(*terms.state_),
      observed(source.observed.at(position)),
      declaration(*source.traced.log.data[source.traced.placed.variables[position].data].declaration),
      censored(observed.rows.size()) {
  // A program that decides by the value is read at one that it has no special case for.
  const Decision decision = decisionBy(source.flow, source.traced.log, declaration.slot, observed.isInteger);
  const bool decides = decision != Decision::None;
  if (decides && (observed.rowSize != 1 || (decision == Decision::Other && !observed.isInteger)))
    refuse("the program decides by its value");
  const double ordinary = observed.isInteger ? 1 : 0.5;
  traced = traceWith(decides ? std::optional(ordinary) : std::nullopt, false);
  if (decision != Decision::Other && readComponents()) {
    if (decides) addAtom(0);
    if (decides && !observed.isInteger) addAtom(1);
    const auto isOther = [](const auto& entry) { return entry.second.univariate == nullptr; };
    if (!atoms.empty() && std::ranges::any_of(families, isOther)) refuse("the program decides by its value");
    return;
  }
  if (!observed.isInteger || observed.rowSize != 1) refuse("it is no mixture of Stan's own distributions");

  starts.assign(observed.rows.size() + 1, 0);
  interpret::Interpreter interpreter(*source.prepared.program, source.prepared.data,
                                     source.prepared.settings());
  const stanlib::Bounds bounds = interpreter.constraintOf(declaration).bounds();
  auto [least, most] = std::ranges::minmax(examples.empty() ? std::span(observed.values) : examples);
  if (bounds.lower && bounds.lower->isScalar()) least = bounds.lower->at(0).number();
  if (bounds.upper && bounds.upper->isScalar()) most = bounds.upper->at(0).number();
  if (most - least >= mostValues)
    refuse("it is no mixture of Stan's own distributions, and has too many values to list");
  for (auto value = std::llround(least); value <= std::llround(most); ++value)
    addAtom(static_cast<double>(value));
  if (atoms.empty()) refuse("it is no mixture of Stan's own distributions");
}

Replicator::Replicator(const Terms& terms, std::size_t variable, std::span<const double> examples)
    : state_(std::make_shared<State>(terms, variable, examples)) {}

bool Replicator::hasMean() const {
  return state_->hasMean;
}

const std::vector<bool>& Replicator::censored() const {
  return state_->censored;
}

}  // namespace credence::model
