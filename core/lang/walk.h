#pragma once

#include <functional>

#include "core/lang/ast.h"

namespace credence::lang {

using ExpressionVisitor = std::function<void(const Expression&)>;
using StatementVisitor = std::function<void(const Statement&)>;

/// Each visits the direct children in source order, and skips those that are absent.
void forEachChild(const Expression& expression, const ExpressionVisitor& visit);
void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement);

/// The first of `expression` and its descendants that satisfies `test`, or null.
const Expression* findWithin(const Expression& expression,
                             const std::function<bool(const Expression&)>& test);

}  // namespace credence::lang
