#pragma once

#include <functional>
#include <span>

#include "core/lang/ast.h"

namespace credence::lang {

using ExpressionVisitor = std::function<void(const Expression&)>;
using ExpressionTest = std::function<bool(const Expression&)>;
using StatementVisitor = std::function<void(const Statement&)>;

/// Each visits the direct children in source order, and skips those that are absent.
void forEachChild(const Expression& expression, const ExpressionVisitor& visit);
void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement);

/// The same, for passes that rewrite the tree.
void editChildren(Expression& expression, const std::function<void(Expression&)>& edit);
void editChildren(Statement& statement, const std::function<void(Expression&)>& editExpression,
                  const std::function<void(Statement&)>& editStatement);

/// Those at the block's top level, in order.
std::vector<const Declaration*> declarationsOf(const Program& program, Block block);
/// Whether a parameter's lower or upper bound names another parameter.
bool hasMovingBound(const Program& program, const DeclaredType& type);
/// Whether it is a `sum_to_zero_vector` or a `sum_to_zero_matrix`, or an array of those.
bool sumsToZero(const Declaration& declaration);

/// Deep copies.
Expression copyOf(const Expression& expression);
ExpressionPtr copyOf(const ExpressionPtr& expression);
Index copyOf(const Index& index);

template <class Node>
std::vector<Node> copyOf(const std::vector<Node>& nodes) {
  std::vector<Node> copies;
  copies.reserve(nodes.size());
  for (const Node& node : nodes) copies.push_back(copyOf(node));
  return copies;
}

/// The first of `expression` and its descendants that satisfies `test`, or null.
const Expression* findWithin(const Expression& expression, const ExpressionTest& test);
/// The same, at any depth of some statements.
const Expression* findWithin(std::span<const Statement> statements, const ExpressionTest& test);
/// The same, in every function's body and then in these blocks.
const Expression* findInFunctionsAnd(const Program& program, std::initializer_list<Block> blocks,
                                     const ExpressionTest& test);

}  // namespace credence::lang
