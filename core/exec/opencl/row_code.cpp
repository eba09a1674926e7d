#include "core/exec/opencl/row_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"

namespace credence::exec::opencl {
namespace {

using ops::Operation;

constexpr const char* selection = "{} ? {} : {}";

auto writerOf(const ops::Op& op) {
  return op.elementwise().write != nullptr ? op.elementwise().write : op.elementwise().writeLong;
}

std::string literal(double value) {
  if (std::isnan(value)) return "(double)NAN";
  const std::string size = std::isinf(value) ? "(double)INFINITY" : fmt::format("{:a}", std::abs(value));
  return std::signbit(value) ? "(-" + size + ')' : size;
}

}  // namespace

bool isPrintable(const ops::Op& op) {
  if (writerOf(op) == nullptr) return false;
  RowCode code;
  const int arity = op.definition().arity;
  std::vector<RowCode::Id> arguments(arity == ops::finitary ? 2 : arity);
  for (std::size_t k = 0; k < arguments.size(); ++k) arguments[k] = code.read(std::to_string(k));
  return std::ranges::none_of(code.apply(op, arguments),
                              [&](RowCode::Id id) { return code.doubtOf(id) == RowCode::always; });
}

RowCode::RowCode() : outer_(std::exchange(current(), this)) {
  add({.form = "false", .isLiteral = true, .isCondition = true});
  add({.form = "true", .isLiteral = true, .isCondition = true});
  add({.form = literal(NAN), .isLiteral = true, .doubt = always});
}

RowCode::Id RowCode::add(Value value) {
  const auto [entry, isNew] =
      known_.try_emplace({value.form, value.operands, value.doubt}, static_cast<Id>(values_.size()));
  if (isNew) values_.push_back(std::move(value));
  return entry->second;
}

RowCode::Id RowCode::number(double value) {
  return add({.form = literal(value), .number = value, .isLiteral = true});
}

RowCode::Id RowCode::read(std::string expression, bool varies) {
  return add({.form = std::move(expression), .varies = varies});
}

RowCode::Id RowCode::derive(std::string form, bool isCondition, std::vector<Id> operands, Id doubt) {
  if (doubt == none) {
    doubt = never;
    for (const Id operand : operands) doubt = either(doubt, doubtOf(operand));
  }
  if (doubt == always) return unwritten;
  const bool varies = std::ranges::any_of(operands, [this](Id id) { return values_[id].varies; });
  return add({.form = std::move(form),
              .operands = std::move(operands),
              .isCondition = isCondition,
              .varies = varies,
              .doubt = doubt});
}

RowCode::Id RowCode::either(Id a, Id b) {
  if (a > b) std::swap(a, b);
  if (a == never || a == b) return b;
  return a == always ? a : derive("{} || {}", true, {a, b}, never);
}

RowCode::Id RowCode::choice(Id condition, Id yes, Id no) {
  return yes == no ? yes : derive(selection, true, {condition, yes, no}, never);
}

RowCode::Id RowCode::compute(Operation operation, Id a, Id b, Id c) {
  // clang-format off
  switch (operation) {
    case Operation::Add: return derive("{} + {}", false, {a, b});
    case Operation::Subtract: return derive("{} - {}", false, {a, b});
    case Operation::Multiply: return numberOf(a) == 1.0 ? b : numberOf(b) == 1.0 ? a : derive("{} * {}", false, {a, b});
    case Operation::Divide: return derive("{} / {}", false, {a, b});
    case Operation::Negate: return derive("-{}", false, {a});
    case Operation::Absolute: return derive("fabs({})", false, {a});
    case Operation::SquareRoot: return derive("sqrt({})", false, {a});
    case Operation::Less: return derive("{} < {}", true, {a, b});
    case Operation::LessOrEqual: return derive("{} <= {}", true, {a, b});
    case Operation::Equal: return derive("{} == {}", true, {a, b});
    case Operation::And: return derive("{} && {}", true, {a, b});
    case Operation::Or: return a == never ? b : b == never ? a : derive("{} || {}", true, {a, b});
    case Operation::Not: return derive("!{}", true, {a});
    case Operation::Select: break;
  }
  // clang-format on
  if (a == unwritten) return a;
  return derive(selection, false, {a, b, c}, either(doubtOf(a), choice(a, doubtOf(b), doubtOf(c))));
}

RowCode::Id RowCode::call(ops::ScalarFunction function, Id a, Id b) {
  const auto [name, arity] = ops::libraryName(function);
  if (arity == 0) return unwritten;
  return arity == 1 ? derive(std::string(name) + "({})", false, {a})
                    : derive(std::string(name) + "({}, {})", false, {a, b});
}

std::vector<RowCode::Id> RowCode::apply(const ops::Op& op, std::span<const Id> arguments) {
  CREDENCE_ASSERT(current() == this);
  std::vector<ops::Symbol> given(arguments.size());
  std::ranges::transform(arguments, given.begin(), ops::Symbol::named);
  std::vector<ops::Symbol> found(arguments.size() + 1);
  writerOf(op)(given, found.data());
  std::vector<Id> ids(found.size());
  std::ranges::transform(found, ids.begin(), &ops::Symbol::id);
  return ids;
}

std::string RowCode::textOf(Id id) const {
  return values_[id].isLiteral ? values_[id].form : fmt::format("v{}", id);
}

std::string RowCode::statements(std::span<const Id> wanted, std::optional<bool> varying) const {
  std::vector<bool> isNeeded(values_.size());
  for (const Id id : wanted) isNeeded[id] = true;
  for (std::size_t id = values_.size(); id-- > 0;) {
    for (const Id operand : values_[id].operands) isNeeded[operand] = isNeeded[operand] || isNeeded[id];
  }
  std::string text;
  for (Id id = 0; id < values_.size(); ++id) {
    const Value& value = values_[id];
    if (!isNeeded[id] || value.isLiteral || value.varies != varying.value_or(value.varies)) continue;
    std::string expression = value.form;
    for (const Id operand : value.operands) expression.replace(expression.find("{}"), 2, textOf(operand));
    text += fmt::format("const {} {} = {};\n", value.isCondition ? "bool" : "double", textOf(id), expression);
  }
  return text;
}

}  // namespace credence::exec::opencl
