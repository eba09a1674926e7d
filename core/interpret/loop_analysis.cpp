#include "core/interpret/loop_analysis.h"

#include <map>
#include <set>
#include "core/interpret/frame.h"
#include "core/lang/walk.h"

namespace credence::interpret {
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
    if (const auto* declaration = std::get_if<lang::Declaration>(&statement.node))
      declared.insert(declaration->slot);
    if (const auto* assignment = std::get_if<lang::Assignment>(&statement.node)) note(*assignment);
    const auto* loop = std::get_if<lang::For>(&statement.node);
    if (loop != nullptr) declared.insert(loop->slot);
    if (const auto* jump = std::get_if<lang::Jump>(&statement.node)) {
      returns = returns || jump->form == lang::Jump::Form::Return;
      jumps = jumps || (jump->form != lang::Jump::Form::Return && loopsAround_ == 0);
    }
    const bool isLoop = loop != nullptr || std::holds_alternative<lang::While>(statement.node);
    mayHoldLoops = mayHoldLoops || isLoop;
    const Scoped within(loopsAround_, loopsAround_ + (isLoop ? 1 : 0));
    const auto visitChild = [this](const auto& child) { visit(child); };
    lang::forEachChild(statement, visitChild, visitChild);
  }

  void visit(const Expression& expression) {
    if (const auto* variable = std::get_if<lang::Variable>(&expression.node)) ++mentions[variable->slot];
    const auto* call = std::get_if<lang::Call>(&expression.node);
    if (call != nullptr && call->name.ends_with("_rng")) obstacle = "it draws random numbers";
    mayHoldLoops = mayHoldLoops || (call != nullptr && call->user != nullptr);
    lang::forEachChild(expression, [this](const Expression& child) { visit(child); });
  }

  template <class Node>
  void visit(const std::unique_ptr<Node>& optional) {
    if (optional) visit(*optional);
  }

  std::map<Slot, int> mentions;
  std::map<Slot, int> accumulatingMentions;
  std::map<Slot, std::string_view> assigned;
  std::set<Slot> declared;
  const char* obstacle = nullptr;
  bool mayHoldLoops = false;
  bool jumps = false;
  bool returns = false;

private:
  void note(const lang::Assignment& node) {
    const Slot slot = rootVariable(node.target)->slot;
    assigned.emplace(slot, rootVariable(node.target)->name);
    if (node.operation == "add" || node.operation == "subtract") {
      accumulatingMentions[slot] += 1;
    } else if (node.operation.empty() && node.target.type.isScalar() &&
               std::holds_alternative<lang::Variable>(node.target.node) && startsWith(node.value, slot)) {
      accumulatingMentions[slot] += 2;
    }
  }

  int loopsAround_ = 0;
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
                  .mayHoldLoops = body.mayHoldLoops,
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

VariableUses usesOf(std::initializer_list<const lang::Statement*> statements,
                    std::initializer_list<const Expression*> expressions) {
  Survey survey;
  for (const lang::Statement* statement : statements) {
    if (statement != nullptr) survey.visit(*statement);
  }
  for (const Expression* expression : expressions) {
    if (expression != nullptr) survey.visit(*expression);
  }
  VariableUses uses{.jumps = survey.jumps, .returns = survey.returns};
  for (const auto& [slot, count] : survey.mentions) {
    if (survey.declared.contains(slot)) continue;
    uses.mentioned.push_back(slot);
    if (survey.assigned.contains(slot)) uses.assigned.push_back(slot);
  }
  return uses;
}

VariableUses usesOf(const lang::For& loop) {
  VariableUses uses = usesOf({loop.body.get()}, {loop.first.get(), loop.last.get()});
  std::erase(uses.mentioned, loop.slot);
  return uses;
}

}  // namespace credence::interpret
