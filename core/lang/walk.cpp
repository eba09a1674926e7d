#include "core/lang/walk.h"

namespace credence::lang {
namespace {

class Children {
public:
  Children(const ExpressionVisitor& visitExpression, const StatementVisitor& visitStatement)
      : visitExpression_(visitExpression), visitStatement_(visitStatement) {}

  void operator()(const NumberLiteral& /*leaf*/) const {}
  void operator()(const StringLiteral& /*leaf*/) const {}
  void operator()(const Variable& /*leaf*/) const {}
  void operator()(const TargetValue& /*leaf*/) const {}
  void operator()(const Call& node) const { each(node.arguments); }
  void operator()(const Logical& node) const { each(node.left, node.right); }
  void operator()(const Conditional& node) const { each(node.condition, node.whenTrue, node.whenFalse); }
  void operator()(const Indexed& node) const { each(node.base, node.indices); }
  void operator()(const ContainerLiteral& node) const { each(node.elements); }
  void operator()(const TupleMember& node) const { each(node.base); }

  void operator()(const Sequence& node) const { each(node.statements); }
  void operator()(const Declaration& node) const { each(*node.declared, node.initial); }
  void operator()(const Assignment& node) const { each(node.target, node.value); }
  void operator()(const Increment& node) const { each(node.value); }
  void operator()(const Tilde& node) const { each(node.density, node.lower, node.upper); }
  void operator()(const CallStatement& node) const { each(node.call); }
  void operator()(const If& node) const { each(node.condition, node.whenTrue, node.whenFalse); }
  void operator()(const While& node) const { each(node.condition, node.body); }
  void operator()(const For& node) const { each(node.first, node.last, node.body); }
  void operator()(const Jump& node) const { each(node.value); }
  void operator()(const Message& node) const { each(node.parts); }

private:
  void each(const auto&... parts) const { (visit(parts), ...); }

  void visit(const Expression& expression) const { visitExpression_(expression); }
  void visit(const Statement& statement) const { visitStatement_(statement); }
  void visit(const Index& index) const { each(index.first, index.last); }

  void visit(const DeclaredType& type) const {
    each(type.arraySizes, type.lower, type.upper, type.offset, type.multiplier, type.sizes, type.members);
  }

  template <typename Node>
  void visit(const std::unique_ptr<Node>& node) const {
    if (node) visit(*node);
  }

  template <typename Node>
  void visit(const std::vector<Node>& nodes) const {
    for (const Node& node : nodes) visit(node);
  }

  const ExpressionVisitor& visitExpression_;
  const StatementVisitor& visitStatement_;
};

struct Copy {
  using Node = decltype(Expression::node);

  Node operator()(const auto& leaf) const { return leaf; }
  Node operator()(const Logical& node) const {
    return Logical{node.isAnd, copyOf(node.left), copyOf(node.right)};
  }
  Node operator()(const Indexed& node) const { return Indexed{copyOf(node.base), copyOf(node.indices)}; }
  Node operator()(const ContainerLiteral& node) const {
    return ContainerLiteral{node.form, copyOf(node.elements)};
  }
  Node operator()(const TupleMember& node) const { return TupleMember{copyOf(node.base), node.position}; }

  Node operator()(const Conditional& node) const {
    return Conditional{copyOf(node.condition), copyOf(node.whenTrue), copyOf(node.whenFalse)};
  }

  Node operator()(const Call& node) const {
    return Call{node.name,    node.nameSpan, copyOf(node.arguments), node.symbol,      node.conditioned,
                node.builtin, node.user,     node.unnormalised,      node.higherOrder, node.passed};
  }
};

}  // namespace

void forEachChild(const Expression& expression, const ExpressionVisitor& visit) {
  const StatementVisitor none;
  std::visit(Children(visit, none), expression.node);
}

void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement) {
  std::visit(Children(visitExpression, visitStatement), statement.node);
}

// The children of a node that may be changed may be changed too.
void editChildren(Expression& expression, const std::function<void(Expression&)>& edit) {
  forEachChild(expression, [&](const Expression& child) { edit(const_cast<Expression&>(child)); });
}

void editChildren(Statement& statement, const std::function<void(Expression&)>& editExpression,
                  const std::function<void(Statement&)>& editStatement) {
  forEachChild(
      statement, [&](const Expression& child) { editExpression(const_cast<Expression&>(child)); },
      [&](const Statement& child) { editStatement(const_cast<Statement&>(child)); });
}

Expression copyOf(const Expression& expression) {
  return {std::visit(Copy(), expression.node), expression.span, expression.type, expression.height};
}

ExpressionPtr copyOf(const ExpressionPtr& expression) {
  return expression ? std::make_unique<Expression>(copyOf(*expression)) : nullptr;
}

Index copyOf(const Index& index) {
  return {index.isRange, copyOf(index.first), copyOf(index.last)};
}

const Expression* findWithin(const Expression& expression, const ExpressionTest& test) {
  const Expression* found = test(expression) ? &expression : nullptr;
  forEachChild(expression, [&](const Expression& child) {
    if (found == nullptr) found = findWithin(child, test);
  });
  return found;
}

const Expression* findWithin(std::span<const Statement> statements, const ExpressionTest& test) {
  const Expression* found = nullptr;
  const ExpressionVisitor search = [&](const Expression& expression) {
    if (found == nullptr) found = findWithin(expression, test);
  };
  const StatementVisitor visit = [&](const Statement& statement) { forEachChild(statement, search, visit); };
  for (const Statement& statement : statements) visit(statement);
  return found;
}

const Expression* findInFunctionsAnd(const Program& program, std::initializer_list<Block> blocks,
                                     const ExpressionTest& test) {
  for (const FunctionDefinition& function : program.functions) {
    if (!function.body) continue;
    if (const Expression* found = findWithin({&*function.body, 1}, test)) return found;
  }
  for (const Block block : blocks) {
    if (const Expression* found = findWithin(program.block(block), test)) return found;
  }
  return nullptr;
}

std::vector<const Declaration*> declarationsOf(const Program& program, Block block) {
  std::vector<const Declaration*> declarations;
  for (const Statement& statement : program.block(block)) {
    if (const auto* declaration = std::get_if<Declaration>(&statement.node))
      declarations.push_back(declaration);
  }
  return declarations;
}

bool hasMovingBound(const Program& program, const DeclaredType& type) {
  const auto parameters = declarationsOf(program, Block::Parameters);
  const auto isParameter = [&](const Expression& part) {
    const auto* variable = std::get_if<Variable>(&part.node);
    return variable != nullptr && std::ranges::count(parameters, variable->slot, &Declaration::slot) > 0;
  };
  const auto moves = [&](const ExpressionPtr& bound) {
    return bound && findWithin(*bound, isParameter) != nullptr;
  };
  return moves(type.lower) || moves(type.upper);
}

bool sumsToZero(const Declaration& declaration) {
  return declaration.declared->keyword.starts_with("sum_to_zero");
}

}  // namespace credence::lang
