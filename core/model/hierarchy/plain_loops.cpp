#include "core/model/hierarchy/plain_loops.h"

#include <algorithm>

#include "core/interpret/loop_analysis.h"
#include "core/lang/walk.h"
#include "core/model/hierarchy/priors.h"

namespace credence::model {
namespace {

using lang::Expression;
using lang::Statement;

template <class... Nodes>
bool isOneOf(const Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

bool allChildren(const Statement& statement, const lang::ExpressionTest& testExpression,
                 const std::function<bool(const Statement&)>& testStatement) {
  bool holds = true;
  lang::forEachChild(
      statement, [&](const Expression& child) { holds = holds && testExpression(child); },
      [&](const Statement& child) { holds = holds && testStatement(child); });
  return holds;
}

bool hasScale(std::string_view family) {
  return isLocationScale(family) || family == "normal_id_glm";
}

bool mayHidePrior(const Expression& expression) {
  const auto* call = std::get_if<lang::Call>(&expression.node);
  if (call == nullptr) return expression.type.kind == ir::Kind::Tuple;
  if (call->builtin == nullptr || call->passed != nullptr) return true;
  const auto density = interpret::parseDensityName(call->builtin->name);
  return density && hasScale(density->second);
}

bool onlyAddsTerms(const Statement& statement) {
  return isOneOf<lang::Sequence, lang::Tilde, lang::Increment>(statement) &&
         allChildren(
             statement, [](const Expression&) { return true; }, onlyAddsTerms);
}

/// Whether data decide every int and every jump in it, so that it could be unrolled for all points.
bool hasFixedCourse(const Statement& statement, const lang::ExpressionTest& varies) {
  const auto decides = [&](const Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && part.type.kind == ir::Kind::Int &&
           std::ranges::any_of(call->arguments, [&](const Expression& argument) {
             return argument.type.kind != ir::Kind::Int && varies(argument);
           });
  };
  const auto* branch = std::get_if<lang::If>(&statement.node);
  const bool mayChoose = branch != nullptr && onlyAddsTerms(*branch->whenTrue) &&
                         (!branch->whenFalse || onlyAddsTerms(*branch->whenFalse));
  const auto isFixed = [&](const Expression& child) {
    const auto* call = std::get_if<lang::Call>(&child.node);
    const auto hasNoDecision = [&](const Expression& one) {
      return lang::findWithin(one, decides) == nullptr;
    };
    return mayChoose && call != nullptr ? std::ranges::all_of(call->arguments, hasNoDecision)
                                        : hasNoDecision(child);
  };
  return !isOneOf<lang::While>(statement) && allChildren(statement, isFixed, [&](const Statement& child) {
    return hasFixedCourse(child, varies);
  });
}

}  // namespace

std::vector<ir::Cell> traceBesidePlainLoops(const lang::Program& program, interpret::Interpreter& interpreter,
                                            interpret::TermLogger& logger) {
  const std::span<const Statement> block = program.block(lang::Block::Model);
  const std::vector<ir::Value>& values = interpreter.variables().values;
  const lang::ExpressionTest varies = testOfVarying(program);
  const auto isTarget = [](const Expression& one) {
    return std::holds_alternative<lang::TargetValue>(one.node);
  };
  const bool readsTarget = lang::findInFunctionsAnd(program, {lang::Block::Model}, isTarget) != nullptr;
  const auto isOpenInt = [&](lang::Slot slot) {
    return values[slot].kind() == ir::Kind::Int && !values[slot].isConstant();
  };
  std::vector<ir::Cell> read;
  for (std::size_t i = 0; i < block.size(); ++i) {
    const interpret::VariableUses uses = interpret::usesOf({&block[i]}, {});
    const auto readsIt = [&](const Statement& later) {
      const std::vector<lang::Slot> mentioned = interpret::usesOf({&later}, {}).mentioned;
      return std::ranges::find_first_of(mentioned, uses.assigned) != mentioned.end();
    };
    if (readsTarget || !isOneOf<lang::For>(block[i]) ||
        lang::findWithin(block.subspan(i, 1), mayHidePrior) != nullptr || !hasFixedCourse(block[i], varies) ||
        std::ranges::any_of(uses.mentioned, isOpenInt) ||
        std::ranges::any_of(block.subspan(i + 1), readsIt)) {
      logger.follow(block[i]);
      continue;
    }
    for (const lang::Slot slot : uses.mentioned)
      std::ranges::copy_if(values[slot].cells(), std::back_inserter(read), &ir::Cell::isReference);
  }
  return read;
}

bool dependOnScaledDensity(const ir::Graph& graph, const interpret::TermLog& log, ir::Cells cells) {
  std::vector<bool> isRead(graph.end());
  for (const ir::Cell cell : cells) isRead[cell.node()] = true;
  for (ir::NodeId id = graph.end() - 1; id > ir::Graph::parameterNode; --id) {
    if (isRead[id]) graph.forEachInput(id, [&](ir::NodeId input) { isRead[input] = true; });
  }
  return std::ranges::any_of(log.calls, [&](const interpret::DensityCall& call) {
    return isRead[call.node] && hasScale(call.family);
  });
}

}  // namespace credence::model
