#include "core/interpret/open_ranges.h"

#include <algorithm>

#include "core/interpret/loop_analysis.h"
#include "core/ir/apply.h"
#include "core/ir/retracing.h"
#include "core/lang/walk.h"
#include "core/ops/algebra.h"
#include "core/stanlib/function.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Value;
using lang::Expression;

/// The op that combines what the function gives for each element alone. Null if there is none.
const ops::Op* combinerOf(const lang::Call& call, Kind kind) {
  static const std::map<std::string_view, std::string_view> combiners{{"sum", "add"},
                                                                      {"mean", "add"},
                                                                      {"dot_product", "add"},
                                                                      {"dot_self", "add"},
                                                                      {"squared_distance", "add"},
                                                                      {"prod", "multiply"},
                                                                      {"max", "max"},
                                                                      {"min", "min"},
                                                                      {"log_sum_exp", "log_sum_exp"}};
  const auto found = combiners.find(call.name);
  // The extremes of no ints are an error.
  const bool hasUnit = kind == Kind::Real || (kind == Kind::Int && call.name == "sum");
  return found != combiners.end() && hasUnit ? &ops::op(found->second) : nullptr;
}

bool isList(const Expression& expression) {
  return expression.type.arrayDims + ir::innerRank(expression.type.kind) == 1;
}

bool isSlice(const lang::Call& call) {
  return call.name == "head" || call.name == "tail" || call.name == "segment";
}

bool hasRange(const Expression& expression) {
  if (const auto* call = std::get_if<lang::Call>(&expression.node)) return isSlice(*call);
  const auto* indexed = std::get_if<lang::Indexed>(&expression.node);
  return indexed != nullptr && std::ranges::any_of(indexed->indices, &lang::Index::isRange);
}

/// What may not be evaluated twice.
bool hasEffect(const Expression& expression) {
  const auto* call = std::get_if<lang::Call>(&expression.node);
  return call != nullptr &&
         (call->builtin == nullptr || call->builtin->logJacobian || call->name.ends_with("_rng"));
}

/// For a call that gives a list.
bool isElementwise(const lang::Call& call) {
  const std::vector<ir::Type> scalars(call.arguments.size(), {.kind = Kind::Real});
  const std::optional<ir::Type> result = call.builtin->resultType(scalars);
  const bool keepsElements =
      call.name == "transpose" || call.name == "to_vector" || call.name == "to_row_vector";
  return (keepsElements || (result && result->isScalar())) &&
         std::ranges::all_of(call.arguments,
                             [](const Expression& one) { return one.type.isScalar() || isList(one); });
}

/// Turns lists into functions from a position, counted from 0, to a list of just the element there.
class Elements {
public:
  using Element = std::function<Value(const Value& position)>;

  explicit Elements(const ExpressionReader& reader) : reader_(reader) {}

  Element ofCall(const lang::Call& call, Kind kind) {
    std::vector<Element> arguments;
    for (const Expression& argument : call.arguments) arguments.push_back(of(argument));
    return [&body = call.builtin->bodies[arguments.size()], arguments, kind](const Value& position) {
      std::vector<Value> values;
      for (const Element& argument : arguments) values.push_back(argument(position));
      return body({}, values).as(kind);
    };
  }

  std::vector<Value> lengths;  ///< Of all the lists. One below zero is empty.
  std::vector<Value> counts;   ///< Those that may not be negative.

private:
  Element of(const Expression& expression) {
    const auto* call = std::get_if<lang::Call>(&expression.node);
    const auto* indexed = std::get_if<lang::Indexed>(&expression.node);
    if (!isList(expression)) return [value = reader_.evaluate(expression)](const Value&) { return value; };
    if (call != nullptr && isElementwise(*call)) return ofCall(*call, expression.type.kind);
    if (call != nullptr && isSlice(*call)) return ofSlice(*call);
    if (indexed != nullptr && hasRange(expression)) return ofRange(*indexed);
    const Value list = reader_.evaluate(expression);
    return ofPart(list, 1.0, static_cast<double>(list.size()));
  }

  Element ofSlice(const lang::Call& call) {
    const Value list = reader_.evaluate(call.arguments[0]);
    const Value count = counts.emplace_back(ir::toReal(reader_.evaluate(call.arguments.back())));
    if (call.name == "segment") return ofPart(list, reader_.evaluate(call.arguments[1]), count);
    return ofPart(list, call.name == "head" ? 1.0 : static_cast<double>(list.size() + 1) - count, count);
  }

  Element ofPart(const Value& list, const Value& first, const Value& length) {
    lengths.push_back(length);
    return [=](const Value& position) { return ir::index(list, {ir::Subscript::run(first + position, 1)}); };
  }

  Element ofRange(const lang::Indexed& indexed) {
    const Value root = reader_.evaluate(rootOf(*indexed.base));
    const ir::Selection outer = reader_.selectionOf(*indexed.base, root);
    std::vector<ir::Subscript> subscripts;
    std::size_t open = 0;
    for (const lang::Index& index : indexed.indices) {
      const Value first = index.first ? reader_.evaluate(*index.first) : Value::integer(1);
      if (index.isRange) {
        open = subscripts.size();
        const Value last =
            index.last ? reader_.evaluate(*index.last) : static_cast<double>(outer.shape[open]);
        lengths.push_back(ir::toReal(last) - first + 1.0);
      }
      subscripts.push_back(index.isRange ? ir::Subscript::run(first, 1) : ir::Subscript::at(first));
    }
    return [=](const Value& position) {
      std::vector<ir::Subscript> moved = subscripts;
      moved[open].indices = moved[open].indices + position;
      return ir::read(root, ir::select(outer, moved));
    };
  }

  const ExpressionReader& reader_;
};

}  // namespace

std::optional<Value> reduceOpenRanges(ir::Procedure& procedure, const lang::Call& call, Kind kind,
                                      const ExpressionReader& reader) {
  const auto holds = [&](const lang::ExpressionTest& test) {
    return std::ranges::any_of(call.arguments,
                               [&](const Expression& one) { return findWithin(one, test) != nullptr; });
  };
  const ops::Op* combine = combinerOf(call, kind);
  if (combine == nullptr || !std::ranges::all_of(call.arguments, isList) || !holds(hasRange) ||
      holds(hasEffect))
    return std::nullopt;
  Elements elements(reader);
  const Elements::Element term = elements.ofCall(call, kind);
  const auto isKnown = [&](const Value& length) {
    return procedure.distance(ir::Cell(0.0), length.at(0)).has_value();
  };
  if (std::ranges::all_of(elements.lengths, isKnown)) return std::nullopt;

  const Value length = ir::apply<"max">(elements.lengths[0], 0.0);
  for (const Value& count : elements.counts) procedure.insist(count, ir::nonNegative);
  for (const Value& other : std::span(elements.lengths).subspan(1))
    procedure.insist(ir::apply<"max">(other, 0.0) - length, {0, 0, ""});
  if (call.name == "mean") procedure.insist(length, ir::positive);
  const Value unit = Value(ops::monoidOf(*combine).unit).as(kind);
  const ir::Procedure::ArrayId total = procedure.addArray(ir::Procedure::Array::Role::Local, unit);
  procedure.store(total, unit);
  const ir::Procedure::ScopeId scope = procedure.newScope();
  try {
    procedure.count(scope, 0.0, [&](const Value& position) {
      procedure.leaveIf(length <= position, scope);
      const Value before = procedure.reload(total);
      procedure.store(total, ir::applyElementwise(*combine, std::array{before, term(position)}));
      return Value(0.0);
    });
  } catch (const Error&) {
    // Such as an index on data that is out of range, which is no fault if the range is empty.
    throw ir::NeedsPoint();
  }
  return call.name == "mean" ? procedure.reload(total) / length : procedure.reload(total);
}

}  // namespace credence::interpret
