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

}  // namespace

void forEachChild(const Expression& expression, const ExpressionVisitor& visit) {
  const StatementVisitor none;
  std::visit(Children(visit, none), expression.node);
}

void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement) {
  std::visit(Children(visitExpression, visitStatement), statement.node);
}

const Expression* findWithin(const Expression& expression,
                             const std::function<bool(const Expression&)>& test) {
  const Expression* found = test(expression) ? &expression : nullptr;
  forEachChild(expression, [&](const Expression& child) {
    if (found == nullptr) found = findWithin(child, test);
  });
  return found;
}

}  // namespace credence::lang
