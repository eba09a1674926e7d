#include "core/graph/loop_analysis.h"

#include <map>
#include <set>

namespace credence::graph {
namespace {

using lang::Expression;
using lang::Slot;

/// Whether `sum` is the variable plus or minus other terms.
bool startsWith(const Expression& sum, Slot slot) {
  if (const auto* variable = std::get_if<lang::Variable>(&sum.node)) return variable->slot == slot;
  const auto* call = std::get_if<lang::Call>(&sum.node);
  return call != nullptr && (call->symbol == "+" || call->symbol == "-") && call->arguments.size() == 2 &&
         startsWith(call->arguments[0], slot);
}

class Survey {
public:
  void visit(const lang::Statement& statement) {
    std::visit([this](const auto& node) { visitNode(node); }, statement.node);
  }

  void visit(const Expression& expression) {
    if (const auto* variable = std::get_if<lang::Variable>(&expression.node)) ++mentions[variable->slot];
    const auto* call = std::get_if<lang::Call>(&expression.node);
    if (call != nullptr && call->name.ends_with("_rng")) obstacle = "it draws random numbers";
    forEachChild(expression, [this](const Expression& child) { visit(child); });
  }

  template <class Node>
  void visit(const std::unique_ptr<Node>& optional) {
    if (optional) visit(*optional);
  }

  template <class Node>
  void visit(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) visit(node);
  }

  std::map<Slot, int> mentions;
  std::map<Slot, int> accumulatingMentions;
  std::map<Slot, std::string_view> assigned;
  std::set<Slot> declared;
  const char* obstacle = nullptr;

private:
  template <class... Parts>
  void visitAll(const Parts&... parts) {
    (visit(parts), ...);
  }

  void visitNode(const lang::Sequence& node) { visit(node.statements); }
  void visitNode(const lang::Increment& node) { visit(node.value); }
  void visitNode(const lang::Tilde& node) { visitAll(node.density, node.lower, node.upper); }
  void visitNode(const lang::CallStatement& node) { visit(node.call); }
  void visitNode(const lang::If& node) { visitAll(node.condition, node.whenTrue, node.whenFalse); }
  void visitNode(const lang::While& node) { visitAll(node.condition, node.body); }
  void visitNode(const lang::For& node) { visitAll(node.first, node.last, node.body); }
  void visitNode(const lang::Jump& node) { visit(node.value); }
  void visitNode(const lang::Message& node) { visit(node.parts); }

  void visitNode(const lang::Declaration& node) {
    declared.insert(node.slot);
    visitAll(node.declared->arraySizes, node.declared->sizes, node.initial);
  }

  void visitNode(const lang::Assignment& node) {
    visitAll(node.target, node.value);
    const Slot slot = rootVariable(node.target)->slot;
    assigned.emplace(slot, rootVariable(node.target)->name);
    if (node.operation == "add" || node.operation == "subtract") {
      accumulatingMentions[slot] += 1;
    } else if (node.operation.empty() && node.target.type.isScalar() &&
               std::holds_alternative<lang::Variable>(node.target.node) && startsWith(node.value, slot)) {
      accumulatingMentions[slot] += 2;
    }
  }
};

}  // namespace

LoopFacts analyseLoop(const lang::For& loop) {
  Survey body;
  body.visit(loop.body);
  Survey bound;
  bound.visit(loop.last);
  const lang::Variable* container = loop.last ? nullptr : std::get_if<lang::Variable>(&loop.first->node);
  LoopFacts facts{.obstacle = body.obstacle,
                  .boundChanges = bound.obstacle != nullptr,
                  .containerChanges = container != nullptr && body.assigned.contains(container->slot),
                  .assigned = {},
                  .accumulated = {},
                  .names = body.assigned};
  for (const auto& [slot, name] : body.assigned) {
    if (body.declared.contains(slot)) continue;
    facts.assigned.push_back(slot);
    if (body.mentions[slot] == body.accumulatingMentions[slot]) facts.accumulated.push_back(slot);
    facts.boundChanges = facts.boundChanges || bound.mentions.contains(slot);
  }
  return facts;
}

void forEachChild(const Expression& expression, const std::function<void(const Expression&)>& visit) {
  const auto each = [&](std::initializer_list<const lang::ExpressionPtr*> children) {
    for (const lang::ExpressionPtr* child : children) {
      if (*child) visit(**child);
    }
  };
  if (const auto* call = std::get_if<lang::Call>(&expression.node)) {
    for (const Expression& argument : call->arguments) visit(argument);
  } else if (const auto* literal = std::get_if<lang::ContainerLiteral>(&expression.node)) {
    for (const Expression& element : literal->elements) visit(element);
  } else if (const auto* logical = std::get_if<lang::Logical>(&expression.node)) {
    each({&logical->left, &logical->right});
  } else if (const auto* conditional = std::get_if<lang::Conditional>(&expression.node)) {
    each({&conditional->condition, &conditional->whenTrue, &conditional->whenFalse});
  } else if (const auto* indexed = std::get_if<lang::Indexed>(&expression.node)) {
    each({&indexed->base});
    for (const lang::Index& index : indexed->indices) each({&index.first, &index.last});
  } else if (const auto* member = std::get_if<lang::TupleMember>(&expression.node)) {
    each({&member->base});
  }
}

}  // namespace credence::graph
