#include <fmt/core.h>

#include "core/interpret/interpreter.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/lang/walk.h"
#include "core/simd/special.h"

namespace credence::interpret {

using ir::Kind;
using ir::Value;

ir::Shape Interpreter::shapeOf(const lang::DeclaredType& type) {
  ir::Shape shape;
  for (const auto* sizes : {&type.arraySizes, &type.sizes}) {
    for (const lang::Expression& expression : *sizes) {
      const std::int64_t size = evaluate(expression).uniform();
      located(expression.span, "", [&] {
        if (size < 0) throw ops::Misuse(fmt::format("the size is {}, but must be at least 0", size));
        shape.append(static_cast<std::size_t>(size));
        const bool isSquare = sizes == &type.sizes && type.type.kind == Kind::Matrix && sizes->size() == 1;
        if (isSquare) shape.append(static_cast<std::size_t>(size));
      });
    }
  }
  return shape;
}

std::size_t Interpreter::freeSizeOf(const lang::Declaration& declaration) {
  const lang::DeclaredType& type = *declaration.declared;
  if (type.type.kind == Kind::Int) return 0;
  return located(declaration.nameSpan, declaration.name, [&] {
    return stanlib::Constraint(type.type.kind, shapeOf(type), stanlib::findTransform(type.keyword), {})
        .freeSize();
  });
}

stanlib::Constraint Interpreter::constraintOf(const lang::Declaration& declaration) {
  const lang::DeclaredType& type = *declaration.declared;
  const auto optional = [&](const lang::ExpressionPtr& bound) {
    return bound ? std::optional(evaluate(*bound)) : std::nullopt;
  };
  return located(declaration.nameSpan, declaration.name, [&] {
    return stanlib::Constraint(
        type.type.kind, shapeOf(type), stanlib::findTransform(type.keyword),
        {optional(type.lower), optional(type.upper), optional(type.offset), optional(type.multiplier)});
  });
}

void Interpreter::checkConstraint(const lang::Declaration& declaration) {
  const lang::DeclaredType& type = *declaration.declared;
  if (!type.lower && !type.upper && stanlib::findTransform(type.keyword) == nullptr) return;
  const stanlib::Constraint constraint = constraintOf(declaration);
  const Value& value = frame_->values[declaration.slot];
  if (value.shape() == constraint.shape())
    located(declaration.nameSpan, "", [&] { constraint.check(value, declaration.name); });
}

void Interpreter::bindParameters(const Value& coordinates, std::size_t dimension) {
  Value free = coordinates;
  const std::vector<std::uint32_t> order = freeOrder();
  for (std::size_t i = 0; i < order.size(); ++i) free.write()[order[i]] = coordinates.at(i);
  std::size_t used = 0;
  for (const lang::Declaration* declaration : lang::declarationsOf(program_, lang::Block::Parameters)) {
    if (declaration->declared->type.kind == Kind::Int) {
      const ir::Shape shape = shapeOf(*declaration->declared);
      frame_->values[declaration->slot] = ir::part(free, dimension, Kind::Int, shape);
      dimension += shape.elementCount();
      continue;
    }
    const stanlib::Constraint constraint = constraintOf(*declaration);
    located(declaration->nameSpan, declaration->name, [&] {
      const std::size_t size = constraint.freeSize();
      auto [value, logJacobian] = constraint.forward(ir::part(free, used, Kind::Vector, {size}));
      used += size;
      frame_->values[declaration->slot] = std::move(value);
      frame_->varies[declaration->slot] = 1;
      if (settings_.jacobian) addToTarget(logJacobian);
    });
  }
}

Interpreter::Flow Interpreter::execute(const lang::Declaration& declaration, lang::Span /*span*/) {
  if (declaration.name.empty()) {
    auto slot = static_cast<std::size_t>(declaration.slot);
    for (Value& leaf : evaluateAll({declaration.initial.get(), 1})) {
      frame_->varies[slot] = mayVary(*declaration.initial) ? 1 : 0;
      frame_->values[slot++] = std::move(leaf);
    }
    return Flow::Next;
  }
  frame_->arrays.erase(declaration.slot);
  if (maskDepth_ != frame_->maskDepthOf(declaration.slot)) {
    frame_->maskDepths.resize(frame_->values.size());
    frame_->maskDepths[declaration.slot] = maskDepth_;
  }
  const Kind kind = declaration.declared->type.kind;
  const ir::Shape shape = shapeOf(*declaration.declared);
  Value& variable = frame_->values[declaration.slot];
  frame_->varies[declaration.slot] = frame_->localsVary ? 1 : 0;
  if (settings_.terms != nullptr)
    settings_.terms->assign(declaration.name, declaration.slot, nullptr, declaration.initial.get());
  if (!declaration.initial) {
    // Stan's marks of a value that was never assigned.
    variable = Value::filled(kind, shape, kind == Kind::Int ? -0x1p31 : simd::notANumber);
    return Flow::Next;
  }
  const Value value = evaluate(*declaration.initial);
  if (value.shape() != shape && shape.elementCount() > 0) {
    throw ops::Misuse(fmt::format("cannot assign a value of size {} to {}, which has size {}",
                                  value.shape().describe(), declaration.name, shape.describe()));
  }
  variable = value.as(kind);
  return Flow::Next;
}

}  // namespace credence::interpret
